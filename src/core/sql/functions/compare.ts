// The order of values. Strings are in the order of their UTF-8 bytes, and NaN equals itself and follows every number.
import { stringifyJson } from '../../formats/json.js';
import type { Value } from '../../formats/values.js';
import type { Type } from '../types.js';

export type Comparator = (a: Value, b: Value) => number;

export interface Direction {
  descending?: boolean;
  nullsFirst?: boolean;
}

/** For values that are not NULL. */
export function comparatorOf(type: Type): Comparator {
  switch (type.kind) {
    case 'string':
      return compareStrings as Comparator;
    case 'double':
      return compareDoubles as Comparator;
    case 'binary':
      return Buffer.compare as Comparator;
    case 'json':
      return compareJson;
    case 'array':
      return arrayComparator(orderOf(type.element)) as Comparator;
    default:
      return (a, b) => (a! < b! ? -1 : a! > b! ? 1 : 0);
  }
}

export function orderOf(type: Type, { descending, nullsFirst }: Direction = {}): Comparator {
  const compare = comparatorOf(type);
  return (a, b) => {
    if (a === null || b === null) return (Number(a === null) - Number(b === null)) * (nullsFirst ? -1 : 1);
    return descending ? compare(b, a) : compare(a, b);
  };
}

/** Whether `===` says if two values are equal. */
export const hasPlainEquality = ({ kind }: Type): boolean => !['double', 'binary', 'json', 'array'].includes(kind);

/** Whether `<` says if one value comes before another. */
export const hasPlainOrder = (type: Type): boolean => hasPlainEquality(type) && type.kind !== 'string';

function compareDoubles(a: number, b: number): number {
  return a < b ? -1 : a > b ? 1 : a === b ? 0 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

function compareStrings(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}

export const isJsonNumber = (value: Value): boolean => typeof value === 'number' || typeof value === 'bigint';

/** Numbers by size, and after them all else by its text. */
function compareJson(a: Value, b: Value): number {
  const order =
    Number(isJsonNumber(b)) - Number(isJsonNumber(a)) || (isJsonNumber(a) && compareDoubles(Number(a), Number(b)));
  return order || compareStrings(stringifyJson(a), stringifyJson(b));
}

function arrayComparator(compare: Comparator): (a: Value[], b: Value[]) => number {
  return (a, b) => {
    for (let i = 0; i < a.length && i < b.length; i++) {
      const order = compare(a[i]!, b[i]!);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  };
}
