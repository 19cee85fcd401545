// Finds the types of columns from their values. Each value rules out some types, and a column gets the first that is
// left. A spelling that a number would not give back, such as `007` or `+1`, rules out the numbers.

import { fieldOf, type Value } from '../../formats/values.js';
import type { FileBatch } from '../../io/read-rows.js';
import { parseTimestamp } from '../functions/calendar.js';
import { fitsBits, MAX_SAFE } from '../functions/exact.js';
import type { FileReading } from '../run/kernel-spec.js';
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  commonType,
  DATE,
  DOUBLE,
  decimal,
  JSON_TYPE,
  MAX_PRECISION,
  NULL,
  STRING,
  sameType,
  TIMESTAMP,
  type Type,
  typeOfFileColumn,
} from '../types.js';
import { type Clocks, clocksOf, mergeClocks } from './clocks.js';
import { mergeSpellings, NOT_SPELT, type Spelling, spellingOf } from './spelling.js';

const CANDIDATES = [BOOLEAN, BIGINT, decimal(MAX_PRECISION, 0), DOUBLE, DATE, TIMESTAMP, STRING, BINARY, JSON_TYPE];
const [IS_BOOLEAN, IS_BIGINT, IS_WIDE, IS_DOUBLE, IS_DATE, IS_TIMESTAMP, IS_STRING, IS_BINARY, IS_JSON] =
  CANDIDATES.map((_, i) => 1 << i) as [number, number, number, number, number, number, number, number, number];
const ANY = -1;
const NUMBERS_AND_TIMES = IS_BIGINT | IS_WIDE | IS_DOUBLE | IS_DATE | IS_TIMESTAMP;

/** What is known of one column. */
export interface Profile {
  /** A bit for each of the CANDIDATES that holds every value so far. */
  candidates: number;
  /** What the files that have types say. */
  declared: Type;
  spelling?: Spelling | undefined;
  clocks?: Clocks;
}

export type Profiles = Map<string, Profile>;

function candidatesOfNumeral(text: string): number {
  if (!/^-?(?:0|[1-9]\d*)$/.test(text)) {
    return /^-?(?:(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:e[-+]?\d\d?|e[-+]\d{3})?|nan|inf|infinity)$/i.test(text)
      ? IS_DOUBLE
      : 0;
  }
  if (text.length < 16 || Math.abs(Number(text)) <= MAX_SAFE) return IS_BIGINT | IS_WIDE | IS_DOUBLE;
  return text.replace('-', '').length > MAX_PRECISION ? 0 : fitsBits(BigInt(text), 64) ? IS_BIGINT | IS_WIDE : IS_WIDE;
}

function candidatesOfTime(text: string): number {
  if (text[4] !== '-' || !/^\d{4}-\d\d-\d\d(?!\d)/.test(text) || parseTimestamp(text) === undefined) return 0;
  return text.length === 10 ? IS_DATE | IS_TIMESTAMP : IS_TIMESTAMP;
}

function candidatesOfText(value: Value): number {
  if (typeof value !== 'string') return IS_BINARY;
  const text = value.trim();
  if (text === '') return ANY;
  return (
    IS_STRING |
    IS_BINARY |
    (candidatesOfNumeral(text) || candidatesOfTime(text) || (/^(?:true|false)$/i.test(text) ? IS_BOOLEAN : 0))
  );
}

function candidatesOfJson(value: Value): number {
  if (typeof value === 'string') return IS_JSON | IS_STRING | candidatesOfTime(value);
  if (typeof value === 'number') return IS_JSON | IS_DOUBLE | (Number.isSafeInteger(value) ? IS_BIGINT | IS_WIDE : 0);
  return (
    IS_JSON |
    (typeof value === 'bigint' ? candidatesOfNumeral(String(value)) : typeof value === 'boolean' ? IS_BOOLEAN : 0)
  );
}

const bitOf = (type: Type): number => 1 << CANDIDATES.findIndex((candidate) => sameType(candidate, type));

export const fitsText = (text: string, type: Type): boolean => (candidatesOfText(text) & bitOf(type)) !== 0;

export function jsonFitter(type: Type): (value: Value) => boolean {
  const bit = bitOf(type);
  return (value) => (candidatesOfJson(value) & bit) !== 0;
}

export function typeOfProfile({ candidates, declared }: Profile): Type {
  const found = candidates === ANY ? NULL : (CANDIDATES.find((_, i) => (candidates >> i) & 1) ?? STRING);
  const type = commonType(found, declared);
  return type && type.kind !== 'null' ? type : STRING;
}

export function addProfile(
  profiles: Profiles,
  name: string,
  { candidates = ANY, declared = NULL, spelling, clocks }: Partial<Profile>,
): void {
  const known = profiles.get(name) ?? { candidates: ANY, declared: NULL };
  profiles.set(name, {
    candidates: known.candidates & candidates,
    declared: commonType(known.declared, declared) ?? STRING,
    spelling: mergeSpellings(known.spelling, spelling),
    clocks: mergeClocks(known.clocks, clocks),
  });
}

export function profileTexts(values: ArrayLike<Value>, reading: Partial<FileReading> = {}): Partial<Profile> {
  let candidates = ANY;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    const isSettled = candidates === (IS_STRING | IS_BINARY) && typeof value === 'string';
    if (value !== null && !isSettled && !reading.nullTexts?.includes(value as string))
      candidates &= candidatesOfText(value);
  }
  const plain = {
    candidates: candidates & NUMBERS_AND_TIMES,
    areWhole: (candidates & IS_WIDE) !== 0,
    areTimes: (candidates & IS_TIMESTAMP) !== 0,
  };
  return {
    candidates,
    spelling: spellingOf(values, reading, plain, (text) => candidatesOfText(text) & NUMBERS_AND_TIMES),
    clocks: clocksOf(values, reading.nullTexts),
  };
}

/** Its strings may be spelt as numbers or times, too. */
function profileJson(values: ArrayLike<Value>, reading: FileReading): Partial<Profile> {
  let candidates = ANY;
  for (let i = 0; i < values.length; i++) if (values[i] !== null) candidates &= candidatesOfJson(values[i]!);
  const isText = (candidates & IS_STRING) !== 0;
  return { ...(isText ? profileTexts(values, reading) : { spelling: NOT_SPELT, clocks: null }), candidates };
}

export function profileLayout(profiles: Profiles, { columns }: NonNullable<FileBatch['layout']>): void {
  for (const column of columns)
    addProfile(
      profiles,
      column.name,
      column.type ? { declared: typeOfFileColumn(column), spelling: NOT_SPELT, clocks: null } : {},
    );
}

/** Takes in a batch of a format without types, and returns its columns. */
export function profileBatch(
  profiles: Profiles,
  { layout, batch }: FileBatch,
  reading: FileReading,
): Map<string, ArrayLike<Value>> {
  const isJson = layout?.format === 'jsonl';
  const rows = isJson || !layout ? batch.rows() : undefined;
  const names = rows ? new Set(rows.flatMap(Object.keys)) : layout!.columns.map(({ name }) => name);
  const columns = new Map(
    [...names].map((name) => [name, rows?.map((row) => fieldOf(row, name)) ?? batch.column(name)]),
  );
  for (const [name, values] of columns)
    addProfile(profiles, name, (isJson ? profileJson : profileTexts)(values, reading));
  return columns;
}
