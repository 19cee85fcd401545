// Parquet's physical, converted and logical types as sengi's columns, and its decoded values as stored values.
import type { DecodedArray, SchemaElement, SchemaTree } from 'hyparquet';
import { DEFAULT_PARSERS, parseFloat16 } from 'hyparquet/src/convert.js';
import { parseJson } from '../json.js';
import { StringCutter } from '../text/string-cutter.js';
import {
  type Column,
  type ColumnType,
  type Integer,
  integerOfBytes,
  microsOfNanos,
  timeText,
  toInteger,
  type Value,
} from '../values.js';
import { bigEndian, EPOCH_DAY, INT64, INT96, MICROS_PER_DAY, MILLIS, NANOS, type Whole } from './whole-numbers.js';

/** Stored values. Numbers stay in typed arrays, where they need no boxes. */
export type Values = Value[] | Int32Array | Float64Array;

type Convert = (data: DecodedArray) => Values;

export interface Reading {
  column: Column;
  convert: Convert;
  /** A quicker way to the same values, for most of them. */
  whole?: Whole | undefined;
}

export function isNested({ element, children }: SchemaTree): boolean {
  return children.length > 0 || element.repetition_type === 'REPEATED';
}

export const leavesOf = (field: SchemaTree): SchemaTree[] =>
  field.children.length > 0 ? field.children.flatMap(leavesOf) : [field];

export function readingOf(field: SchemaTree, { asLeaf = false } = {}): Reading {
  const { name, type: physical, converted_type: converted = '', logical_type: logical } = field.element;
  const as = (type: ColumnType, convert: Convert, more = {}) => ({ column: { name, type, ...more }, convert });
  const isUnsigned = converted.startsWith('UINT') || (logical?.type === 'INTEGER' && !logical.isSigned);

  if (!asLeaf && isNested(field)) return as('json', copy);
  switch (logical?.type ?? converted.replace(/_(MILLIS|MICROS)$/, '')) {
    case 'DECIMAL': {
      const { precision, scale = 0 } = logical?.type === 'DECIMAL' ? logical : field.element;
      return { column: { name, type: 'decimal', precision, scale }, ...digits(field.element) };
    }
    case 'DATE':
      return as('date', copy);
    case 'TIMESTAMP':
      return { column: { name, type: 'timestamp' }, ...micros(field.element) };
    case 'TIME':
      return as('string', (data) => Array.from(micros(field.element).convert(data) as Integer[], timeText));
    case 'STRING':
    case 'UTF8':
    case 'ENUM':
      return as('string', strings);
    case 'JSON':
      return as('json', (data) => strings(data).map(parseJson));
    case 'UUID':
      return as('string', each(DEFAULT_PARSERS.uuidFromBytes));
    case 'FLOAT16':
      return as(
        'double',
        each((bytes: Uint8Array) => parseFloat16(bytes)!),
      );
  }
  switch (physical) {
    case 'BOOLEAN':
      return as('boolean', copy);
    case 'INT32':
      return isUnsigned ? as('int64', each(uint32)) : as('int32', copy);
    case 'INT64':
      return isUnsigned
        ? as('decimal', each(uint64), { precision: 20, scale: 0 })
        : { column: { name, type: 'int64' }, ...digits(field.element) };
    case 'INT96':
      return { ...as('timestamp', each(microsOfInt96)), whole: INT96 };
    case 'FLOAT':
    case 'DOUBLE':
      return as('double', copy);
    default:
      return as('binary', each(copyBytes));
  }
}

const uint32 = (value: number): number => value >>> 0;
const uint64 = (value: bigint): Integer => toInteger(BigInt.asUintN(64, value));
const copyBytes = (bytes: Uint8Array): Buffer => Buffer.from(bytes);

function microsOfInt96(value: bigint): Integer {
  return microsOfNanos(
    ((value >> 64n) - BigInt(EPOCH_DAY)) * BigInt(1000 * MICROS_PER_DAY) + BigInt.asUintN(64, value),
  );
}

function micros({ logical_type: logical, converted_type: converted }: SchemaElement): Omit<Reading, 'column'> {
  const unit = logical && 'unit' in logical ? logical.unit : converted;
  if (unit === 'NANOS') return { convert: each(microsOfNanos), whole: NANOS };
  if (!unit?.endsWith('MILLIS')) return { convert: each(toInteger), whole: INT64 };
  return { convert: each((ms: Integer) => toInteger(BigInt(ms) * 1000n)), whole: MILLIS };
}

function digits({ type, type_length: width }: SchemaElement): Omit<Reading, 'column'> {
  if (type === 'INT32') return { convert: copy };
  if (type === 'INT64') return { convert: each(toInteger), whole: INT64 };
  return {
    convert: each(integerOfBytes),
    whole: type === 'FIXED_LEN_BYTE_ARRAY' && width! > 0 ? bigEndian(width!) : undefined,
  };
}

function each<T>(convert: (value: T) => Value): Convert {
  return (data) => {
    const values = new Array<Value>(data.length);
    for (let i = 0; i < values.length; i++) values[i] = convert(data[i]);
    return values;
  };
}

function copy(data: DecodedArray): Values {
  if (data instanceof Int32Array || data instanceof Float64Array) return data;
  if (data instanceof Float32Array) return new Float64Array(data);
  const values = new Array<Value>(data.length);
  for (let i = 0; i < values.length; i++) values[i] = data[i];
  return values;
}

/** The values of a page are mostly views of one buffer, in order. */
export function strings(data: DecodedArray): string[] {
  const views = data as Uint8Array[];
  const [first, last] = [views[0], views.at(-1)];
  if (!first || !last || views.some((view) => view.buffer !== first.buffer)) {
    return views.map((view) => Buffer.from(view).toString());
  }
  const base = first.byteOffset;
  const cutter = new StringCutter(Buffer.from(first.buffer, base, last.byteOffset + last.length - base));
  return views.map((view) => cutter.cut(view.byteOffset - base, view.byteOffset - base + view.length));
}
