// The writing side of a shuffle: buffers records in a fixed region, and spills a run whenever that is full.
import { viewOf } from '../base/bytes.js';
import { KIB, MIB } from '../base/units.js';
import type { RecordCursor } from './cursor.js';
import { GroupBuffer } from './group-buffer.js';
import type { Partitioner } from './partitioner.js';
import type { RecordBuffer } from './record-buffer.js';
import type { RecordSink, Records } from './records.js';
import { frameRecord, MAX_FRAMING_BYTES, RunWriter } from './run.js';
import { ScatterBuffer } from './scatter-buffer.js';
import { SortBuffer } from './sort-buffer.js';
import type { Run, SpillFile } from './spill-file.js';
import { allocate } from './wide-bytes.js';

/**
 * What a writer does to each bucket's records.
 * - `scatter` leaves them in the order they came.
 * - `sort` orders them by key.
 * - `group` does too, but stores repeated keys once, and falls back to `sort` if they hardly repeat.
 */
export type Buffering = 'scatter' | 'sort' | 'group';

/** Turns the sorted records of a bucket into fewer with the same keys, as they are spilled. Not for `scatter`. */
export type Combine = (sorted: RecordCursor) => RecordCursor;

/** Grouping is given up once this many keys were seen and nine records in ten brought a new one. */
const GROUP_TRIAL_KEYS = 30_000;
const GROUP_MAX_NEW_SHARE = 0.9;

/** Scattering gains nothing from more memory than makes segments of this size, and loses the cache. */
const SCATTER_BYTES_PER_BUCKET = 32 * KIB;
const SCATTER_MIN_BYTES = 4 * MIB;

export class ShuffleWriter implements RecordSink {
  records = 0;
  protected readonly runs: Run[] = [];
  protected buffer: RecordBuffer;

  constructor(
    protected readonly region: Buffer,
    private readonly partitioner: Partitioner,
    buffering: Buffering,
    private readonly file: () => SpillFile,
    private readonly combine?: Combine,
  ) {
    const scatterBytes = Math.max(SCATTER_MIN_BYTES, partitioner.buckets * SCATTER_BYTES_PER_BUCKET);
    if (buffering === 'scatter') this.buffer = new ScatterBuffer(region.subarray(0, scatterBytes), partitioner);
    else this.buffer = new (buffering === 'group' ? GroupBuffer : SortBuffer)(region, partitioner);
  }

  add(records: Records, first = 0): void {
    this.records += records.count - first;
    for (let next = first; next < records.count; ) {
      const from = next;
      next = this.buffer.add(records, from);
      if (next > from) continue;
      if (this.buffer.isEmpty) this.spillAlone(records, next++);
      else this.spill();
    }
    if (this.buffer instanceof GroupBuffer && hardlyRepeats(this.buffer.groups, this.buffer.records)) {
      this.spill();
      this.buffer = new SortBuffer(this.region, this.partitioner);
    }
  }

  /** Spills what is left, and returns the runs in the order they were written. */
  finish(): Run[] {
    if (!this.buffer.isEmpty) this.spill();
    return this.runs.splice(0);
  }

  private spill(): void {
    this.runs.push(spillRun(this.buffer, this.file(), this.partitioner.buckets, this.combine));
  }

  /** A record larger than the whole buffer is a run by itself. */
  private spillAlone({ view, bounds, repeats }: Records, record: number): void {
    const [start, keyEnd, end] = [bounds[3 * record]!, bounds[3 * record + 1]!, bounds[3 * record + 2]!];
    const framed = allocate(end - start + MAX_FRAMING_BYTES);
    const run = new RunWriter(this.file(), this.partitioner.buckets);
    for (let bucket = this.partitioner.bucketOf(view, start, keyEnd); bucket > 0; bucket--) run.endBucket();
    run.writeFramed(framed, 0, frameRecord(view, start, keyEnd, end, repeats[record]!, viewOf(framed), 0));
    run.endBucket();
    this.runs.push(run.finish());
  }
}

export function hardlyRepeats(groups: number, records: number): boolean {
  return groups > Math.max(GROUP_TRIAL_KEYS, GROUP_MAX_NEW_SHARE * records);
}

export function spillRun(buffer: RecordBuffer, file: SpillFile, buckets: number, combine?: Combine): Run {
  const run = new RunWriter(file, buckets);
  buffer.spill(run, combine);
  return run.finish();
}
