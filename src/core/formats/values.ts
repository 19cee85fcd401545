// A value has two forms. The stored form, in columns, is for computing with; the plain form, in rows, is for people's
// code and for text. They differ for three types:
//
//   type        stored                        plain
//   decimal     the digits as an Integer      a number up to 15 digits, an Integer at scale 0, else a string: '12.30'
//   date        days since 1970               '2024-01-15'
//   timestamp   microseconds since 1970 UTC   '2024-01-15T10:30:00.000123Z'
import { SengiError } from '../base/errors.js';
import { stringifyJson } from './json.js';

export type Value = null | boolean | number | bigint | string | Uint8Array | Date | Value[] | { [key: string]: Value };
export type Row = Record<string, Value>;

/** A number wherever that is exact, and a bigint only beyond. */
export type Integer = number | bigint;

export type ColumnType =
  | 'boolean'
  | 'int32'
  | 'int64'
  | 'double'
  | 'decimal'
  | 'string'
  | 'binary'
  | 'date'
  | 'timestamp'
  /** Lists, maps and records. */
  | 'json';

export interface Column {
  name: string;
  type?: ColumnType;
  /** Of a decimal: its digits in all, and those after the point. */
  precision?: number;
  scale?: number;
}

export const MS_PER_DAY = 86_400_000;
const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);
/** A double holds any decimal numeral of so many digits. */
export const DOUBLE_DIGITS = 15;

export function toInteger(value: bigint): Integer {
  return value >= -MAX_SAFE && value <= MAX_SAFE ? Number(value) : value;
}

/** Big-endian two's complement, as Parquet and Avro store decimals. */
export function integerOfBytes(bytes: Uint8Array): Integer {
  return toInteger(BigInt.asIntN(8 * bytes.length, BigInt(`0x0${Buffer.from(bytes).toString('hex')}`)));
}

/** Rounds down, so that a time before 1970 stays in the microsecond that holds it. */
export function microsOfNanos(nanos: bigint): Integer {
  return toInteger(nanos / 1000n - (nanos % 1000n < 0n ? 1n : 0n));
}

/** Microseconds since midnight as `10:30:00.25`. Columns of times are read as text. */
export function timeText(micros: Integer): string {
  return timestampText(BigInt(micros)).replace(/^.*T|\.?0*Z$/g, '');
}

export function toPlain(value: Value, column: Column): Value {
  if (value === null) return null;
  switch (column.type) {
    case 'decimal':
      if (!column.scale) return value;
      return column.precision! <= DOUBLE_DIGITS ? Number(value) / 10 ** column.scale : storedText(value, column);
    case 'date':
    case 'timestamp':
      return storedText(value, column);
    default:
      return value;
  }
}

export function storedText(value: NonNullable<Value>, column: Column): string {
  switch (column.type) {
    case 'decimal':
      return decimalText(value as Integer, column.scale ?? 0);
    case 'date':
      return isoText((value as number) * MS_PER_DAY).replace(/T.*/, '');
    case 'timestamp':
      return timestampText(BigInt(value as Integer));
    default:
      return plainText(value);
  }
}

export function plainText(value: NonNullable<Value>): string {
  if (typeof value !== 'object') return String(value);
  if (value instanceof Date) return value.toISOString();
  return value instanceof Uint8Array ? binaryText(value) : stringifyJson(value);
}

/** As DuckDB and PostgreSQL show bytes: printable ASCII as it is, and the rest and the backslash as `\xNN`. */
export function binaryText(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    .toString('latin1')
    .replace(/[^ -[\]-~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

function decimalText(unscaled: Integer, scale: number): string {
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0 ? '-' : ''}${scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`}`;
}

function timestampText(micros: bigint): string {
  const spare = ((micros % 1000n) + 1000n) % 1000n;
  const text = isoText(Number((micros - spare) / 1000n));
  return spare === 0n ? text : text.replace('Z', `${String(spare).padStart(3, '0')}Z`);
}

/** Databases mark an open-ended range with their greatest value, which is past what a Date can hold. */
function isoText(ms: number): string {
  return new Date(ms).toJSON() ?? (ms < 0 ? '-infinity' : 'infinity');
}

/** Never what the row inherits, as a column named `constructor` would find. */
export function fieldOf(row: Row, name: string): Value {
  return Object.hasOwn(row, name) ? (row[name] ?? null) : null;
}

export function checkIsRow(row: unknown): void {
  if (typeof row !== 'object' || row === null || Array.isArray(row)) {
    throw new SengiError('BAD_VALUE', `a row must be an object, and this is not: ${stringifyJson(row).slice(0, 80)}`, {
      remedy: 'Give each field a name, like { word, count }.',
    });
  }
}
