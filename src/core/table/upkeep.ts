// Decides when a table's tablets are compacted. The process that fills a memtable flushes it and merges SSTables, both
// beside its own further writes. A write never fails because upkeep did: its log still holds it.
import { errorCode, errorMessage } from '../base/errors.js';
import { KIB } from '../base/units.js';
import { expectFlush, flush, mergeIfDue } from './compaction.js';
import { splitIfDue } from './split.js';
import type { Tablet } from './tablet.js';
import type { TabletSet } from './tablet-set.js';

/** Every command that reads a tablet replays its log, so a process leaves little more than this behind. */
const PARTING_LOG_BYTES = 32 * KIB;
/** All of a table's memtables together may hold this many times what one may. */
const MEMTABLES_PER_TABLE = 4;
/** A log is restarted whatever that costs once it holds this many memtables. */
const MEMTABLES_PER_LOG = 8;
/** How far flushes may run ahead of merging. */
const FLUSHES_PER_MERGE = 16;
/** Stepping over fewer tombstones than this takes a read about a millisecond. */
const MANY_DELETIONS = 10_000;
const RETRY_MS = 10_000;

export class Upkeep {
  private flushing: Promise<void> | undefined;
  private merging: Promise<void> | undefined;
  /** The tablet of each flush that merging has yet to look at. */
  private readonly flushed: Tablet[] = [];
  private retryAtMs = 0;

  constructor(private readonly set: TabletSet) {}

  /** Starts what is due, and makes the writer wait only if upkeep has fallen well behind. */
  async afterWrite(): Promise<void> {
    if (this.fullest(2)) await this.flushing;
    if (this.flushing || this.set.host.clock() < this.retryAtMs) return;
    const tablet = this.fullest(1) ?? this.set.tablets.find(isMostlyDeleted);
    expectFlush(this.set, this.fullest(0)?.memtableBytes ?? 0);
    if (!tablet) return;
    this.flushing = this.flush(tablet).finally(() => {
      this.flushing = undefined;
    });
    if (hasLongLog(this.set, tablet)) await this.flushing; // So that the log restarts empty.
  }

  async idle(): Promise<void> {
    await this.flushing;
    await this.merging;
  }

  async finish(): Promise<void> {
    await this.flushing;
    for (const tablet of this.set.tablets) {
      if (tablet.isWritten && tablet.logBytes > PARTING_LOG_BYTES) await this.flush(tablet);
    }
    await this.merging;
  }

  /** Reports a failure as a warning. */
  async attempt(work: () => Promise<void>): Promise<void> {
    const { host, name } = this.set;
    try {
      await work();
    } catch (error) {
      if (errorCode(error) === 'NO_SUCH_TABLE') return;
      this.retryAtMs = host.clock() + RETRY_MS;
      host.store.warn(`cannot compact table "${name}" for now, though its data is safe: ${errorMessage(error)}`);
    }
  }

  private flush(tablet: Tablet): Promise<void> {
    return this.attempt(async () => {
      await flushLog(this.set, tablet);
      await splitIfDue(this.set, tablet);
      this.flushed.push(tablet);
      this.merging ??= this.merge();
      if (this.flushed.length > FLUSHES_PER_MERGE) await this.merging;
    });
  }

  private async merge(): Promise<void> {
    const { set } = this;
    for (let tablet = this.flushed.shift(); tablet; tablet = this.flushed.shift()) {
      await this.attempt(async () => (set.tablets.includes(tablet) ? mergeIfDue(set, tablet) : undefined));
    }
    this.merging = undefined;
  }

  /** The tablet with the largest memtable, if it or all together are over `slack` times their limit. */
  private fullest(slack: number): Tablet | undefined {
    const { tablets, table } = this.set;
    const largest = tablets.reduce((a, b) => (b.memtableBytes > a.memtableBytes ? b : a));
    const total = tablets.reduce((sum, tablet) => sum + tablet.memtableBytes, 0);
    return Math.max(largest.memtableBytes, total / MEMTABLES_PER_TABLE) > slack * table.memtableBytes
      ? largest
      : undefined;
  }
}

/** Then a flush, and the merge that follows it, spare every later scan from stepping over the tombstones. */
function isMostlyDeleted({ deletions, record }: Tablet): boolean {
  return deletions > MANY_DELETIONS && 2 * deletions > record.sstables.reduce((sum, { entries }) => sum + entries, 0);
}

function hasLongLog({ table }: TabletSet, tablet: Tablet): boolean {
  return tablet.logBytes > MEMTABLES_PER_LOG * table.memtableBytes;
}

/** Flushes a tablet and then shortens its log, holding its lock only for a moment before and after. */
export async function flushLog(set: TabletSet, tablet: Tablet): Promise<void> {
  const select = (): Tablet[] => (set.tablets.includes(tablet) ? [tablet] : []);
  let flushed: Promise<unknown> = Promise.resolve();
  await set.withLocks(select, (locked) => {
    if (locked.size > 0) flushed = flush(set, tablet);
    flushed.catch(() => {}); // It is awaited once the lock is free.
  });
  await flushed;
  // A restart copies the records that came during the flush.
  if (tablet.memtableBytes > tablet.logBytes / 16 && !hasLongLog(set, tablet)) return;
  await set.withLocks(select, (locked) => locked.get(tablet)?.restart(tablet.base()));
}
