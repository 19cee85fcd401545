// A table as the input of a job. The coordinator takes a snapshot and cuts it into splits of plain data, from which
// workers read without the master or the logs. So a task that runs again sees the same rows, whatever was written since.
import { MIB } from '../base/units.js';
import type { ContentReader, FileLayout } from '../dfs/api.js';
import { BlockCache } from '../lsm/block-cache.js';
import { ReadStats } from '../lsm/sstable.js';
import type { SSTableInfo } from '../lsm/storage.js';
import { type KeyRange, LsmTree } from '../lsm/tree.js';
import type { ReadOptions } from './api.js';
import { mayOverlap, type TableRecord } from './catalog.js';
import { CellFilter } from './cell-filter.js';
import { cutRows, totalBytes } from './compaction.js';
import { Scanner } from './scan.js';
import { inputOf, sstableOptions } from './sstable-files.js';
import type { TabletSet } from './tablet-set.js';

export interface TableSplit {
  table: TableRecord;
  /** Of encoded rows, within one tablet. */
  range: KeyRange;
  sstables: { info: SSTableInfo; layout: FileLayout }[];
  /** The memtable's entries in the range. */
  memtable: Uint8Array;
  /** The time at which the families' maximum ages are judged. */
  nowMs: number;
  /** About how much is stored. */
  bytes: number;
}

/** The splits can be read until `release` is called. `splitBytesFor` is told the size of the whole table. */
export function planTableSplits(
  set: TabletSet,
  splitBytesFor: (tableBytes: number) => number,
): { splits: TableSplit[]; release(): void } {
  const snapshots = set.snapshots({});
  const { table } = set;
  const nowMs = set.host.clock();
  const splitBytes = splitBytesFor(snapshots.reduce((sum, { tree, range }) => sum + totalBytes(tree, range), 0));
  const splits = snapshots.flatMap(({ tree, range: whole, record, files }) => {
    const starts = [record.start, ...cutRows(tree, whole, splitBytes)];
    return starts.map((start, i) => {
      const range = { start, end: starts[i + 1] ?? whole.end };
      const sstables = record.sstables
        .filter((info) => mayOverlap(info, { start, end: starts[i + 1] ?? record.end }))
        .map((info) => ({ info, layout: files.reader(info.file).layout() }));
      const memtable = tree.memtableBatch(range);
      return { table, range, sstables, memtable, nowMs, bytes: totalBytes(tree, range) + memtable.length };
    });
  });
  const release = (): void => {
    for (const snapshot of snapshots) snapshot.release();
  };
  return { splits, release };
}

export function scanSplit(
  { table, range, sstables, memtable, nowMs }: TableSplit,
  options: ReadOptions,
  openLayout: (layout: FileLayout) => ContentReader,
): Scanner {
  const filter = new CellFilter(table, options, () => nowMs);
  const readers = new Map(sstables.map(({ info, layout }) => [info.file, openLayout(layout)]));
  const tree = new LsmTree(
    { open: (file) => inputOf(readers.get(file)!, table.name) },
    sstables.map(({ info }) => info),
    { ...sstableOptions(table), cache: new BlockCache(4 * MIB) },
  );
  tree.apply(memtable);
  const release = (): void => {
    for (const reader of readers.values()) reader.close();
  };
  return new Scanner([{ tree, range, release }], {}, filter, {}, new ReadStats());
}
