// What tables offer: the types alone, with the promises that each call keeps.
//
// Once a write's promise has resolved, it survives a power cut and every process reads it. Refusals are SengiErrors:
// NO_SUCH_TABLE, TABLE_EXISTS, NO_SUCH_FAMILY, EMPTY_ROW_KEY, TOO_LARGE, NOT_A_NUMBER, READ_ONLY and USAGE.
import type { ReadStats } from '../lsm/sstable.js';

/** Bytes, or text that stands for its UTF-8. */
export type Bytes = string | Uint8Array;

export interface Tables {
  create(name: string, options: TableOptions): Promise<Table>;
  open(name: string): Promise<Table>;
  /** The names, in order, without snapshots. */
  list(): Promise<string[]>;
  /** Removes a table or a snapshot for good. A table's snapshots stay, and scans that have begun go on. */
  drop(name: string): Promise<void>;
  /** Makes a new table from a table or a snapshot. No data moves. */
  copy(source: string, name: string): Promise<void>;
  /** Keeps a table as it is now, and resolves to `TABLE@NAME`, which opens as a table that cannot be changed. */
  snapshot(table: string, name?: string): Promise<string>;
  /** Oldest first. By default, those of every table. */
  listSnapshots(table?: string): Promise<SnapshotDescription[]>;
  /** Puts a table back as `TABLE@NAME` has it. Resolves to a new snapshot of what it held, unless it had been dropped. */
  restore(snapshot: string): Promise<string | undefined>;
}

export interface SnapshotDescription {
  /** `TABLE@NAME`. */
  name: string;
  table: string;
  createdMs: number;
}

export interface TablesOptions {
  /** How much memory gets may fill with the blocks that they read. Default: 256 MiB. */
  tableCacheBytes?: number;
}

export interface Table {
  readonly name: string;

  /** Undefined if the row has no cell that `options` select. */
  get(row: Bytes, options?: GetOptions): Promise<Row | undefined>;
  /** The same as `get`, without the cost of a promise. */
  getSync(row: Bytes, options?: GetOptions): Row | undefined;
  scan(options?: ScanOptions): Scan;
  /** The rows that the scan would give. */
  count(options?: ScanOptions): Promise<number>;

  put(row: Bytes, cells: Cells, options?: { timestamp?: number }): Promise<void>;
  /** Resolves to the number of cells deleted. */
  delete(row: Bytes, options?: DeleteOptions): Promise<number>;
  /** Applies mutations in order, with one sync. Each is atomic, and if any is refused, none is applied. */
  batch(mutations: readonly Mutation[]): Promise<void>;
  /** Deletes whole rows, a tablet at a time, and resolves to their number. An empty range is the whole table. */
  deleteRows(range: RowRange): Promise<number>;

  /** Adds to a cell that holds a whole number in decimal, or to 0 if there is none, and resolves to the sum. */
  increment(row: Bytes, column: Bytes, by?: number | bigint): Promise<bigint>;
  /** Resolves to the new value. */
  append(row: Bytes, column: Bytes, suffix: Bytes): Promise<Buffer>;
  /** Puts the cells only if the check holds, and resolves to whether it did. */
  checkAndPut(row: Bytes, check: Check, cells: Cells): Promise<boolean>;

  describe(): Promise<TableDescription>;
  alter(changes: TableChanges): Promise<void>;
  /** Rewrites each tablet as one SSTable, which frees the space of deleted and expired cells. */
  compact(): Promise<void>;
}

export interface TableOptions {
  families: readonly (string | Family)[];
  /** Rows at which tablets begin, so that a new table starts with several. */
  splits?: readonly Bytes[];
  /** A tablet splits when its SSTables pass this size. Default: 512 MiB. */
  tabletBytes?: number;
  /** A tablet's memtable is flushed when it passes this size. Default: 32 MiB. */
  memtableBytes?: number;
  /** The size of an SSTable's blocks before compression. Default: 2 KiB. */
  blockBytes?: number;
  /** Default: the store's. */
  replication?: number;
}

/** A column family, and which versions of each of its columns it keeps. By default it keeps all. */
export interface Family {
  name: string;
  maxVersions?: number;
  maxAgeMs?: number;
}

/** Cells that a policy has hidden, and those of a dropped family, never come back. */
export interface TableChanges {
  /** Each is added, or if the table has it, replaces its whole policy. */
  families?: readonly (string | Family)[];
  drop?: readonly string[];
  tabletBytes?: number;
}

export interface TableDescription {
  name: string;
  families: Family[];
  tabletBytes: number;
  replication: number;
  tablets: TabletDescription[];
}

export interface TabletDescription {
  /** Undefined at the table's two ends. */
  start: Buffer | undefined;
  end: Buffer | undefined;
  /** What its log holds and its SSTables do not. */
  memtableBytes: number;
  /** Newest first. Of one that is shared since a split, `bytes` and `entries` are estimates of this tablet's part. */
  sstables: { name: string; bytes: number; entries: number }[];
}

/** The newest value of `column` equals `equals`. With `undefined`, the column has no value. */
export interface Check {
  column: Bytes;
  equals: Bytes | undefined;
}

export interface GetOptions extends ReadOptions {
  /** Counters to which the read adds its cost. */
  stats?: ReadStats;
}

export interface ReadOptions {
  /** Each is a `family` or a `family:qualifier`. By default, all. */
  columns?: readonly Bytes[];
  /** How many versions of each column to show, newest first: 1 by default, and `Infinity` for all. */
  versions?: number;
  /** Only cells with this timestamp or a later one. */
  since?: number;
  /** Only cells with a timestamp before this. */
  until?: number;
  /** Only rows whose key, read as UTF-8, matches. */
  rowPattern?: RegExp;
  /** Of the versions that the other options select, only those whose value, read as UTF-8, matches. */
  valuePattern?: RegExp;
}

/** The rows that meet all of the bounds given. */
export interface RowRange {
  prefix?: Bytes;
  /** The lowest row, also when scanning in reverse. */
  start?: Bytes;
  /** The row above the highest. */
  end?: Bytes;
}

export interface ScanOptions extends RowRange, ReadOptions {
  reverse?: boolean;
  /** The most rows to give. */
  limit?: number;
}

/** Rows in the order of their keys, as they were when the iteration began. Leaving a loop early ends it. */
export interface Scan extends AsyncIterable<Row>, Iterable<Row> {
  batches(size?: number): AsyncIterable<Row[]>;
  toArray(): Promise<Row[]>;
  readonly stats: ReadStats;
}

export interface Cell {
  family: string;
  qualifier: Buffer;
  /** Microseconds since 1970. */
  timestamp: number;
  value: Buffer;
}

/** The cells of one row that a read selected. Every Buffer that it gives is the caller's own. */
export interface Row {
  readonly key: Buffer;
  /** The key, read as UTF-8. */
  readonly keyText: string;
  /** By family and qualifier, and then newest first. */
  readonly cells: Cell[];
  /** The newest value of `family:qualifier`. */
  value(column: Bytes): Buffer | undefined;
  /** The newest value of `family:qualifier`, read as UTF-8. */
  text(column: Bytes): string | undefined;
  /** The newest value of each column under its `family:qualifier`, all read as UTF-8. */
  toObject(): Record<string, string>;
}

/** Values under their `family:qualifier`, or a list of cells, in which qualifiers may be any bytes. */
export type Cells = Readonly<Record<string, Bytes>> | readonly CellInput[];

export interface CellInput {
  family: string;
  qualifier: Bytes;
  value: Bytes;
  timestamp?: number;
}

export interface DeleteOptions {
  /** Each is a `family` or a `family:qualifier`. By default, the whole row. */
  columns?: readonly Bytes[];
  /** Only the versions with this timestamp. */
  timestamp?: number;
}

/** A change to one row, made all at once: first the delete, then the put. */
export interface Mutation {
  row: Bytes;
  delete?: true | DeleteOptions;
  put?: Cells;
  /** Of the cells put, in microseconds since 1970. By default the time, and later than any assigned before. */
  timestamp?: number;
}
