// Copies and snapshots of a table. Either is a table of its own, with empty logs and the same SSTables, whose chunks it
// shares: so no data moves, and it outlives its source. A snapshot is named TABLE@NAME, and nothing can change it.
import { SengiError } from '../base/errors.js';
import type { Staging, Transaction } from '../dfs/api.js';
import { snapshotNameForNow } from '../dfs/paths.js';
import { addTablet, readTable, readTablets, refuseTaken, removeTable, sstablePath, writeTable } from './catalog.js';
import { withFlushedTablets, withStaging } from './compaction.js';
import { snapshotName } from './schema.js';
import type { TabletSet } from './tablet-set.js';

export interface CopyTarget {
  name: string;
  /** Makes the copy a snapshot. */
  isFrozen?: boolean;
  /** A timestamp that those which the copy assigns must pass. */
  lastTimestamp?: number;
}

export function copyTable(source: TabletSet, target: CopyTarget): Promise<void> {
  refuseTaken(source.host.store, target.name);
  return whileStill(source, async (staging) => {
    const copy = await prepareCopy(source, staging);
    await source.commit((master) => copy(master, target));
  });
}

/** Puts a snapshot in the place of a table, which becomes a snapshot itself. Resolves to the name of that. */
export function replaceTable(table: TabletSet, snapshot: TabletSet): Promise<string> {
  return whileStill(table, async (staging) => {
    const previous = snapshotName(table.name, snapshotNameForNow('before-restore-'));
    const keep = await prepareCopy(table, staging);
    const restore = await prepareCopy(snapshot, staging);
    const lastTimestamp = Math.max(...table.tablets.map((tablet) => tablet.lastTimestamp));
    await table.commit((master) => {
      keep(master, { name: previous, isFrozen: true });
      removeTable(master, table.name);
      restore(master, { name: table.name, lastTimestamp });
    });
    return previous;
  });
}

/** Runs `work` while the table's SSTables hold all of it, and no tablet can split. */
function whileStill<T>(set: TabletSet, work: (staging: Staging) => Promise<T>): Promise<T> {
  return withStaging(set, (staging) =>
    set.table.frozenAtMs === undefined ? withFlushedTablets(set, () => work(staging)) : work(staging),
  );
}

/** Makes the copy's logs, and returns the step that commits it. */
async function prepareCopy({ host, table, tablets }: TabletSet, staging: Staging) {
  const logs = await Promise.all(tablets.map(() => staging.createLog(table.replication)));
  return (master: Transaction, { name, isFrozen, lastTimestamp = 0 }: CopyTarget): void => {
    refuseTaken(master, name);
    const { frozenAtMs: _, ...source } = readTable(master, table.name);
    if (source.id !== table.id) {
      throw new SengiError('TABLE_CHANGED', `"${table.name}" was dropped while it was being copied`, {
        remedy: 'Nothing was changed. Run it again.',
      });
    }
    writeTable(master, { ...source, name, id: logs[0]!, ...(isFrozen && { frozenAtMs: host.clock() }) });
    for (const [i, tablet] of readTablets(master, table.name).entries()) {
      const log = logs[i]!;
      const latest = Math.max(lastTimestamp, tablet.lastTimestamp);
      addTablet(master, name, { ...tablet, log, flushedSequence: 0, lastTimestamp: latest });
      for (const { file } of tablet.sstables) {
        master.copy(sstablePath(table.name, tablet.log, file), sstablePath(name, log, file));
      }
    }
  };
}
