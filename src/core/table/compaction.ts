// The changes to how a tablet is stored, none of which changes what a read shows. Each writes its files first and then
// commits one master record, on the condition that what it started from still stands. So a crash or a rival process
// costs only the work.
import type { Staging, Transaction } from '../dfs/api.js';
import { pickMerge } from '../lsm/compaction.js';
import type { Cursor } from '../lsm/cursor.js';
import { compareKeys, type Key } from '../lsm/keys.js';
import type { LogWriter } from '../lsm/mirrored-log.js';
import { boundsOf, type KeyRange, type LsmTree } from '../lsm/tree.js';
import { findTablet, sstablePath, type TabletRecord, type TabletSSTable, writeTablet } from './catalog.js';
import { CellFilter } from './cell-filter.js';
import { StagedOutput } from './sstable-files.js';
import type { Tablet } from './tablet.js';
import type { TabletSet } from './tablet-set.js';

/** A minor compaction. The caller holds the lock while it calls, but need not while it waits. */
export async function flush(set: TabletSet, tablet: Tablet): Promise<void> {
  if (tablet.memtableBytes === 0) return;
  const { lastSequence: sequence, lastTimestamp } = tablet;
  const { tree, release } = set.open(tablet).snapshot();
  // If a rival has flushed part of this memtable meanwhile, having those entries twice does no harm.
  await rewrite(set, tablet, tree, 0, undefined, (record, written) => {
    if (record.flushedSequence >= sequence) return undefined;
    return {
      ...record,
      sstables: [...written, ...record.sstables],
      flushedSequence: sequence,
      lastTimestamp: Math.max(lastTimestamp, record.lastTimestamp),
    };
  }).finally(release);
}

/** Runs `work` with every tablet locked, and nothing in any log. */
export function withFlushedTablets<T>(set: TabletSet, work: () => Promise<T>): Promise<T> {
  return set.withLocks(
    () => set.tablets,
    async (locked) => {
      for (const [tablet, writer] of locked) {
        if (tablet.memtableBytes === 0) continue;
        await flush(set, tablet);
        await writer.restart(tablet.base());
      }
      return work();
    },
  );
}

/** A merging compaction, if enough SSTables have gathered. */
export async function mergeIfDue(set: TabletSet, tablet: Tablet): Promise<void> {
  const sizes = set.open(tablet).tree().bytesWithin(tablet.range);
  const runs: { bytes: number; end: number }[] = [];
  for (const [i, { run }] of tablet.record.sstables.entries()) {
    const earlier = run === tablet.record.sstables[i - 1]?.run ? runs.pop()!.bytes : 0;
    runs.push({ bytes: earlier + sizes[i]!, end: i + 1 });
  }
  const [newest = 0, ...older] = runs.map(({ bytes }) => bytes);
  const last = pickMerge(newest, older);
  if (last > 0) await merge(set, tablet, runs[last]!.end, undefined);
}

/** Leaves one SSTable, without tombstones, versions past their policy or the rows in `dropped`. */
export async function mergeAll(set: TabletSet, tablet: Tablet, dropped?: KeyRange): Promise<void> {
  while (set.open(tablet).record.sstables.length > 0 && set.tablets.includes(tablet)) {
    if (await merge(set, tablet, tablet.record.sstables.length, dropped)) return;
  }
}

/** Like `mergeAll`, but for the log too. The caller holds the tablet's lock. */
export async function purge(set: TabletSet, tablet: Tablet, writer: LogWriter, dropped?: KeyRange): Promise<void> {
  await flush(set, tablet);
  await mergeAll(set, tablet, dropped);
  await writer.restart(tablet.base());
}

/** Resolves to false if a rival has merged any of the same SSTables first. */
function merge(set: TabletSet, tablet: Tablet, count: number, dropped: KeyRange | undefined): Promise<boolean> {
  const { record, tree, release } = tablet.snapshot();
  const inputs = record.sstables.slice(0, count);
  return rewrite(set, tablet, tree.successor(record.sstables), count, dropped, (current, written, master) => {
    const at = current.sstables.findIndex(({ file }) => file === inputs[0]!.file);
    if (at < 0 || inputs.some(({ file }, i) => current.sstables[at + i]?.file !== file)) return undefined;
    for (const { file } of inputs) master.remove(sstablePath(set.name, record.log, file));
    return { ...current, sstables: current.sstables.toSpliced(at, count, ...written) };
  }).finally(release);
}

/** Writes the tree's memtable and `merged` newest SSTables as one, and commits the record that `place` makes of it. */
function rewrite(
  set: TabletSet,
  tablet: Tablet,
  tree: LsmTree,
  merged: number,
  dropped: KeyRange | undefined,
  place: (record: TabletRecord, written: TabletSSTable[], master: Transaction) => TabletRecord | undefined,
): Promise<boolean> {
  const { table } = set;
  const { range, record } = tablet;
  const keep = keepFilter(set, dropped);
  return withStaging(set, async (staging) => {
    let output: StagedOutput | undefined;
    const create = (): StagedOutput => {
      output = new StagedOutput((options) => staging.createWriter(options), table);
      return output;
    };
    const [info] = await tree.compact({ merged, range, keep, create });
    const written = output ? [{ ...info!, run: info!.file }] : [];
    return set.commit((master) => {
      const current = findTablet(master, set.name, record.log);
      const changed = current && place(current, written, master);
      if (!changed) return false;
      for (const { file } of written) master.addFile(sstablePath(set.name, record.log, file), output!.staged!);
      writeTablet(master, set.name, changed);
      return true;
    });
  });
}

function keepFilter(set: TabletSet, dropped: KeyRange | undefined): ((cursor: Cursor) => boolean) | undefined {
  const { families, droppedFamilies } = set.table;
  const keepsAll = families.every(({ maxVersions, maxAgeMs }) => !maxVersions && !maxAgeMs);
  if (keepsAll && droppedFamilies.length === 0 && !dropped) return undefined;
  const filter = new CellFilter(set.table, { versions: Infinity }, set.host.clock);
  const [start, end] = boundsOf(dropped ?? {});
  return ({ block, keyStart, keyEnd, valueEnd }) => {
    const isBefore = ({ view, size }: Key): boolean => compareKeys(block.view, keyStart, keyEnd, view, 0, size) < 0;
    if (dropped && !(start && isBefore(start)) && (!end || isBefore(end))) return false;
    return valueEnd < keyEnd || filter.accepts(block, keyStart, keyEnd, valueEnd);
  };
}

export async function withStaging<T>(set: TabletSet, work: (staging: Staging) => Promise<T>): Promise<T> {
  const staging = await set.host.store.stage();
  return work(staging).finally(() => staging.release());
}
