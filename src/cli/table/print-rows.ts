// Rows as the table commands print them. In no format does a stored byte reach a terminal as a control code.
import { fstatSync } from 'node:fs';
import { Flags } from '@oclif/core';
import { formatCount, plural } from '../../core/base/units.js';
import type { ReadStats } from '../../core/lsm/sstable.js';
import type { RecordList } from '../../core/table/record-lists.js';
import { type RowReader, rowsOf } from '../../core/table/row-reader.js';
import { cellLines } from '../../core/table/text/cell-lines.js';
import { jsonLines } from '../../core/table/text/json-lines.js';
import { guardLines } from '../../core/table/text/line-guard.js';
import {
  ESCAPED,
  type Spelling,
  spellColumn,
  spellKey,
  spellValue,
  TEXT_OR_ESCAPED,
} from '../../core/table/text/spelling.js';
import { exactTextFlag } from '../flags.js';
import { alignColumns, printLines, printNotice, writeOutput } from '../output.js';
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
  'exact-text': exactTextFlag,
  stats: Flags.boolean({ summary: 'Say on standard error how many blocks were read and SSTables skipped' }),
};

interface PrintOptions {
  format?: 'table' | 'tsv' | 'csv' | 'jsonl';
  json?: boolean;
  wide?: boolean;
  timestamps?: boolean;
  versions?: string;
  'exact-text'?: boolean;
}

/** Lines that are aligned with each other. */
const PAGE_LINES = 1000;

/** `read` gives the same rows each time, since the columns of --wide take a pass of their own. */
export async function printRows(read: () => RowReader, options: PrintOptions): Promise<void> {
  const format = options.json ? 'jsonl' : (options.format ?? (process.stdout.isTTY ? 'table' : 'tsv'));
  const timestamps = options.timestamps || options.versions !== undefined;
  if (format === 'jsonl') {
    for (const piece of jsonLines(read(), options.wide ? 'fields' : 'row')) await writeOutput(piece);
    return;
  }
  if (format === 'tsv' && !options.wide) {
    // What goes unasked into a pipe is for a program, to which a guard would be part of the text.
    const guards = !options['exact-text'] && (options.format !== undefined || fstatSync(process.stdout.fd).isFile());
    for (const piece of cellLines(read(), { timestamps }))
      await writeOutput(guards ? guardLines(String(piece)) : piece);
    return;
  }
  const spelling = format === 'table' || process.stdout.isTTY ? ESCAPED : TEXT_OR_ESCAPED;
  const time = format === 'table' ? formatTime : timestamps ? String : undefined;
  const { encodeRecords, textColumns, wideRecords } = await import('../../core/table/record-lists.js');
  const names = ['row', 'column', 'value', ...(time ? ['timestamp'] : [])];
  const list = options.wide
    ? wideRecords(read, spelling)
    : { columns: textColumns(names), records: cellRecords(read(), spelling, time) };
  if (format === 'table') return printLines(aligned(list));
  for await (const piece of encodeRecords(format, list, options['exact-text'])) await writeOutput(piece);
}

export function printStats({ blocksRead, blocksCached, sstablesSkipped }: ReadStats): void {
  const skipped = `${plural(sstablesSkipped, 'SSTable')} skipped by a Bloom filter`;
  printNotice(`${plural(blocksRead, 'block')} read, ${formatCount(blocksCached)} found in the cache, ${skipped}`);
}

/** A null is a column that the row lacks. */
type Records = RecordList<string | null>;

function* cellRecords(rows: RowReader, spelling: Spelling<string>, time?: (timestamp: number) => string) {
  for (const row of rowsOf(rows)) {
    const key = spellKey(row, spelling);
    for (let cell = 0; cell < row.cellCount; cell++) {
      const fields = [key, spellColumn(row, cell, spelling), spellValue(row, cell, spelling)];
      if (time) fields.push(time(row.timestampAt(cell)));
      yield fields;
    }
  }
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
