import type { HeavyKey } from '../engine/task.js';
import type { RecordCursor } from '../shuffle/cursor.js';

const KEPT_KEYS = 10;
const LABEL_CHARS = 100;

/** Counts sorted records and their keys, and keeps the keys with the most records. */
export class KeyTally {
  records = 0;
  keys = 0;
  private keyRecords = 0;
  /** Set once the current key has more records than `threshold`. */
  private label: string | undefined;
  private threshold = 1;
  private readonly heaviest: HeavyKey[] = [];

  /** `labelOf` spells the current record's key for people. It is seldom called. */
  constructor(private readonly labelOf: (cursor: RecordCursor) => string) {}

  /** Counts the current record `count` times. */
  add(cursor: RecordCursor, count: number): void {
    if (!cursor.sameKey) {
      if (this.label !== undefined) this.keepKey();
      this.keys++;
      this.keyRecords = 0;
    }
    this.records += count;
    this.keyRecords += count;
    if (this.keyRecords > this.threshold) this.label ??= this.labelOf(cursor).slice(0, LABEL_CHARS);
  }

  /** The heaviest first. A key with a single record is never among them. */
  finish(): HeavyKey[] {
    if (this.label !== undefined) this.keepKey();
    return this.heaviest;
  }

  private keepKey(): void {
    this.heaviest.push({ key: this.label!, records: this.keyRecords });
    this.heaviest.sort((a, b) => b.records - a.records).splice(KEPT_KEYS);
    this.threshold = this.heaviest[KEPT_KEYS - 1]?.records ?? 1;
    this.label = undefined;
  }
}
