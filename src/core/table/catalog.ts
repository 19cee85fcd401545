// What the master holds of a table: one record for the table, one for each tablet, and the SSTables as files. Every
// change to them is one transaction, and raises the table's revision.
import { SengiError } from '../base/errors.js';
import { type NamespaceReader, SYSTEM_ROOT, type Transaction } from '../dfs/api.js';
import type { SSTableInfo } from '../lsm/storage.js';
import { type Schema, tableOfSnapshot } from './schema.js';

export interface TableSettings extends Schema {
  tabletBytes: number;
  memtableBytes: number;
  blockBytes: number;
  replication: number;
}

export interface TableRecord extends TableSettings {
  /** Tells a table from an earlier one of the same name. */
  id: string;
  revision: number;
  /** Families that were removed, and whose cells SSTables may still hold. */
  droppedFamilies: string[];
}

export interface TabletRecord {
  /** The id of its log, which is also its own. */
  log: string;
  /** Encoded rows. The first tablet's `start` is empty, and so is the last one's `end`. */
  start: Uint8Array;
  end: Uint8Array;
  /** Newest first. After a split they also hold rows of other tablets. */
  sstables: TabletSSTable[];
  /** The SSTables hold the log up to and including this record. */
  flushedSequence: number;
  /** No timestamp that was assigned before the last flush is later. */
  lastTimestamp: number;
}

export interface TabletSSTable extends SSTableInfo {
  /** The same for the SSTables of one bulk load, which do not overlap and so count as one when merges are picked. */
  run: string;
}

const TABLES = 'table/';
const tabletsKey = (table: string): string => `tablet/${table}/`;

/** Snapshots too, in the order of their names. */
export function readTables(master: NamespaceReader): TableRecord[] {
  return master.listRecords(TABLES).map(([, table]) => table as TableRecord);
}

export function findTable(master: NamespaceReader, name: string): TableRecord | undefined {
  return master.getRecord(TABLES + name) as TableRecord | undefined;
}

export function readTable(master: NamespaceReader, name: string): TableRecord {
  const table = findTable(master, name);
  if (table) return table;
  if (tableOfSnapshot(name) !== undefined) {
    throw new SengiError('NO_SUCH_TABLE', `there is no snapshot "${name}"`, {
      remedy: '`sengi table snapshots` lists them, and `sengi table snapshot` takes one.',
    });
  }
  throw new SengiError('NO_SUCH_TABLE', `there is no table "${name}"`, {
    remedy: '`sengi table list` shows the tables, and `sengi table create` makes one.',
  });
}

export function refuseTaken(master: NamespaceReader, name: string): void {
  if (!findTable(master, name)) return;
  const kind = tableOfSnapshot(name) === undefined ? 'table' : 'snapshot';
  throw new SengiError('TABLE_EXISTS', `there already is a ${kind} "${name}"`, {
    remedy: `Choose another name, or remove it with \`sengi table drop ${name}\`.`,
  });
}

/** In the order of their rows. */
export function readTablets(master: NamespaceReader, table: string): TabletRecord[] {
  const tablets = master.listRecords(tabletsKey(table)).map(([, tablet]) => tablet as TabletRecord);
  return tablets.sort((a, b) => Buffer.compare(a.start, b.start));
}

export function findTablet(master: NamespaceReader, table: string, log: string): TabletRecord | undefined {
  return master.getRecord(tabletsKey(table) + log) as TabletRecord | undefined;
}

export function writeTable(master: Transaction, table: TableRecord): void {
  master.putRecord(TABLES + table.name, { ...table, revision: table.revision + 1 });
}

export function writeTablet(master: Transaction, table: string, tablet: TabletRecord): void {
  master.putRecord(tabletsKey(table) + tablet.log, tablet);
  writeTable(master, readTable(master, table));
}

export function addTablet(master: Transaction, table: string, tablet: TabletRecord): void {
  master.addLog(tablet.log, `table "${table}"`);
  master.mkdir(`${directoryOf(table)}/${tablet.log}`, { parents: true });
  writeTablet(master, table, tablet);
}

export function removeTable(master: Transaction, name: string): void {
  readTable(master, name);
  for (const { log } of readTablets(master, name)) {
    master.dropLog(log);
    master.deleteRecord(tabletsKey(name) + log);
  }
  master.remove(directoryOf(name), { recursive: true });
  master.deleteRecord(TABLES + name);
}

/** Tablets that share an SSTable each have a copy of the file, and copies share their chunks. */
export function sstablePath(table: string, log: string, file: string): string {
  return `${directoryOf(table)}/${log}/${file}`;
}

function directoryOf(table: string): string {
  return `${SYSTEM_ROOT}/tables/${table}`;
}

export function mayOverlap(sstable: SSTableInfo, { start, end }: Pick<TabletRecord, 'start' | 'end'>): boolean {
  return Buffer.compare(sstable.lastKey, start) >= 0 && (end.length === 0 || Buffer.compare(sstable.firstKey, end) < 0);
}
