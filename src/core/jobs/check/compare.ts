// Whether two runs gave the same answer. The order of lines is no part of it, since parts share the lines out.

/** `rounding`: only the last digits of fractions differ, as when floating-point numbers are added in another order. */
export type Comparison =
  { verdict: 'same' | 'rounding' } | { verdict: 'differs'; onlyExpected: string[]; onlyActual: string[] };

const SHOWN_LINES = 3;

/** awk prints six digits. */
const TOLERANCE = 2e-5;
const NUMBER = /(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)/i;

/** The lines are bytes, held as Latin-1. */
export function compareAnswers(expected: readonly string[], actual: readonly string[]): Comparison {
  const [missing, extra] = [without(expected, actual), without(actual, expected)];
  if (missing.length + extra.length === 0) return { verdict: 'same' };
  const first = missing.findIndex((line, i) => !isRoundingOf(line, extra[i] ?? ''));
  if (first < 0 && missing.length === extra.length) return { verdict: 'rounding' };
  const shown = (lines: string[]): string[] =>
    lines
      .slice(Math.max(0, first))
      .slice(0, SHOWN_LINES)
      .map((line) => Buffer.from(line, 'latin1').toString());
  return { verdict: 'differs', onlyExpected: shown(missing), onlyActual: shown(extra) };
}

/** Sorted, and with each of `others` taking away one line. */
function without(lines: readonly string[], others: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of others) counts.set(line, (counts.get(line) ?? 0) + 1);
  const left = lines.filter((line) => {
    const count = counts.get(line) ?? 0;
    counts.set(line, count - 1);
    return count <= 0;
  });
  return left.sort();
}

function isRoundingOf(a: string, b: string): boolean {
  const [left, right] = [a.split(NUMBER), b.split(NUMBER)];
  const isClose = (x: string, y: string): boolean =>
    /[.e]/i.test(x + y) && Math.abs(Number(x) - Number(y)) <= TOLERANCE * Math.abs(Number(x));
  return (
    left.length === right.length &&
    left.every((text, i) => text === right[i] || (i % 2 === 1 && isClose(text, right[i]!)))
  );
}
