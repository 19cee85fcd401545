// Decides when a table's tablets are compacted. The process that fills a memtable flushes it, beside its own further
// writes and mostly while they wait for their syncs. A write never fails because upkeep did: its log still holds it.
import { errorCode, errorMessage } from '../base/errors.js';
import { KIB } from '../base/units.js';
import { flush, mergeIfDue } from './compaction.js';
import { splitIfDue } from './split.js';
import type { Tablet } from './tablet.js';
import type { TabletSet } from './tablet-set.js';

/** Every command that reads a tablet replays its log, so a process leaves little more than this behind. */
const PARTING_LOG_BYTES = 32 * KIB;
/** All of a table's memtables together may hold this many times what one may. */
const MEMTABLES_PER_TABLE = 4;
/** A log is restarted whatever that costs once it holds this many memtables. */
const MEMTABLES_PER_LOG = 4;
const RETRY_MS = 10_000;

export class Upkeep {
  private running: Promise<void> | undefined;
  private retryAtMs = 0;

  constructor(private readonly set: TabletSet) {}

  /** Starts what is due, and makes the writer wait only if upkeep has fallen well behind. */
  async afterWrite(): Promise<void> {
    if (this.fullest(2)) await this.running;
    const tablet = !this.running && this.set.host.clock() >= this.retryAtMs && this.fullest(1);
    if (!tablet) return;
    this.running = this.attempt(() => this.compact(tablet)).finally(() => {
      this.running = undefined;
    });
    if (hasLongLog(this.set, tablet)) await this.running; // So that the log restarts empty.
  }

  async idle(): Promise<void> {
    await this.running;
  }

  async finish(): Promise<void> {
    await this.running;
    for (const tablet of this.set.tablets) {
      if (tablet.isWritten && tablet.logBytes > PARTING_LOG_BYTES) await this.attempt(() => this.compact(tablet));
    }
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

  private async compact(tablet: Tablet): Promise<void> {
    await flushLog(this.set, tablet);
    await splitIfDue(this.set, tablet);
    await mergeIfDue(this.set, tablet);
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
