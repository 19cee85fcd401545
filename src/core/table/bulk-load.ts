// Loads SSTables that were written outside a table's logs, by any process, and makes them all visible with one master
// record. They go on top of what the table holds, so a cell of the load replaces one with the same timestamp.
import { SengiError } from '../base/errors.js';
import type { StagedFile, Staging, StagingTicket, Transaction } from '../dfs/api.js';
import type { SSTableInfo } from '../lsm/storage.js';
import { mayOverlap, readTable, readTablets, sstablePath, type TableRecord, writeTablet } from './catalog.js';
import { flush, mergeIfDue, splitIfDue } from './compaction.js';
import type { OpenTable } from './table.js';

/** Plain data that lets a worker write SSTables for a load. */
export interface LoadTicket {
  table: TableRecord;
  staging: StagingTicket;
  /** For cells that have none of their own. It is later than any that the table had assigned when the load began. */
  timestamp: number;
}

/** Plain data that a worker hands back. */
export interface LoadedSSTable {
  info: SSTableInfo;
  staged: StagedFile;
}

export class BulkLoad {
  static async start(table: OpenTable): Promise<BulkLoad> {
    const { set } = table;
    await table.idle();
    const assigned = set.refresh(() => set.tablets).map((tablet) => tablet.lastTimestamp + 1);
    const timestamp = Math.max(Math.floor(set.host.clock() * 1000), ...assigned);
    const staging = await set.host.store.stage();
    return new BulkLoad(table, staging, { table: set.table, staging: staging.ticket(), timestamp });
  }

  private constructor(
    private readonly table: OpenTable,
    private readonly staging: Staging,
    readonly ticket: LoadTicket,
  ) {}

  /** They may overlap. Where two hold the same version of a cell, the later one wins. */
  async attach(sstables: readonly LoadedSSTable[]): Promise<void> {
    const { set, upkeep } = this.table;
    if (sstables.length === 0) return;
    await set.withLocks(
      () => set.tablets,
      async (locked) => {
        for (const [tablet, writer] of locked) {
          if (tablet.memtableBytes === 0) continue;
          await flush(set, tablet);
          await writer.restart(tablet.base());
        }
        await set.commit((master) => this.commit(master, sstables));
      },
    );
    await upkeep.attempt(async () => {
      for (const tablet of set.tablets) await splitIfDue(set, tablet);
      for (const tablet of set.tablets) await mergeIfDue(set, tablet);
    });
  }

  /** Drops whatever was written and not attached. */
  release(): void {
    this.staging.release();
  }

  private commit(master: Transaction, sstables: readonly LoadedSSTable[]): void {
    const { table, timestamp } = this.ticket;
    const current = readTable(master, table.name);
    const isGone = table.families.some(({ name }) => !current.families.some((family) => family.name === name));
    if (current.id !== table.id || isGone) {
      throw new SengiError(
        'TABLE_CHANGED',
        `table "${table.name}" or one of its families was dropped during the load`,
        {
          remedy: 'Nothing was loaded. Run it again.',
        },
      );
    }
    const runs = runsOf(sstables.map(({ info }) => info));
    const firstPaths = new Map<string, string>();
    for (const tablet of readTablets(master, table.name)) {
      const added = sstables.filter(({ info }) => mayOverlap(info, tablet));
      for (const { info, staged } of added) {
        const path = sstablePath(table.name, tablet.log, info.file);
        const first = firstPaths.get(info.file);
        if (first) master.copy(first, path);
        else master.addFile(path, staged);
        firstPaths.set(info.file, first ?? path);
      }
      writeTablet(master, table.name, {
        ...tablet,
        sstables: [...added.map(({ info }) => ({ ...info, run: runs.get(info)! })).reverse(), ...tablet.sstables],
        lastTimestamp: Math.max(tablet.lastTimestamp, timestamp),
      });
    }
  }
}

/** Names each stretch of SSTables whose keys rise from one to the next. */
function runsOf(sstables: readonly SSTableInfo[]): Map<SSTableInfo, string> {
  const runs = new Map<SSTableInfo, string>();
  for (const [i, sstable] of sstables.entries()) {
    const previous = sstables[i - 1];
    const follows = previous && Buffer.compare(previous.lastKey, sstable.firstKey) < 0;
    runs.set(sstable, follows ? runs.get(previous)! : sstable.file);
  }
  return runs;
}
