// The table browser's data. Keys, columns and values are spelled as `table scan` spells them, so any bytes can be shown.
import type { Row, TableDescription, Tables } from '../../table/api.js';
import { escaped, unescaped } from '../../table/text/escapes.js';

const PAGE_ROWS = 50;
const SHOWN_CELLS = 50;
const SHOWN_VALUE_BYTES = 400;

export interface TableData extends Omit<TableDescription, 'tablets'> {
  tablets: { start: string; end: string; memtableBytes: number; sstables: number; bytes: number; entries: number }[];
}

export interface RowsData {
  rows: { key: string; cells: CellData[]; cellCount: number }[];
  /** The key at which the next page starts. */
  next: string | undefined;
}

interface CellData {
  column: string;
  timestamp: number;
  value: string;
  /** The size of a value that is cut. */
  wholeBytes: number | undefined;
}

export async function listTables(tables: Tables): Promise<TableData[]> {
  return Promise.all((await tables.list()).map((name) => describeTable(tables, name)));
}

export async function describeTable(tables: Tables, name: string): Promise<TableData> {
  const description = await (await tables.open(name)).describe();
  const tablets = description.tablets.map(({ start, end, memtableBytes, sstables }) => ({
    start: start ? escaped(start) : '',
    end: end ? escaped(end) : '',
    memtableBytes,
    sstables: sstables.length,
    bytes: sstables.reduce((sum, { bytes }) => sum + bytes, 0),
    entries: sstables.reduce((sum, { entries }) => sum + entries, 0),
  }));
  return { ...description, tablets };
}

export async function readRows(tables: Tables, name: string, prefix: string, start: string): Promise<RowsData> {
  const rows: RowsData['rows'] = [];
  for (const row of (await tables.open(name)).scan({ prefix: unescaped(prefix), start: unescaped(start) })) {
    if (rows.length === PAGE_ROWS) return { rows, next: escaped(row.key) };
    rows.push(describeRow(row));
  }
  return { rows, next: undefined };
}

function describeRow({ key, cells }: Row): RowsData['rows'][number] {
  const shown = cells.slice(0, SHOWN_CELLS).map(({ family, qualifier, timestamp, value }) => ({
    column: `${family}:${escaped(headOf(qualifier))}`,
    timestamp,
    value: escaped(headOf(value)),
    wholeBytes: value.length > SHOWN_VALUE_BYTES ? value.length : undefined,
  }));
  return { key: escaped(key), cells: shown, cellCount: cells.length };
}

/** Cut between characters, or else the text would no longer be UTF-8 and would all be spelled in escapes. */
function headOf(bytes: Buffer): Buffer {
  let end = SHOWN_VALUE_BYTES;
  while (end > SHOWN_VALUE_BYTES - 3 && (bytes[end] ?? 0) >> 6 === 0b10) end--;
  return bytes.subarray(0, end);
}
