// SQL's types. Values have the stored form of formats/values.ts; an array is a JavaScript array of them, and JSON, which
// also stands for Hive's maps and structs, is the parsed value.
import type { Column as FileColumn } from '../formats/values.js';
import { QueryError, unknownName, unsupported } from './errors.js';
import type { TypeName } from './syntax/ast.js';

export type Type =
  /** `null` is the type of a bare NULL. An interval is microseconds, and in a file it is text. */
  | { kind: 'null' | 'boolean' | 'double' | 'string' | 'binary' | 'date' | 'timestamp' | 'interval' | 'json' }
  /** Arithmetic is in 64 bits, whatever a column or a cast is limited to. */
  | { kind: 'integer'; bits: number }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'array'; element: Type };

export interface Field {
  name: string;
  type: Type;
}

export const MAX_PRECISION = 38;
export const NULL: Type = { kind: 'null' };
export const BOOLEAN: Type = { kind: 'boolean' };
export const BIGINT: Type = { kind: 'integer', bits: 64 };
export const DOUBLE: Type = { kind: 'double' };
export const STRING: Type = { kind: 'string' };
export const BINARY: Type = { kind: 'binary' };
export const DATE: Type = { kind: 'date' };
export const TIMESTAMP: Type = { kind: 'timestamp' };
export const INTERVAL: Type = { kind: 'interval' };
export const JSON_TYPE: Type = { kind: 'json' };

export const arrayOf = (element: Type): Type => ({ kind: 'array', element });
export const decimal = (precision: number, scale: number): Type => ({
  kind: 'decimal',
  precision: Math.max(1, Math.min(precision, MAX_PRECISION)),
  scale,
});

const INTEGER_NAMES: Record<number, string> = { 8: 'tinyint', 16: 'smallint', 32: 'int', 64: 'bigint' };

const NAMED = new Map(
  (
    [
      ['boolean bool', BOOLEAN],
      ['tinyint', { kind: 'integer', bits: 8 }],
      ['smallint', { kind: 'integer', bits: 16 }],
      ['int integer int4 int32', { kind: 'integer', bits: 32 }],
      ['bigint long int8 int64', BIGINT],
      ['hugeint', decimal(MAX_PRECISION, 0)],
      ['decimal numeric', decimal(18, 3)],
      ['double float real float8', DOUBLE],
      ['string varchar char character text', STRING],
      ['binary blob', BINARY],
      ['date', DATE],
      ['timestamp timestamptz datetime', TIMESTAMP],
      ['interval', INTERVAL],
      ['json map struct', JSON_TYPE],
    ] as [string, Type][]
  ).flatMap(([names, type]) => names.split(' ').map((name) => [name, type] as const)),
);

export function typeNamed({ name, sizes, element, at }: TypeName): Type {
  if (element) return arrayOf(typeNamed(element));
  const type = NAMED.get(name);
  if (/^(?:time|timetz|uuid|enum|bit|u(?:tiny|small|big|huge)int|uinteger|uniontype)$/.test(name))
    throw unsupported(
      `the type ${name.toUpperCase()}`,
      at,
      name === 'time' ? 'Use INTERVAL, as the time since midnight.' : undefined,
    );
  if (!type) throw unknownName('type', { text: name, at }, [...NAMED.keys()]);
  if (type.kind !== 'decimal' || !sizes) return type;
  const [precision, scale = 0] = sizes as [number, number?];
  if (!sizes.every(Number.isInteger) || precision < 1 || precision > MAX_PRECISION || scale > precision) {
    throw new QueryError(`a decimal has 1 to ${MAX_PRECISION} digits, and no more than that after the point`, at);
  }
  return decimal(precision, scale);
}

export function typeText(type: Type): string {
  if (type.kind === 'integer') return INTEGER_NAMES[type.bits]!;
  if (type.kind === 'decimal') return `decimal(${type.precision},${type.scale})`;
  return type.kind === 'array' ? `array<${typeText(type.element)}>` : type.kind;
}

export const sameType = (a: Type, b: Type): boolean => a === b || typeText(a) === typeText(b);
export const isExact = ({ kind }: Type): boolean => kind === 'integer' || kind === 'decimal';
export const isNumeric = (type: Type): boolean => isExact(type) || type.kind === 'double';
export const isTemporal = ({ kind }: Type): boolean => kind === 'date' || kind === 'timestamp';
export const scaleOf = (type: Type): number => (type.kind === 'decimal' ? type.scale : 0);

/** The digits before the point. */
export function wholeDigits(type: Type): number {
  if (type.kind === 'decimal') return type.precision - type.scale;
  return type.kind === 'integer' ? String(2 ** (type.bits - 1)).length : 0;
}

/** The type that holds the values of both, if there is one. */
export function commonType(a: Type, b: Type): Type | undefined {
  if (sameType(a, b) || b.kind === 'null') return a;
  if (a.kind === 'null') return b;
  if (a.kind === 'integer' && b.kind === 'integer') return a.bits > b.bits ? a : b;
  if (isExact(a) && isExact(b)) {
    const scale = Math.max(scaleOf(a), scaleOf(b));
    return decimal(Math.max(wholeDigits(a), wholeDigits(b)) + scale, scale);
  }
  if (isNumeric(a) && isNumeric(b)) return DOUBLE;
  if (isTemporal(a) && isTemporal(b)) return TIMESTAMP;
  // JSON is taken for whatever it is used as, but its numbers may have fractions.
  if (a.kind === 'json') return isNumeric(b) ? DOUBLE : b;
  if (b.kind === 'json') return commonType(b, a);
  const element = a.kind === 'array' && b.kind === 'array' ? commonType(a.element, b.element) : undefined;
  return element && arrayOf(element);
}

export function typeOfFileColumn({ type = 'string', precision, scale = 0 }: FileColumn): Type {
  if (type === 'int32' || type === 'int64') return { kind: 'integer', bits: type === 'int32' ? 32 : 64 };
  return type === 'decimal' ? decimal(precision!, scale) : { kind: type };
}

export function toFileColumn({ name, type }: Field): FileColumn {
  switch (type.kind) {
    case 'integer':
      return { name, type: type.bits > 32 ? 'int64' : 'int32' };
    case 'decimal':
      return { name, type: 'decimal', precision: type.precision, scale: type.scale };
    case 'array':
      return { name, type: 'json' };
    default:
      return { name, type: type.kind === 'null' || type.kind === 'interval' ? 'string' : type.kind };
  }
}
