// A total order across parts. One stage samples keys, a second turns the samples into bounds, and writers scatter by
// those. Samples are taken at fixed distances, so the parts depend on the data alone.
import { KIB, MIB } from '../base/units.js';
import { type Stage, taskCount } from '../engine/plan.js';
import type { Task } from '../engine/task.js';
import { RangePartitioner } from '../shuffle/range-partitioner.js';
import { RecordBuilder, type RecordSink, type Records } from '../shuffle/records.js';

/** A bucket of this size is sorted within the processor's cache. */
const BUCKET_BYTES = MIB;
const MAX_BUCKETS = 8192;

const JOB_SAMPLES = 32_768;
const MIN_TASK_SAMPLES = 64;

/** Keys that agree on more than this fall in one bucket, which is slower but just as right. */
const SAMPLE_KEY_BYTES = KIB;

/** What a sampling task returns: keys end to end, which together stand for `bytes` of records. */
export interface KeySample {
  keys: Uint8Array;
  ends: Int32Array;
  bytes: number;
}

/** Takes the key of a record every so many bytes, and doubles that distance whenever it holds too many. */
export class KeySampler implements RecordSink {
  private readonly capacity: number;
  private keys: string[] = [];
  private stepBytes = 1;
  private seenBytes = 0;
  private nextSampleAt = 0;

  /** `tasks` is how many tasks sample for the same bounds. */
  constructor(tasks: number) {
    this.capacity = 2 * Math.max(MIN_TASK_SAMPLES, Math.floor(JOB_SAMPLES / tasks / 2));
  }

  add({ bytes, bounds, count }: Records): void {
    for (let i = 0; i < 3 * count; i += 3) {
      // One more than its length, so that empty records count too.
      this.seenBytes += bounds[i + 2]! - bounds[i]! + 1;
      if (this.seenBytes <= this.nextSampleAt) continue;
      this.keep(bytes.toString('latin1', bounds[i], Math.min(bounds[i + 1]!, bounds[i]! + SAMPLE_KEY_BYTES)));
    }
  }

  /** A sink that samples the records on their way to `next`. */
  before(next: RecordSink): RecordSink {
    return {
      add: (records) => {
        this.add(records);
        next.add(records);
      },
    };
  }

  /** `bytes` is for a sampler that was shown only some of the records. */
  finish(bytes = this.seenBytes): KeySample {
    let end = 0;
    const ends = Int32Array.from(this.keys, (key) => (end += key.length));
    return { keys: Buffer.from(this.keys.join(''), 'latin1'), ends, bytes };
  }

  private keep(key: string): void {
    // Until the sample first fills, every record is taken.
    if (this.stepBytes === 1) this.nextSampleAt = this.seenBytes - 1;
    for (; this.nextSampleAt < this.seenBytes; this.nextSampleAt += this.stepBytes) {
      if (this.keys.push(key) < this.capacity) continue;
      this.keys = this.keys.filter((_, i) => i % 2 === 0);
      this.stepBytes = Math.ceil((2 * this.nextSampleAt) / this.capacity) + 1;
    }
  }
}

/** The stage that turns the `KeySample`s returned by the stages `from` into bounds for so many partitions. */
export function boundsStage(id: string, from: readonly string[], partitions: number): Stage {
  const code = { module: 'total-order', export: 'chooseBounds', args: partitions };
  return { id, code, tasks: 1, inputs: [{ kind: 'results', from }], sorters: 1, resumeKey: String(partitions) };
}

/** For a task whose input number `input` is the results of a `boundsStage`. Its shuffle should sort on `reduce`. */
export function rangePartitionerOf(task: Task, input: number): RangePartitioner {
  return new RangePartitioner(task.results(input)[0] as Uint8Array[]);
}

/** How many parts sorted output gets unless the user says: enough to share out, but none needlessly small. */
export function defaultSortedParts(bytes: number): number {
  return Math.max(1, Math.min(Math.ceil(bytes / (8 * MIB)), Math.max(16, Math.ceil(bytes / (128 * MIB)))));
}

export function chooseBounds(task: Task, partitions: number): Uint8Array[] {
  const samples = (task.results() as KeySample[]).filter(({ ends }) => ends.length > 0);
  const sorter = task.sorter();
  const builder = new RecordBuilder(sorter);
  for (const { keys, ends, bytes } of samples) {
    for (let i = 0; i < ends.length; i++) {
      builder.appendBytes(keys.subarray(ends[i - 1] ?? 0, ends[i]));
      builder.endKey();
      builder.reserve(8);
      builder.position = builder.bytes.writeDoubleLE(bytes / ends.length, builder.position);
      builder.endRecord();
    }
  }
  builder.flush();

  const totalBytes = samples.reduce((sum, sample) => sum + sample.bytes, 0);
  const buckets = partitions * Math.max(1, Math.round(Math.min(MAX_BUCKETS, totalBytes / BUCKET_BYTES) / partitions));
  const bounds: Uint8Array[] = [];
  let passedBytes = 0;
  for (const cursor = sorter.sorted(); cursor.next(); ) {
    passedBytes += cursor.view.getFloat64(cursor.valueStart, true);
    while (bounds.length < buckets - 1 && passedBytes > (totalBytes * (bounds.length + 1)) / buckets) {
      bounds.push(new Uint8Array(cursor.bytes.subarray(cursor.keyStart, cursor.keyEnd)));
    }
  }
  while (bounds.length < buckets - 1) bounds.push(bounds.at(-1) ?? new Uint8Array());
  return isolateHotKeys(bounds, buckets / partitions);
}

/**
 * A bound that repeats is a hot key. Its last repeat is moved just past it, which leaves the key a bucket of its own
 * that needs no sort. Where partitions meet it stays, since keys that begin alike may have to share one.
 */
function isolateHotKeys(bounds: Uint8Array[], bucketsPerPartition: number): Uint8Array[] {
  const isRepeat = (i: number): boolean => i > 0 && i < bounds.length && !Buffer.compare(bounds[i - 1]!, bounds[i]!);
  return bounds.map((bound, i) =>
    isRepeat(i) && !isRepeat(i + 1) && (i + 1) % bucketsPerPartition !== 0 ? Uint8Array.of(...bound, 0) : bound,
  );
}

/** The middle task where keys are known only once computed: reads input 0 as it was set aside, and scatters it. */
export function scatterByRange(task: Task): void {
  const builder = new RecordBuilder(task.shuffle(rangePartitionerOf(task, 1)));
  for (const cursor = task.read(0); cursor.next(); ) {
    builder.appendRecord(cursor.view, cursor.keyStart, cursor.keyEnd, cursor.valueStart, cursor.valueEnd);
  }
  builder.flush();
}

/**
 * The stages that put the records of `sources` in total order. Their tasks write one unsorted partition and return a
 * `KeySample`. Read all the stages after the first by partition.
 */
export function totalOrderStages(sources: readonly Stage[], partitions: number): Stage[] {
  const ids = sources.map(({ id }) => id);
  const bounds = boundsStage(`${ids[0]}-bounds`, ids, partitions);
  const scatter = (source: Stage): Stage => ({
    id: `${source.id}-scatter`,
    code: { module: 'total-order', export: 'scatterByRange' },
    tasks: taskCount(source),
    inputs: [
      { kind: 'aligned', from: [source.id] },
      { kind: 'results', from: [bounds.id] },
    ],
    shuffle: { ...source.shuffle, partitions, sort: 'reduce' },
    policy: { backups: true },
    resumeKey: '',
  });
  return [bounds, ...sources.map(scatter)];
}
