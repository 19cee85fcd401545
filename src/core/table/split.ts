// Cuts a tablet that has grown too large. It holds the tablet's lock throughout, and commits one master record.
import type { Transaction } from '../dfs/api.js';
import type { KeyRange, LsmTree } from '../lsm/tree.js';
import { addTablet, findTablet, mayOverlap, sstablePath, type TabletRecord, writeTablet } from './catalog.js';
import { flush, withStaging } from './compaction.js';
import type { Tablet } from './tablet.js';
import type { TabletSet } from './tablet-set.js';

/** No data moves: the new tablets share the SSTables until each has merged its own rows out of them. */
export async function splitIfDue(set: TabletSet, tablet: Tablet): Promise<void> {
  const { tabletBytes, replication } = set.table;
  if (totalBytes(set.open(tablet).tree(), tablet.range) <= tabletBytes) return;
  await set.withLocks(
    () => [tablet],
    async () => {
      await flush(set, tablet);
      const starts = cutRows(set.open(tablet).tree(), tablet.range, tabletBytes * 0.75);
      if (starts.length === 0) return;
      await withStaging(set, async (staging) => {
        const logs = await Promise.all(starts.map(() => staging.createLog(replication)));
        await set.commit((master) => commitSplit(master, set.name, tablet.record.log, starts, logs));
      });
    },
  );
}

function commitSplit(master: Transaction, table: string, log: string, starts: Buffer[], logs: string[]): void {
  const parent = findTablet(master, table, log);
  if (!parent) return;
  const narrowed = (record: TabletRecord): TabletRecord => ({
    ...record,
    sstables: parent.sstables.filter((sstable) => mayOverlap(sstable, record)),
  });
  for (const [i, start] of starts.entries()) {
    const child = narrowed({ ...parent, log: logs[i]!, start, end: starts[i + 1] ?? parent.end, flushedSequence: 0 });
    addTablet(master, table, child);
    for (const { file } of child.sstables)
      master.copy(sstablePath(table, log, file), sstablePath(table, child.log, file));
  }
  const first = narrowed({ ...parent, end: starts[0]! });
  for (const sstable of parent.sstables) {
    if (!first.sstables.includes(sstable)) master.remove(sstablePath(table, log, sstable.file));
  }
  writeTablet(master, table, first);
}

/** The rows at which a range of a tree's SSTables would be cut into parts of about `partBytes`. */
export function cutRows(tree: LsmTree, range: KeyRange, partBytes: number): Buffer[] {
  const parts = Math.ceil(totalBytes(tree, range) / partBytes);
  const rows: Buffer[] = [];
  for (const key of parts > 1 ? tree.cutPoints(range, parts) : []) {
    const row = Buffer.from(key.subarray(0, key.indexOf(0) + 1));
    const isInside = row.compare(rows.at(-1) ?? range.start!) > 0 && (!range.end || row.compare(range.end) < 0);
    if (isInside) rows.push(row);
  }
  return rows;
}

export function totalBytes(tree: LsmTree, range: KeyRange): number {
  return tree.bytesWithin(range).reduce((sum, bytes) => sum + bytes, 0);
}
