// The changes to how a tablet is stored, none of which changes what a read shows. Each writes its files first and then
// commits one master record, on the condition that what it started from still stands. So a crash or a rival process
// costs only the work.
import { MIB } from '../base/units.js';
import type { Staging, Transaction } from '../dfs/api.js';
import { nodeDisk } from '../disk/node-disk.js';
import { pickMerge } from '../lsm/compaction.js';
import type { LogWriter } from '../lsm/mirrored-log.js';
import type { KeyRange } from '../lsm/tree.js';
import { findTablet, sstablePath, type TabletRecord, type TabletSSTable, writeTablet } from './catalog.js';
import { type Rewrite, runRewrite, type StagedSSTable } from './rewrite.js';
import type { TableHost, Tablet } from './tablet.js';
import type { TabletSet } from './tablet-set.js';

/** Less than this is rewritten sooner than a thread could start, and a small part of it sooner than one could be asked. */
const THREAD_BYTES = 8 * MIB;

/** A minor compaction. The caller holds the lock while it calls, but need not while it waits. */
export async function flush(set: TabletSet, tablet: Tablet): Promise<void> {
  const { memtableBytes: size, lastSequence: sequence, lastTimestamp } = tablet;
  tablet.deletions = 0;
  if (size === 0) return;
  const { host } = set;
  const memtable = suitsThread(host, size)
    ? host.compactors.share(tablet.batches(), size)
    : Buffer.concat(tablet.batches());
  const inputs = { memtable, sstables: [], isOldest: false, dropped: undefined };
  // If a rival has flushed part of this memtable meanwhile, having those entries twice does no harm.
  await rewrite(set, tablet, inputs, (record, written) => {
    if (record.flushedSequence >= sequence) return undefined;
    return {
      ...record,
      sstables: [...written, ...record.sstables],
      flushedSequence: sequence,
      lastTimestamp: Math.max(lastTimestamp, record.lastTimestamp),
    };
  });
}

/** Gets ready for the flush of a memtable that has reached this size. */
export function expectFlush({ host }: TabletSet, bytes: number): void {
  if (suitsThread(host, bytes)) host.compactors.warm();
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

/** A merging compaction, if enough SSTables have gathered, or a major one if most of their cells have been deleted. */
export async function mergeIfDue(set: TabletSet, tablet: Tablet): Promise<void> {
  const sizes = set.open(tablet).tree().bytesWithin(tablet.range);
  const total = (count: 'entries' | 'tombstones'): number =>
    tablet.record.sstables.reduce((sum, sstable, i) => sum + (sstable[count] * sizes[i]!) / sstable.bytes, 0);
  // A deleted cell is two entries.
  if (3 * total('tombstones') > total('entries')) return mergeAll(set, tablet);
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
  const { record, release } = tablet.snapshot();
  const inputs = record.sstables.slice(0, count);
  const isOldest = count === record.sstables.length;
  return rewrite(set, tablet, { sstables: inputs, isOldest, dropped }, (current, written, master) => {
    const at = current.sstables.findIndex(({ file }) => file === inputs[0]!.file);
    if (at < 0 || inputs.some(({ file }, i) => current.sstables[at + i]?.file !== file)) return undefined;
    for (const { file } of inputs) master.remove(sstablePath(set.name, record.log, file));
    return { ...current, sstables: current.sstables.toSpliced(at, count, ...written) };
  }).finally(release);
}

/** Writes `inputs` as one SSTable, and commits the record that `place` makes of it. */
function rewrite(
  set: TabletSet,
  tablet: Tablet,
  inputs: Omit<Rewrite, 'table' | 'range' | 'nowMs'>,
  place: (record: TabletRecord, written: TabletSSTable[], master: Transaction) => TabletRecord | undefined,
): Promise<boolean> {
  const { log } = tablet.record;
  const work = { ...inputs, table: set.table, range: tablet.range, nowMs: set.host.clock() };
  return withStaging(set, async (staging) => {
    const sstable = await run(set.host, work, tablet, staging);
    const written = sstable ? [{ ...sstable.info, run: sstable.info.file }] : [];
    return set.commit((master) => {
      const current = findTablet(master, set.name, log);
      const changed = current && place(current, written, master);
      if (!changed) return false;
      if (sstable) master.addFile(sstablePath(set.name, log, sstable.info.file), sstable.staged);
      writeTablet(master, set.name, changed);
      return true;
    });
  });
}

function run(
  host: TableHost,
  rewrite: Rewrite,
  { files }: Tablet,
  staging: Staging,
): Promise<StagedSSTable | undefined> {
  const size = rewrite.sstables.reduce((sum, { bytes }) => sum + bytes, rewrite.memtable?.length ?? 0);
  const runHere = (): Promise<StagedSSTable | undefined> =>
    runRewrite(rewrite, {
      open: (file) => files.reader(file),
      createWriter: (options) => staging.createWriter(options),
    });
  if (!suitsThread(host, size)) return runHere();
  const layouts = new Map(rewrite.sstables.map(({ file }) => [file, files.reader(file).layout()]));
  return host.compactors.run({ rewrite, layouts, ticket: staging.ticket() }, runHere);
}

/** No other thread can reach a disk that is simulated. */
function suitsThread({ store, compactors }: TableHost, bytes: number): boolean {
  return bytes >= THREAD_BYTES / (compactors.isWarm ? 32 : 1) && store.disk === nodeDisk;
}

export async function withStaging<T>(set: TabletSet, work: (staging: Staging) => Promise<T>): Promise<T> {
  const staging = await set.host.store.stage();
  return work(staging).finally(() => staging.release());
}
