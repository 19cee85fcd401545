// The arguments of `read_csv` and its kin.

import { SengiError } from '../../base/errors.js';
import type { FormatName } from '../../formats/format.js';
import { QueryError, unknownName, valueError } from '../errors.js';
import { parser } from '../functions/date-formats.js';
import type { FileReading } from '../run/kernel-spec.js';
import type * as ast from '../syntax/ast.js';
import { parse } from '../syntax/parse.js';
import { type Field, typeNamed } from '../types.js';

export interface PathOptions extends FileReading {
  /** Columns whose types are given rather than inferred. */
  types: Field[];
  /** Whether the other columns are all strings. */
  isAllText?: boolean;
  /** Whether types are inferred from every row. */
  readsAll: boolean;
}

const FORMATS = new Map<string, FormatName>([
  ['csv', 'csv'],
  ['csv_auto', 'csv'],
  ['tsv', 'tsv'],
  ['json', 'jsonl'],
  ['json_auto', 'jsonl'],
  ['jsonl', 'jsonl'],
  ['parquet', 'parquet'],
  ['avro', 'avro'],
  ['text', 'text'],
]);

type Setter = (value: string, into: PathOptions) => unknown;

const option =
  (key: string, convert: (text: string) => unknown = String): Setter =>
  (value, { options }) =>
    Object.assign(options, { [key]: convert(value) });

const notation =
  (isValid: (text: string) => boolean, rule: string): Setter =>
  (text, into) => {
    if (!isValid(text)) throw valueError(rule);
    into.notations = [...(into.notations ?? []), text];
  };

const OPTIONS = new Map<string, [ast.Literal['type'], Setter]>([
  ['header', ['boolean', option('header', (text) => text === 'true')]],
  ['footer', ['boolean', option('footer', (text) => text === 'true')]],
  ['quotes', ['boolean', option('quotes', (text) => text === 'true')]],
  ['separator', ['string', option('separator', (text) => text.replace('\\t', 'tab'))]],
  ['encoding', ['string', option('encoding')]],
  ['skip', ['number', option('skipLines', (text) => Math.max(0, Number.parseInt(text, 10) || 0))]],
  ['names', ['string', option('names', (text) => text.split(',').map((name) => name.trim()))]],
  ['null', ['string', (text, into) => Object.assign(into, { nullTexts: [...(into.nullTexts ?? []), text] })]],
  ['decimal', ['string', notation((text) => /^[.,]$/.test(text), "decimal is '.' or ','")]],
  [
    'dateformat',
    ['string', notation((text) => /%|yy/.test(text) && !!parser(text), "dateformat is a format such as '%d/%m/%Y'")],
  ],
  ['types', ['string', (text, into) => into.types.push(...parseFields(text))]],
  ['all_varchar', ['boolean', (text, into) => Object.assign(into, { isAllText: text === 'true' })]],
  ['read_all', ['boolean', (text, into) => Object.assign(into, { readsAll: text === 'true' })]],
]);

const SYNONYMS = new Map([
  ['delim', 'separator'],
  ['sep', 'separator'],
  ['nullstr', 'null'],
  ['decimal_separator', 'decimal'],
  ['timestampformat', 'dateformat'],
]);

export function pathOptions({ format, options, at }: ast.Path): PathOptions {
  if (format !== undefined && format !== 'table' && !FORMATS.has(format)) {
    throw unknownName(
      'table function',
      { text: `read_${format}`, at },
      [...FORMATS.keys(), 'table'].map((name) => `read_${name}`),
    );
  }
  const result: PathOptions = { options: { format: FORMATS.get(format ?? '') }, types: [], readsAll: false };
  for (const [name, value] of options) {
    const [type, set] = OPTIONS.get(SYNONYMS.get(name.text.toLowerCase()) ?? name.text.toLowerCase()) ?? [];
    if (!set) throw unknownName('option', name, [...OPTIONS.keys()]);
    if (value.kind !== 'literal' || value.type !== type) throw new QueryError(`${name.text} takes a ${type}`, value.at);
    try {
      set(value.text, result);
    } catch (error) {
      if (!(error instanceof SengiError)) throw error;
      const remedy = error instanceof QueryError ? "Write it like types => 'zip string, n bigint'." : undefined;
      throw new QueryError(error.message, value.at, remedy);
    }
  }
  return result;
}

/** The call that reads a path with some options added to those that it has. */
export function withOptions({ path, format, options }: ast.Path, usual: string, added: [string, string][]): string {
  const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  const own = options.map(([name, value]) => {
    const { type, text } = value as ast.Literal;
    return `${name.text} => ${type === 'string' ? quote(text) : text}`;
  });
  const more = added.map(([name, value]) => `${name} => ${quote(value)}`);
  return `read_${format ?? usual}(${[quote(usual === 'table' ? path.replace(/^table:/, '') : path), ...own, ...more].join(', ')})`;
}

function parseFields(text: string): Field[] {
  const [statement, more] = parse(`create table t (${text})`) as [ast.CreateTable, unknown];
  return statement.columns!.map(({ name, type }) => {
    if (!type || more) throw new QueryError(`"${name.text}" has no type`, 0);
    return { name: name.text, type: typeNamed(type) };
  });
}
