// Reads typed values straight from the bytes of text. Each fast reader takes only the usual spelling of its type, and
// returns undefined for anything else, which then goes the slow way through a string.
import type { CsvBatch } from '../../formats/csv/csv-batch.js';
import type { Value } from '../../formats/values.js';
import { checkedDays, checkedTime, timestampOf } from '../functions/calendar.js';
import { fromJson, parserOf } from '../functions/casts.js';
import type { Column } from '../plan/expr.js';
import { hasSymbols, respeller } from '../sources/notations.js';
import { fitsText } from '../sources/profile.js';
import { isNumeric, type Type, typeText, wholeDigits } from '../types.js';
import type { Code } from './code.js';
import type { FileReading, StoredField } from './kernel-spec.js';

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const EXACT_DIGITS = 15;
const POWERS = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, n) => Number(`1e${n}`));

export type FastReader = (bytes: Uint8Array, start: number, end: number, ...more: number[]) => Value | undefined;

type Spelling = Omit<FileReading, 'options'>;

/** A value that its column cannot hold, in a row of the current batch. */
export class Misfit extends Error {
  constructor(
    readonly row: number,
    readonly field: StoredField,
    shown: string,
  ) {
    super(`the column "${field.name}" is ${typeText(field.type)}, which cannot hold ${shown.slice(0, 80)}`);
  }
}

/**
 * Binds columns to the fields of `batch`, a CsvBatch, in the loop that `eachRow` starts. `places` has each one's number
 * in the batch, or -1, and may change from batch to batch.
 */
export function bindTextFields(
  code: Code,
  picks: readonly { column: Column; field: StoredField }[],
  places: Int32Array,
  spelling: Spelling,
  eachRow: () => void,
): void {
  code.line('const { bytes, bounds, stride, step, gap } = batch;');
  const offsets = picks.map((_, i) => code.hold(`Math.imul(step, ${code.use(places)}[${i}])`));
  eachRow();
  code.line('const base = Math.imul(row, stride);');
  for (const [i, { column, field }] of picks.entries()) {
    const offset = offsets[i]!;
    const [start, end] = [`(bounds[base + ${offset} | 0] + gap | 0)`, `bounds[base + ${offset} + 1 | 0]`];
    const slow = `${code.use(slowReader(field, spelling))}(batch, row, ${code.use(places)}[${i}])`;
    const [reader, ...more] = fastReader(field.type);
    let value = reader ? `${code.use(reader)}(${['bytes', start, end, ...more]}) ?? ${slow}` : slow;
    if (field.type.kind === 'string') value = `${start} === ${end} ? ${slow} : batch.cut(${start}, ${end})`;
    code.bind(column, `${offset} < 0 ? null : ${spelling.nullTexts || field.notation === ',' ? slow : value}`);
  }
}

/** A function, and its arguments after the bytes. */
export function fastReader(type: Type): [reader?: FastReader, ...more: number[]] {
  if (type.kind === 'integer') return [readInteger, Math.min(EXACT_DIGITS, wholeDigits(type) - 1)];
  if (type.kind === 'decimal')
    return type.scale <= EXACT_DIGITS && type.scale > 0
      ? [readDecimal, type.scale, Math.min(EXACT_DIGITS, type.precision)]
      : [];
  if (type.kind === 'double') return [readDouble];
  return type.kind === 'date' ? [readDate] : type.kind === 'timestamp' ? [readTimestamp] : [];
}

function slowReader(field: StoredField, spelling: Spelling): (batch: CsvBatch, row: number, place: number) => Value {
  const parse = textParser(field, spelling);
  return (batch, row, place) => {
    const value = batch.isNull(row, place) ? null : parse(batch.text(row, place));
    if (value === undefined) throw new Misfit(row, field, JSON.stringify(batch.text(row, place)));
    return value;
  };
}

/** Returns undefined for text that the field cannot hold. Blank text is NULL, unless the field is text itself. */
export function textParser(
  { type, isInferred, notation }: StoredField,
  { text: format, nullTexts }: Spelling = {},
): (text: string) => Value | undefined {
  const [parse, ofItems] = [parserOf(type), fromJson(type)];
  const respell = notation === undefined ? undefined : respeller(notation);
  const mayLoseSymbols = isInferred && isNumeric(type);
  return (written) => {
    if (nullTexts?.includes(written)) return null;
    if (type.kind === 'string' || type.kind === 'binary') return parse(written);
    const trimmed = written.trim();
    if (trimmed === '') return null;
    const text = respell && !(mayLoseSymbols && hasSymbols(trimmed)) ? (respell(trimmed) ?? written) : written;
    if (notation === ',' && text === written && text.includes('.')) return undefined;
    if (isInferred ? !fitsText(text, type) : type.kind === 'integer' && /\.\d*[1-9]|e-/.test(text)) return undefined;
    const value = parse(text);
    if (value !== undefined || !format) return value;
    const parts = text.split(format.items);
    if (type.kind === 'array') return ofItems(parts.map((part) => (part === format.nullText ? null : part)));
    return type.kind === 'json' && text.includes(format.keys)
      ? Object.fromEntries(parts.map((part) => [...part.split(format.keys), null]))
      : undefined;
  };
}

function readInteger(bytes: Uint8Array, start: number, end: number, maxDigits: number): number | undefined {
  if (start >= end) return undefined;
  const first = bytes[start] === MINUS ? start + 1 : start;
  if (first === end || end - first > maxDigits || (bytes[first] === ZERO && end - start > 1)) return undefined;
  let value = 0;
  for (let at = first; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit >>> 0 > 9) return undefined;
    value = value * 10 + digit;
  }
  return first > start ? -value : value;
}

/** Up to 15 digits are an exact integer, and one division by an exact power of ten rounds correctly. */
function readDouble(bytes: Uint8Array, start: number, end: number): number | undefined {
  if (start >= end) return undefined;
  const first = bytes[start] === MINUS ? start + 1 : start;
  if (
    first === end ||
    end - first > EXACT_DIGITS ||
    (bytes[first] === ZERO && end - first > 1 && bytes[first + 1] !== POINT)
  )
    return undefined;
  let value = 0;
  let point = end - 1;
  for (let at = first; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit >>> 0 <= 9) value = value * 10 + digit;
    else if (digit === POINT - ZERO && point === end - 1 && at < end - 1) point = at;
    else return undefined;
  }
  return (first > start ? -value : value) / POWERS[end - 1 - point]!;
}

function readDecimal(
  bytes: Uint8Array,
  start: number,
  end: number,
  scale: number,
  maxDigits: number,
): number | undefined {
  const value = readDouble(bytes, start, end);
  if (value === undefined) return undefined;
  const digits = Math.round(value * POWERS[scale]!) + 0;
  return Math.abs(digits) < POWERS[maxDigits]! && digits / POWERS[scale]! === value ? digits : undefined;
}

/** Negative unless both bytes are digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at]! - ZERO;
  const units = bytes[at + 1]! - ZERO;
  return tens >>> 0 > 9 || units >>> 0 > 9 ? -10_000 : 10 * tens + units;
}

function readDate(bytes: Uint8Array, start: number, end: number): number | undefined {
  if (end - start !== 10 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return undefined;
  const year = 100 * twoDigits(bytes, start) + twoDigits(bytes, start + 2);
  return year < 0 ? undefined : checkedDays(year, twoDigits(bytes, start + 5), twoDigits(bytes, start + 8));
}

function readTimestamp(bytes: Uint8Array, start: number, fieldEnd: number): Value | undefined {
  if (fieldEnd - start < 19) return undefined;
  const end = bytes[fieldEnd - 1] === 0x5a ? fieldEnd - 1 : fieldEnd; // Z
  const hasShape =
    (bytes[start + 10] === 0x20 || bytes[start + 10] === 0x54) &&
    bytes[start + 13] === COLON &&
    bytes[start + 16] === COLON;
  if (!hasShape || (end - start > 19 && (bytes[start + 19] !== POINT || end - start > 26))) return undefined;
  const days = readDate(bytes, start, start + 10);
  const [hour, minute, second] = [
    twoDigits(bytes, start + 11),
    twoDigits(bytes, start + 14),
    twoDigits(bytes, start + 17),
  ];
  const time = (hour | minute | second) < 0 ? undefined : checkedTime(hour, minute, second);
  const fraction = end - start > 19 ? readDouble(bytes, start + 19, end) : 0;
  return days === undefined || time === undefined || fraction === undefined
    ? undefined
    : timestampOf(days, time + Math.round(fraction * 1e6));
}
