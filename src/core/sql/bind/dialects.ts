// Spellings to which DuckDB and Hive give different answers. Either choice would quietly fail the other's users, so
// they are refused, with a way to say each thing.
import { QueryError } from '../errors.js';
import type * as ast from '../syntax/ast.js';

/** DuckDB's names for functions that give arrays. Whoever writes one expects subscripts to start at 1. */
const COUNTED_FROM_ONE = /^(?:string_split|str_split|regexp_split_to_array|list|list_\w+)$/;

/** Hive halves the backslashes in a string, so its users write `\\d` for a digit. */
const DOUBLED_ESCAPE = /\\\\[dswDSWt.|[]/;

export function checkUnambiguous({ name, args: [first, second], at }: ast.Call): void {
  if (name === '[]' && first?.kind === 'call' && COUNTED_FROM_ONE.test(first.name)) {
    throw new QueryError(
      `subscripts start at 0 here, as in Hive, but ${first.name} is from DuckDB, where they start at 1`,
      at,
      'Use element_at(array, n), which counts from 1.',
    );
  }
  if (!/^(?:regexp_|split$)/.test(name) || second?.kind !== 'literal') return;
  const doubled = DOUBLED_ESCAPE.exec(second.text)?.[0];
  if (doubled && !second.text.replaceAll('\\\\', '').includes('\\')) {
    throw new QueryError(
      `${doubled} would match a backslash, since backslashes in a string are not halved as they are in Hive`,
      second.at,
      `Write ${doubled.slice(1)} for what Hive means, or \\x5c for a backslash.`,
    );
  }
}
