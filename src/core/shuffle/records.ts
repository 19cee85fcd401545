// Records enter the shuffle in batches, so that it makes no string, object or promise for any one of them.
import { viewOf } from '../base/bytes.js';
import { SengiError } from '../base/errors.js';
import { formatSize, KIB, MIB } from '../base/units.js';
import { allocate, copyBytes, SLACK_BYTES } from './wide-bytes.js';

export const MAX_RECORD_BYTES = 256 * MIB;

/** Small enough that a batch and what is derived from it stay in the processor's cache. */
export const BATCH_RECORDS = 1024;
const BATCH_BYTES = 64 * KIB;

/**
 * Record `i` starts at `bounds[3i]`; its key ends, and its value starts, at `bounds[3i + 1]`; and it ends at
 * `bounds[3i + 2]`. Records lie in order, and `bytes` has SLACK_BYTES after the last.
 */
export class Records {
  bytes: Buffer = allocate(0);
  view: DataView = viewOf(this.bytes);
  readonly bounds = new Int32Array(3 * BATCH_RECORDS);
  /** How many identical records follow each. Only a tally reads any but 0, and scattering keeps them. */
  readonly repeats = new Int32Array(BATCH_RECORDS);
  /** Whether it comes from a `CountCache`, and so has repeats, one value, and keys that are seldom frequent. */
  isCounted = false;
  count = 0;

  use(bytes: Buffer): void {
    if (bytes === this.bytes) return;
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  countWithRepeats(): number {
    let total = this.count;
    for (let i = 0; i < this.count; i++) total += this.repeats[i]!;
    return total;
  }

  /** The end of a stretch of records from `from`, and up to `most`, that fits in `room` with `overhead` bytes each. */
  fitting(from: number, most: number, overhead: number, room: number): number {
    const { bounds } = this;
    let to = most;
    while (to > from && bounds[3 * to - 1]! - bounds[3 * from]! + (to - from) * overhead > room) to = (from + to) >> 1;
    return to;
  }
}

export interface RecordSink {
  /** Copies what it needs, so the caller may reuse the batch. */
  add(records: Records): void;
}

/**
 * Builds records piece by piece and hands them on in batches: write the key, `endKey`, write the value, `endRecord`.
 * To write by hand, `reserve` first, then use `bytes` or `view` at `position` and move it on. `flush` when done.
 */
export class RecordBuilder {
  bytes: Buffer = allocate(2 * BATCH_BYTES);
  view: DataView = viewOf(this.bytes);
  position = 0;
  /** Where the unfinished record starts. */
  start = 0;
  private readonly batch = new Records();

  constructor(private readonly sink: RecordSink) {}

  /** Makes room for `length` more bytes. `bytes` and `view` may be replaced; positions keep their meaning. */
  reserve(length: number): void {
    if (this.position + length + SLACK_BYTES > this.bytes.length) this.grow(length);
  }

  /** `from` must end in slack, as every buffer of the shuffle does. */
  append(from: DataView, start: number, end: number): void {
    this.reserve(end - start);
    copyBytes(from, start, end - start, this.view, this.position);
    this.position += end - start;
  }

  appendRecord(from: DataView, keyStart: number, keyEnd: number, valueStart: number, valueEnd: number): void {
    this.append(from, keyStart, keyEnd);
    this.endKey();
    this.append(from, valueStart, valueEnd);
    this.endRecord();
  }

  appendBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.position);
    this.position += bytes.length;
  }

  endKey(): void {
    this.batch.bounds[3 * this.batch.count + 1] = this.position;
  }

  endRecord(): void {
    const batch = this.batch;
    batch.bounds[3 * batch.count] = this.start;
    batch.bounds[3 * batch.count + 2] = this.position;
    this.start = this.position;
    if (++batch.count === BATCH_RECORDS || this.position >= BATCH_BYTES) this.flush();
  }

  /** For a builder all of whose records end this way. */
  endRepeated(repeats: number): void {
    this.batch.repeats[this.batch.count] = repeats;
    this.endRecord();
  }

  flush(): void {
    this.batch.use(this.bytes);
    if (this.batch.count > 0) this.sink.add(this.batch);
    this.batch.count = this.position = this.start = 0;
  }

  private grow(length: number): void {
    // A line of the greatest length may be stored beside a key made from it.
    if (this.position - this.start + length > 3 * MAX_RECORD_BYTES) {
      throw new SengiError('RECORD_TOO_LARGE', `a record is larger than the limit of ${formatSize(MAX_RECORD_BYTES)}`, {
        remedy: 'Emit it as several smaller records.',
      });
    }
    const bytes = allocate(Math.max(this.position + length, 2 * this.position));
    this.bytes.copy(bytes, 0, 0, this.position);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }
}
