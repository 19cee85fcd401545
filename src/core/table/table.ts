import { SengiError } from '../base/errors.js';
import { ReadStats } from '../lsm/sstable.js';
import type { KeyRange } from '../lsm/tree.js';
import { alterTable } from './alter.js';
import type {
  Bytes,
  Cells,
  Check,
  DeleteOptions,
  GetOptions,
  Mutation,
  RowRange,
  ScanOptions,
  Table,
  TableChanges,
  TableDescription,
} from './api.js';
import type { TableRecord } from './catalog.js';
import { CellFilter } from './cell-filter.js';
import { decodeField, splitColumn, toBuffer } from './cell-key.js';
import { mergeAll, purge } from './compaction.js';
import type { EncodedMutations } from './encoded-mutations.js';
import type { StoredRow } from './row.js';
import { ForwardRowReader } from './row-reader.js';
import { intersect, keyRangeOf, Scanner, TableScan } from './scan.js';
import { splitIfDue } from './split.js';
import type { Tablet } from './tablet.js';
import type { LockedTablets, TabletSet } from './tablet-set.js';
import { escaped } from './text/escapes.js';
import { flushLog, Upkeep } from './upkeep.js';
import { appendDraft, WriteQueue } from './write-queue.js';

/** One process's handle on a table. */
export class OpenTable implements Table {
  readonly name: string;
  readonly upkeep: Upkeep;
  private readonly writes: WriteQueue;
  private readonly unusedStats = new ReadStats();
  /** For a `get` without options, which should not have to build one. */
  private plain: { table: TableRecord; filter: CellFilter } | undefined;

  constructor(readonly set: TabletSet) {
    this.name = set.name;
    this.upkeep = new Upkeep(set);
    this.writes = new WriteQueue(set, this.upkeep);
  }

  async get(row: Bytes, options?: GetOptions): Promise<StoredRow | undefined> {
    return this.getSync(row, options);
  }

  getSync(row: Bytes, options?: GetOptions): StoredRow | undefined {
    const { set } = this;
    const key = set.row.set(row);
    const tree = set.freshTabletOf(key.start).tree();
    const filter = options ? new CellFilter(set.table, options, set.host.clock) : this.plainFilter();
    const column = options?.columns?.length ? filter.onlyColumn : undefined;
    if (column) key.narrow(column);
    return new ForwardRowReader(tree.lookUp(key.start, key.end, options?.stats ?? this.unusedStats), filter).next();
  }

  scan(options: ScanOptions = {}): TableScan {
    return new TableScan(this.set, options);
  }

  async count(options?: ScanOptions): Promise<number> {
    let count = 0;
    for await (const rows of this.scan(options).batches()) count += rows.length;
    return count;
  }

  put(row: Bytes, cells: Cells, options?: { timestamp?: number }): Promise<void> {
    return this.batch([{ row, put: cells, timestamp: options?.timestamp }]);
  }

  delete(row: Bytes, options: DeleteOptions = {}): Promise<number> {
    return this.writes.submit([{ row }], (draft) => draft.delete(row, options));
  }

  batch(mutations: readonly Mutation[]): Promise<void> {
    const own = [...mutations];
    return this.writes.submit(own, (draft) => {
      for (const mutation of own) draft.apply(mutation);
    });
  }

  batchEncoded(mutations: EncodedMutations): Promise<void> {
    return this.writes.submit(mutations, (draft) => draft.applyEncoded(mutations));
  }

  async deleteRows(rows: RowRange): Promise<number> {
    const { set } = this;
    const { start = Buffer.alloc(0), end } = keyRangeOf(rows);
    await this.writes.idle();
    let count = 0;
    for (let from: Uint8Array | undefined = start; from && (!end || Buffer.compare(from, end) < 0); ) {
      const range: KeyRange = { start: from, end };
      from = await set.withLocks(
        () => set.tabletsIn(range).slice(0, 1),
        async (locked) => {
          const [tablet] = locked.keys();
          count += await this.deleteFrom(tablet!, intersect(range, tablet!.range), locked);
          return tablet!.range.end;
        },
      );
      await this.upkeep.afterWrite();
    }
    return count;
  }

  async increment(row: Bytes, column: Bytes, by: number | bigint = 1): Promise<bigint> {
    if (typeof by !== 'bigint' && !Number.isSafeInteger(by)) {
      throw new SengiError('USAGE', `cannot increment by ${by}, which is not a whole number`);
    }
    const sum = await this.replace(row, column, (value) => {
      const text = value?.toString() ?? '0';
      if (/^\s*[+-]?\d{1,100}\s*$/.test(text)) return Buffer.from(String(BigInt(text) + BigInt(by)));
      const cell = `${escaped(toBuffer(column))} of row "${escaped(toBuffer(row))}"`;
      throw new SengiError('NOT_A_NUMBER', `${cell} holds "${text.slice(0, 40)}", which is not a whole number`, {
        remedy: 'Put a number there first, or delete the cell to count from 0.',
      });
    });
    return BigInt(sum.toString());
  }

  async append(row: Bytes, column: Bytes, suffix: Bytes): Promise<Buffer> {
    return this.replace(row, column, (value = Buffer.alloc(0)) => Buffer.concat([value, toBuffer(suffix)]));
  }

  checkAndPut(row: Bytes, { column, equals }: Check, cells: Cells): Promise<boolean> {
    return this.writes.submit([{ row }], (draft) => {
      splitColumn(column);
      const cell = draft.newest(row, column);
      const holds = cell && equals !== undefined ? cell.value.equals(toBuffer(equals)) : !cell && equals === undefined;
      if (holds) draft.apply({ row, put: cells }, cell?.timestamp);
      return holds;
    });
  }

  async describe(): Promise<TableDescription> {
    const rowAt = (bound: Uint8Array): Buffer | undefined => (bound.length > 0 ? decodeField(bound, 0) : undefined);
    const tablets = this.set
      .refresh(() => this.set.tablets)
      .map((tablet) => {
        const { record, range, memtableBytes } = tablet;
        const sizes = tablet.tree().bytesWithin(range);
        const sstables = record.sstables.map(({ file, bytes, entries }, i) => ({
          name: file,
          bytes: sizes[i]!,
          entries: Math.round((entries * sizes[i]!) / bytes),
        }));
        return { start: rowAt(record.start), end: rowAt(record.end), memtableBytes, sstables };
      });
    const { name, families, tabletBytes, replication } = this.set.table;
    return { name, families: structuredClone([...families]), tabletBytes, replication, tablets };
  }

  async alter(changes: TableChanges): Promise<void> {
    await this.writes.idle();
    await alterTable(this.set, changes);
  }

  async compact(): Promise<void> {
    const { set } = this;
    await this.idle();
    set.reload();
    for (let i = 0; i < set.tablets.length; i++) {
      const tablet = set.tablets[i]!;
      await flushLog(set, tablet);
      await splitIfDue(set, tablet);
      await mergeAll(set, tablet);
    }
  }

  /** Waits for the writes and compactions that have begun. */
  async idle(): Promise<void> {
    await this.writes.idle();
    await this.upkeep.idle();
  }

  async close(): Promise<void> {
    await this.writes.idle();
    await this.upkeep.finish();
    this.set.close();
  }

  /** Writes what `change` makes of a column's newest value as a newer one. */
  private replace(row: Bytes, column: Bytes, change: (value: Buffer | undefined) => Buffer): Promise<Buffer> {
    return this.writes.submit([{ row }], (draft) => {
      const parts = splitColumn(column);
      const cell = draft.newest(row, column);
      const value = change(cell?.value);
      draft.apply({ row, put: [{ ...parts, value }] }, cell?.timestamp);
      return value;
    });
  }

  /** Many rows are dropped by rewriting the tablet without them, which is faster than tombstones and frees the space. */
  private async deleteFrom(tablet: Tablet, range: KeyRange, locked: LockedTablets): Promise<number> {
    const { set } = this;
    const filter = new CellFilter(set.table, {}, set.host.clock);
    const scanner = new Scanner([set.open(tablet).snapshot()], range, filter, {}, this.unusedStats);
    let count = 0;
    while (scanner.next()) count++;
    if (await appendDraft(set, locked, (draft) => draft.attempt(() => draft.deleteRange(tablet, range)))) return count;
    await purge(set, tablet, locked.get(tablet)!, range);
    return count;
  }

  private plainFilter(): CellFilter {
    const { table, host } = this.set;
    if (this.plain?.table !== table) this.plain = { table, filter: new CellFilter(table, {}, host.clock) };
    return this.plain.filter;
  }
}
