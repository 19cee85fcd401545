// FieldSelectionMapReduce, which picks fields for key and value as `cut` would, counting from 0.
import { badUsage } from './command-line.js';
import type { TextPair } from './pairs.js';
import type { FieldSelection } from './spec.js';

const MAX_FIELD = 100_000;

/** Reads `2,0:1,3-`. An open range counts only among the value's fields. */
export function parseFieldSelection(text: string, separator: string): FieldSelection {
  const [keys = '', values = ''] = text.split(':');
  const value = parseFields(values);
  try {
    new RegExp(separator);
  } catch {
    throw badUsage(`the field separator "${separator}" is not a regular expression`, 'Put a backslash before it.');
  }
  return {
    kind: 'field-selection',
    separator,
    keyFields: parseFields(keys).fields,
    valueFields: value.fields,
    restFrom: value.restFrom,
  };
}

function parseFields(list: string): { fields: number[]; restFrom: number | undefined } {
  const fields: number[] = [];
  let restFrom: number | undefined;
  for (const item of list.split(',').filter(Boolean)) {
    const [match, first, last = first] = /^(\d*)(?:-(\d*))?$/.exec(item) ?? [];
    if (match === undefined || Number(last) > MAX_FIELD) throw badUsage(`"${list}" is not a list of fields`);
    if (last === '') restFrom = Number(first);
    else for (let field = Number(first); field <= Number(last); field++) fields.push(field);
  }
  return { fields, restFrom };
}

/** `recordOf` is the text to pick from. Where there are no key fields, a mapper's value becomes its key. */
export function* selectFields(
  pairs: Iterable<TextPair>,
  { separator, keyFields, valueFields, restFrom }: FieldSelection,
  recordOf: (key: string, value: string) => string,
): Generator<TextPair> {
  const pattern = new RegExp(separator); // Java's split takes it as one.
  // Hadoop ends each field with the separator, and then takes off one character.
  const joined = (fields: string[]): string =>
    fields
      .map((field) => field + separator)
      .join('')
      .slice(0, -1);
  for (const [key, value, count] of pairs) {
    const fields = recordOf(key, value).split(pattern);
    while (fields.length > 1 && fields.at(-1) === '') fields.pop();
    const picked = (numbers: number[]): string[] => numbers.map((number) => fields[number] ?? '');
    const newValue = joined([...picked(valueFields), ...fields.slice(restFrom ?? fields.length)]);
    yield keyFields.length > 0 ? [joined(picked(keyFields)), newValue, count] : [newValue, '', count];
  }
}
