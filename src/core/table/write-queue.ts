// Writes that arrive while others are being synced go out together, as one record and one sync for each tablet. They
// take effect in the order in which they were made, and one that is refused does not harm the rest.
import type { Bytes } from './api.js';
import { Draft } from './draft.js';
import { RECORD_HEADER_BYTES, type Tablet } from './tablet.js';
import { type LockedTablets, outlastLeases, type TabletSet } from './tablet-set.js';
import type { Upkeep } from './upkeep.js';

interface Write {
  rows: { length: number; at(index: number): { row: Bytes } | undefined };
  run(draft: Draft): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A group ends once it has this many rows. */
const GROUP_ROWS = 10_000;

export class WriteQueue {
  private readonly waiting: Write[] = [];
  private draining: Promise<void> | undefined;

  constructor(
    private readonly set: TabletSet,
    private readonly upkeep: Upkeep,
  ) {}

  /** `run` may touch only `rows`. The promise resolves once what it did is durable. */
  submit<T>(rows: Write['rows'], run: (draft: Draft) => T): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.waiting.push({ rows, run, resolve, reject });
      this.draining ??= this.drain();
    });
  }

  async idle(): Promise<void> {
    while (this.draining) await this.draining;
  }

  private async drain(): Promise<void> {
    await undefined; // Lets the caller add the other writes that it makes in this turn.
    while (this.waiting.length > 0) {
      let count = 0;
      for (let rows = 0; rows < GROUP_ROWS && count < this.waiting.length; ) rows += this.waiting[count++]!.rows.length;
      await this.commit(this.waiting.splice(0, count));
      await this.upkeep.afterWrite();
    }
    this.draining = undefined;
  }

  private async commit(writes: readonly Write[]): Promise<void> {
    const refused = new Set<Write>();
    const guarded = <T>(write: Write, step: () => T): T | undefined => {
      try {
        return refused.has(write) ? undefined : step();
      } catch (error) {
        refused.add(write);
        write.reject(error);
        return undefined;
      }
    };
    const select = (): Tablet[] => {
      const touched = new Set<Tablet>();
      for (const write of writes) guarded(write, () => this.addTablets(write, touched));
      return this.set.tablets.filter((tablet) => touched.has(tablet));
    };
    try {
      const results = await this.set.withLocks(select, (locked) =>
        appendDraft(this.set, locked, (draft) => writes.map((write) => guarded(write, () => draft.attempt(write.run)))),
      );
      for (const [i, write] of writes.entries()) write.resolve(results[i]);
    } catch (error) {
      for (const write of writes) write.reject(error);
    }
  }

  private addTablets({ rows }: Write, touched: Set<Tablet>): void {
    const { set } = this;
    for (let i = 0; i < rows.length && touched.size < set.tablets.length; i++) {
      touched.add(set.tabletOf(set.row.set(rows.at(i)!.row).start));
    }
  }
}

/** Appends what `write` drafts to the logs of the locked tablets. */
export async function appendDraft<T>(set: TabletSet, locked: LockedTablets, write: (draft: Draft) => T): Promise<T> {
  const draft = new Draft(set);
  const result = write(draft);
  const appends = [...draft.tablets].map(([tablet, each]) => {
    each.undo();
    if (each.batch.size === RECORD_HEADER_BYTES) return undefined;
    return locked.get(tablet)!.append(tablet.seal(each.batch.bytes(), each.lastTimestamp));
  });
  const visibleAtMs = performance.now(); // An append writes before it first waits.
  for (const outcome of await Promise.allSettled(appends)) if (outcome.status === 'rejected') throw outcome.reason;
  outlastLeases(visibleAtMs);
  return result;
}
