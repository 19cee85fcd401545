const HALF = 100_000_000;
const HALF_DIGITS = 8;

/** The most that `writeDigits` writes. */
export const DIGITS_ROOM = 16;

/** Writes a timestamp in decimal, and returns where it ends. The engine would print it as a double, far more slowly. */
export function writeDigits(value: number, target: Uint8Array, at: number): number {
  const high = Math.floor(value / HALF);
  if (high === 0) return writeHalf(value, digitsOf(value), target, at);
  return writeHalf(value - high * HALF, HALF_DIGITS, target, writeHalf(high, digitsOf(high), target, at));
}

function digitsOf(value: number): number {
  let count = 1;
  for (let power = 10; power <= value; power *= 10) count++;
  return count;
}

function writeHalf(value: number, count: number, target: Uint8Array, at: number): number {
  for (let i = count - 1, rest = value | 0; i >= 0; i--, rest = (rest / 10) | 0) target[at + i] = 0x30 + (rest % 10);
  return at + count;
}
