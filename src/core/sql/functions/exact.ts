// Arithmetic on Integers, which hold BIGINTs, the digits of decimals and timestamps. It stays in numbers while they are
// exact and goes through bigints only beyond. A value has one form, never -0, so `===` compares two of them.
import { type Integer, toInteger } from '../../formats/values.js';
import { valueError } from '../errors.js';
import { MAX_PRECISION } from '../types.js';

export const MAX_SAFE = Number.MAX_SAFE_INTEGER;

/** Far enough for the product of two decimals. */
export const POWERS_OF_TEN = Array.from({ length: 2 * MAX_PRECISION + 2 }, (_, n) => toInteger(10n ** BigInt(n)));

export function add(a: Integer, b: Integer): Integer {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a + b) <= MAX_SAFE) return a + b;
  return wideSum(a, b);
}

export function subtract(a: Integer, b: Integer): Integer {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a - b) <= MAX_SAFE) return a - b;
  return wideSum(a, -b);
}

export function multiply(a: Integer, b: Integer): Integer {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a * b) <= MAX_SAFE) return a * b + 0;
  return wideProduct(a, b);
}

// Apart from their callers, which are then small enough to be inlined.
const wideSum = (a: Integer, b: Integer): Integer => toInteger(BigInt(a) + BigInt(b));
const wideProduct = (a: Integer, b: Integer): Integer => toInteger(BigInt(a) * BigInt(b));

/** Has the sign of `a`. */
export function remainder(a: Integer, b: Integer): Integer {
  if (b === 0) throw valueError('division by zero', 'Use nullif(divisor, 0) to get NULL instead.');
  return typeof a === 'number' && typeof b === 'number' ? (a % b) + 0 : toInteger(BigInt(a) % BigInt(b));
}

export type Rounding = 'trunc' | 'floor' | 'ceil' | 'round';

/** `round` takes halves away from zero. Only `trunc` allows a negative divisor. */
export function divide(a: Integer, b: Integer, rounding: Rounding): Integer {
  const rest = remainder(a, b);
  const whole =
    typeof a === 'number' && typeof b === 'number' ? (a - (rest as number)) / b + 0 : toInteger(BigInt(a) / BigInt(b));
  if (rest === 0 || rounding === 'trunc') return whole;
  const goesOn = rounding === 'round' ? multiply(rest, rest < 0 ? -2 : 2) >= b : rest < 0 === (rounding === 'floor');
  return goesOn ? add(whole, rest < 0 ? -1 : 1) : whole;
}

/** Multiplies by ten to the power of `places`. */
export function shift(value: Integer, places: number, rounding: Rounding = 'round'): Integer {
  const factor = POWERS_OF_TEN[Math.min(Math.abs(places), POWERS_OF_TEN.length - 1)]!;
  return places >= 0 ? multiply(value, factor) : divide(value, factor, rounding);
}

export function fitsBits(value: Integer, bits: number): boolean {
  return value >= -(2 ** (bits - 1)) && value < 2 ** (bits - 1);
}

export function fitsDigits(value: Integer, digits: number): boolean {
  return (value < 0 ? -value : value) < POWERS_OF_TEN[digits]!;
}

export const checkBigint = (value: Integer): Integer => (typeof value === 'number' ? value : checkWide(value, false));
export const checkDecimal = (value: Integer): Integer => (typeof value === 'number' ? value : checkWide(value, true));

function checkWide(value: bigint, isDecimal: boolean): bigint {
  if (isDecimal ? fitsDigits(value, MAX_PRECISION) : fitsBits(value, 64)) return value;
  throw isDecimal
    ? valueError(`overflow: a result has more than ${MAX_PRECISION} digits`, 'Cast an operand to double.')
    : valueError(`overflow: ${value} is too large for a bigint`, 'Cast an operand to decimal(38,0) or to double.');
}

/** The digits of a decimal numeral at a scale, rounded. */
export function parseExact(text: string, scale: number): Integer | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] =
    /^\s*([-+]?)(\d{0,99})(?:\.(\d*))?(?:e([-+]?\d{1,3}))?\s*$/i.exec(text) ?? [];
  if (whole === '' && fraction === '') return undefined;
  const kept = fraction.slice(0, 2 * MAX_PRECISION);
  return shift(toInteger(BigInt(sign + whole + kept)), scale + Number(exponent) - kept.length);
}
