// How `mr run` orders and partitions lines, from what the user asked for.
import { SengiError } from '../../base/errors.js';
import { type SortKey, wholeFields } from '../keys/fields.js';

export interface KeyOptions {
  /** Default: a tab. */
  separator?: string | undefined;
  /** Lists of fields, such as `1,3-4` or `2nr`. */
  partitionBy?: string | undefined;
  sortBy?: string | undefined;
  sortValues?: boolean | undefined;
}

export interface KeySpec {
  separator: string;
  /** Empty if the order is simply that of the text before a separator of one byte. */
  sortKeys: SortKey[];
  /** Lines that agree on so many leading sort keys meet in one reducer. */
  groupKeys: number;
}

/** `needsGroups`: whether anything depends on which lines share a part. If not, parts may be cut between any two keys. */
export function keySpecOf(options: KeyOptions, needsGroups: boolean): KeySpec {
  const { partitionBy, sortBy, sortValues } = options;
  const separator = options.separator?.replaceAll('\\t', '\t') ?? '\t';
  if (separator === '' || separator.includes('\n')) {
    throw new SengiError('USAGE', 'a separator cannot be empty or hold a newline');
  }
  const sorted = sortBy === undefined ? [] : parseFields(sortBy);
  const grouped = partitionBy === undefined ? [sorted[0] ?? wholeFields(1, 1)] : parseFields(partitionBy);
  const isIn = (keys: SortKey[]) => (key: SortKey) => keys.some((other) => other.firstField === key.firstField);
  const leading = sorted.filter(isIn(grouped));
  const late = leading.find((key, i) => sorted[i] !== key);
  if (late) {
    throw new SengiError('USAGE', `field ${late.firstField} partitions, so it sorts before the fields that do not`, {
      remedy: 'Move it to the front of --sort-by, or leave it out there.',
    });
  }
  const sortKeys = [...leading, ...grouped.filter((key) => !isIn(leading)(key)), ...sorted.slice(leading.length)];
  if (sortValues) sortKeys.push(wholeFields(sortKeys.length === 1 && isFirstField(sortKeys[0]!) ? 2 : 1, 0));
  if (sortKeys.length === 1 && isFirstField(sortKeys[0]!) && Buffer.byteLength(separator) === 1) sortKeys.pop();
  return { separator, sortKeys, groupKeys: needsGroups || partitionBy ? grouped.length : sortKeys.length };
}

function isFirstField({ lastField, numeric, reverse }: SortKey): boolean {
  return lastField === 1 && !numeric && !reverse;
}

function parseFields(list: string): SortKey[] {
  const remedy = 'List fields from 1, as for cut, each with n for numeric or r for reversed: 1,3nr or 1-2.';
  const keys = list.split(',').flatMap((item) => {
    const [, first = '0', last = first, flags = ''] = /^\s*(\d+)(?:-(\d+))?([nr]*)\s*$/.exec(item) ?? [];
    if (Number(first) < 1 || Number(last) < Number(first)) {
      throw new SengiError('USAGE', `"${list}" is not a list of fields`, { remedy });
    }
    const { firstField, lastField } = wholeFields(Number(first), Number(last));
    return Array.from({ length: lastField - firstField + 1 }, (_, i) => ({
      ...wholeFields(firstField + i, firstField + i),
      numeric: flags.includes('n'),
      reverse: flags.includes('r'),
    }));
  });
  if (new Set(keys.map((key) => key.firstField)).size === keys.length) return keys;
  throw new SengiError('USAGE', `"${list}" names a field twice`, { remedy: `${remedy} sort's -k2,2n is 2n here.` });
}
