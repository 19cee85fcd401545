import { type Integer, toInteger, type Value } from '../../formats/values.js';
import { QueryError } from '../errors.js';
import { fitsBits, MAX_SAFE, parseExact } from '../functions/exact.js';
import { call } from '../plan/build.js';
import { type Expr, type Literal, literal } from '../plan/expr.js';
import type * as ast from '../syntax/ast.js';
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  DOUBLE,
  decimal,
  JSON_TYPE,
  MAX_PRECISION,
  NULL,
  STRING,
  TIMESTAMP,
} from '../types.js';

export const integer = (value: Integer): Literal => literal(value, BIGINT);
export const text = (value: string): Literal => literal(value, STRING);

/** A numeral is exact unless it has an exponent or too many digits. */
export function bindLiteral({ type, text: written }: Pick<ast.Literal, 'type' | 'text'>): Literal {
  if (type === 'string') return text(written);
  if (type !== 'number') return type === 'null' ? literal(null, NULL) : literal(written === 'true', BOOLEAN);
  const digits = written.replace(/\D/g, '').length;
  if (/e/i.test(written) || digits > MAX_PRECISION) return literal(Number(written), DOUBLE);
  const scale = written.split('.')[1]?.length;
  const value = parseExact(written, scale ?? 0)!;
  return scale === undefined && fitsBits(value, 64) ? integer(value) : literal(value, decimal(digits, scale ?? 0));
}

export function bindParameter(value: Value | undefined, at: number): Expr {
  if (value === undefined) throw new QueryError('this parameter has no value', at);
  if (value === null) return literal(null, NULL);
  if (typeof value === 'bigint')
    return fitsBits(value, 64) ? integer(toInteger(value)) : bindLiteral({ type: 'number', text: String(value) });
  if (typeof value === 'number')
    return Number.isInteger(value) && Math.abs(value) <= MAX_SAFE ? integer(value + 0) : literal(value, DOUBLE);
  if (typeof value !== 'object') return literal(value, typeof value === 'string' ? STRING : BOOLEAN);
  if (value instanceof Date) return literal(toInteger(BigInt(value.getTime()) * 1000n), TIMESTAMP);
  if (Array.isArray(value)) return call('array', ...value.map((each) => bindParameter(each, at)));
  return literal(value, value instanceof Uint8Array ? BINARY : JSON_TYPE);
}
