import { isDeepStrictEqual } from 'node:util';
import type { Row, Value } from './values.js';

/** Compiling costs about as much as making this many rows without. Data whose names keep changing never pays for it. */
const ROWS_BEFORE_COMPILING = 64;

export type RowMaker = (values: readonly Value[]) => Row;

/** The next batch or file is likely to have the same names. */
let latest: { names: readonly string[]; make: RowMaker } | undefined;

/**
 * Makes rows with these names, from values in the same order. V8 fills an object literal several times faster than it
 * assigns to names that it learns as it runs, so that is what is compiled. Each name stands in it as a JSON string.
 */
export function rowMaker(names: readonly string[]): RowMaker {
  if (!latest || !isDeepStrictEqual(latest.names, names)) latest = { names, make: compilingLater(names) };
  return latest.make;
}

function compilingLater(names: readonly string[]): RowMaker {
  let made = 0;
  let compiled: RowMaker | undefined;
  const make: RowMaker = (values) => {
    if (++made === ROWS_BEFORE_COMPILING)
      compiled = new Function('v', `return {${names.map((name, i) => `${keyOf(name)}: v[${i}]`)}};`) as RowMaker;
    return Object.fromEntries(names.map((name, i) => [name, values[i]!]));
  };
  return (values) => (compiled ?? make)(values);
}

/** Without its brackets, `__proto__` would set the row's prototype. */
const keyOf = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));
