// Rows as the table commands print them. In no format does a stored byte reach a terminal as a control code.
import { Flags } from '@oclif/core';
import { formatCount, plural } from '../../core/base/units.js';
import type { ReadStats } from '../../core/lsm/sstable.js';
import type { Row } from '../../core/table/api.js';
import type { RecordList } from '../../core/table/record-lists.js';
import { columnOf, jsonBytes, rowJson } from '../../core/table/records.js';
import { type RowReader, rowsOf } from '../../core/table/row-reader.js';
import { cellLines } from '../../core/table/text/cell-lines.js';
import { escaped, safeJson, textOrEscaped } from '../../core/table/text/escapes.js';
import { alignColumns, printable, printLines, printNotice, writeOutput } from '../output.js';
import { formatTime } from './arguments.js';

export const printFlags = {
  format: Flags.option({
    options: ['table', 'tsv', 'csv', 'jsonl'] as const,
    summary: 'Default: table on a terminal, and tsv in a pipe',
  })(),
  json: Flags.boolean({ summary: 'The same as --format jsonl', exclusive: ['format'] }),
  wide: Flags.boolean({
    summary: 'A line for each row and a field for each column',
    exclusive: ['versions', 'timestamps'],
  }),
  timestamps: Flags.boolean({ summary: 'Add timestamps to tsv and csv, as --versions does' }),
  stats: Flags.boolean({ summary: 'Say on standard error how many blocks were read and SSTables skipped' }),
};

interface PrintOptions {
  format?: 'table' | 'tsv' | 'csv' | 'jsonl';
  json?: boolean;
  wide?: boolean;
  timestamps?: boolean;
  versions?: string;
}

/** Lines that are aligned with each other. */
const PAGE_LINES = 1000;

/** `read` gives the same rows each time, since the columns of --wide take a pass of their own. */
export async function printRows(read: () => RowReader, options: PrintOptions): Promise<void> {
  const format = options.json ? 'jsonl' : (options.format ?? (process.stdout.isTTY ? 'table' : 'tsv'));
  const timestamps = options.timestamps || options.versions !== undefined;
  if (format === 'jsonl') return printLines(jsonLines(read(), options.wide ? wideJson : rowJson));
  if (format === 'tsv' && !options.wide) {
    for (const piece of cellLines(read(), { timestamps })) await writeOutput(piece);
    return;
  }
  const spell = format === 'csv' ? csvText : escaped;
  const time = format === 'table' ? formatTime : timestamps ? String : undefined;
  const { encodeRecords, textColumns, wideRecords } = await import('../../core/table/record-lists.js');
  const names = ['row', 'column', 'value', ...(time ? ['timestamp'] : [])];
  const list = options.wide
    ? wideRecords(read, spell)
    : { columns: textColumns(names), records: cellRecords(read(), spell, time) };
  if (format !== 'csv') return printLines(format === 'table' ? aligned(list) : tabbed(list));
  for await (const piece of encodeRecords('csv', list)) await writeOutput(piece);
}

export function printStats({ blocksRead, blocksCached, sstablesSkipped }: ReadStats): void {
  const skipped = `${plural(sstablesSkipped, 'SSTable')} skipped by a Bloom filter`;
  printNotice(`${plural(blocksRead, 'block')} read, ${formatCount(blocksCached)} found in the cache, ${skipped}`);
}

/** A null is a column that the row lacks. */
type Records = RecordList<string | null>;

function* jsonLines(rows: RowReader, toJson: (row: Row) => unknown): Generator<string> {
  for (const row of rowsOf(rows)) yield safeJson(toJson(row));
}

function* cellRecords(rows: RowReader, spell: (bytes: Buffer) => string, time?: (timestamp: number) => string) {
  for (const row of rowsOf(rows)) {
    const key = spell(row.key);
    for (const cell of row.cells) {
      const fields = [key, spell(columnOf(cell)), spell(cell.value)];
      yield time ? [...fields, time(cell.timestamp)] : fields;
    }
  }
}

function wideJson(row: Row): unknown {
  const values = row.cells.map((cell) => [textOrEscaped(columnOf(cell)), jsonBytes(cell.value)]);
  return { row: jsonBytes(row.key), ...Object.fromEntries(values) };
}

function csvText(bytes: Buffer): string {
  return process.stdout.isTTY ? printable(textOrEscaped(bytes)) : textOrEscaped(bytes);
}

function* tabbed({ columns, records }: Records): Generator<string> {
  yield columns.map(({ name }) => name).join('\t');
  for (const record of records) yield record.join('\t');
}

function* aligned({ columns, records }: Records): Generator<string> {
  const names = columns.map(({ name }) => name);
  // The value goes last, where its width pushes nothing aside.
  const order = (fields: string[]): string[] =>
    names[3] === 'timestamp' ? [fields[0]!, fields[1]!, fields[3]!, fields[2]!] : fields;
  const header = order(names).map((name) => (name.includes(':') ? name : name.toUpperCase()));
  let page: string[][] = [];
  for (const record of records) {
    if (page.push(order(record.map((field) => field ?? ''))) < PAGE_LINES) continue;
    yield* alignColumns([header, ...page]);
    page = [];
  }
  if (page.length > 0) yield* alignColumns([header, ...page]);
}
