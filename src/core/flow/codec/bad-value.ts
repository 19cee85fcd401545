import { inspect } from 'node:util';

/** Deeper than any real record, and soon reached by one that contains itself. */
export const MAX_DEPTH = 200;

/** The user's code gave sengi something that it cannot take. It has a stack, so that the line can be shown. */
export class BadValueError extends TypeError {
  constructor(value: unknown, rule: string) {
    super(`${rule}, but got ${inspect(value, { depth: 1, breakLength: Infinity }).slice(0, 200)}`);
  }
}

export function checkPair(pair: unknown): asserts pair is [unknown, unknown] {
  if (!Array.isArray(pair) || pair.length !== 2) throw new BadValueError(pair, 'expected a [key, value] pair');
}
