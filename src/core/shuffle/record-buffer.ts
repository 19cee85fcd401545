import type { Records } from './records.js';
import type { RunWriter } from './run.js';
import type { Combine } from './writer.js';

/** Holds records in a fixed region of memory until they are spilled as a run. */
export interface RecordBuffer {
  readonly isEmpty: boolean;
  /** Takes records from number `from` on while they fit, and returns the number of the first it did not take. */
  add(records: Records, from: number): number;
  /** Writes every bucket, in order, and leaves the buffer empty. */
  spill(run: RunWriter, combine?: Combine): void;
}
