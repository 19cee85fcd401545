// Rows as the table commands print them. In no format does a stored byte reach a terminal as a control code.
import { Flags } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';
import { formatCount, plural } from '../../core/base/units.js';
import type { ReadStats } from '../../core/lsm/sstable.js';
import type { Cell, Row } from '../../core/table/api.js';
import { columnOf, jsonBytes, rowJson } from '../../core/table/records.js';
import type { RowReader } from '../../core/table/row-reader.js';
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
const MAX_WIDE_COLUMNS = 10_000;

/** `read` gives the same rows each time, since the columns of --wide take a pass of their own. */
export async function printRows(read: () => RowReader, options: PrintOptions): Promise<void> {
  const format = options.json ? 'jsonl' : (options.format ?? (process.stdout.isTTY ? 'table' : 'tsv'));
  const timestamps = options.timestamps || options.versions !== undefined;
  if (format === 'jsonl')
    return printLines(map(read(), (row) => safeJson(options.wide ? wideJson(row) : rowJson(row))));
  if (format === 'tsv' && !options.wide) {
    for (const piece of cellLines(read(), { timestamps })) await writeOutput(piece);
    return;
  }
  const spell = format === 'csv' ? csvText : escaped;
  const time = format === 'table' ? formatTime : timestamps ? String : undefined;
  const records = options.wide ? wideRecords(read, spell) : cellRecords(read(), spell, time);
  if (format === 'csv') return printCsv(records);
  return printLines(format === 'table' ? aligned(records) : tabbed(records));
}

export function printStats({ blocksRead, blocksCached, sstablesSkipped }: ReadStats): void {
  const skipped = `${plural(sstablesSkipped, 'SSTable')} skipped by a Bloom filter`;
  printNotice(`${plural(blocksRead, 'block')} read, ${formatCount(blocksCached)} found in the cache, ${skipped}`);
}

/** A header, and then fields. A null is a column that the row lacks. */
type Records = Generator<(string | null)[]>;
type Spell = (bytes: Buffer) => string;

function* map<T>(rows: RowReader, change: (row: Row) => T): Generator<T> {
  for (let row = rows.next(); row; row = rows.next()) yield change(row);
}

function* cellRecords(rows: RowReader, spell: Spell, time: ((timestamp: number) => string) | undefined): Records {
  yield time ? ['row', 'column', 'value', 'timestamp'] : ['row', 'column', 'value'];
  for (let row = rows.next(); row; row = rows.next()) {
    const key = spell(row.key);
    for (const cell of row.cells) {
      const fields = [key, spell(columnOf(cell)), spell(cell.value)];
      yield time ? [...fields, time(cell.timestamp)] : fields;
    }
  }
}

function* wideRecords(read: () => RowReader, spell: Spell): Records {
  const idOf = ({ family, qualifier }: Cell): string => `${family}\0${qualifier.toString('latin1')}`;
  const names = new Map<string, string>();
  for (const cells of map(read(), (row) => row.cells)) {
    for (const cell of cells) if (!names.has(idOf(cell))) names.set(idOf(cell), spell(columnOf(cell)));
    if (names.size <= MAX_WIDE_COLUMNS) continue;
    throw new SengiError('TOO_LARGE', `these rows have more than ${plural(MAX_WIDE_COLUMNS, 'column')}`, {
      remedy: 'Choose some with --columns, or leave out --wide.',
    });
  }
  const ids = [...names.keys()].sort();
  yield ['row', ...ids.map((id) => names.get(id)!)];
  yield* map(read(), (row) => {
    const values = new Map(row.cells.map((cell) => [idOf(cell), spell(cell.value)]));
    return [spell(row.key), ...ids.map((id) => values.get(id) ?? null)];
  });
}

function wideJson(row: Row): unknown {
  const values = row.cells.map((cell) => [textOrEscaped(columnOf(cell)), jsonBytes(cell.value)]);
  return { row: jsonBytes(row.key), ...Object.fromEntries(values) };
}

function csvText(bytes: Buffer): string {
  return process.stdout.isTTY ? printable(textOrEscaped(bytes)) : textOrEscaped(bytes);
}

async function printCsv(records: Records): Promise<void> {
  const { createRowWriter } = await import('../../core/formats/formats.js');
  const pieces: Uint8Array[] = [];
  const columns = (records.next().value as string[]).map((name) => ({ name, type: 'string' as const }));
  const writer = await createRowWriter('csv', (bytes) => pieces.push(bytes), { columns });
  for (const record of records) {
    writer.writeValues(record);
    while (pieces.length > 0) await writeOutput(pieces.shift()!);
  }
  writer.end();
  for (const piece of pieces) await writeOutput(piece);
}

function* tabbed(records: Records): Generator<string> {
  for (const record of records) yield record.join('\t');
}

function* aligned(records: Records): Generator<string> {
  const names = records.next().value as string[];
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
