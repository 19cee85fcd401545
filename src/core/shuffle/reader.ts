// The reading side of a shuffle: one partition's records, from the runs of every task that wrote it.
import { KIB } from '../base/units.js';
import { ChainCursor, type RecordCursor } from './cursor.js';
import { ExternalSorter } from './external-sorter.js';
import { mergeSegments, type SpillSpace } from './merge.js';
import { Records } from './records.js';
import { RunCursor } from './run.js';
import { BlockReader, type Run, type Segment, segmentOf } from './spill-file.js';
import { allocate } from './wide-bytes.js';

/**
 * Where a shuffle's records are put in key order. Either way a key's values keep the order they were written in.
 * - `map`: writers sort and readers merge. Best when keys repeat, or when few partitions would leave cores idle.
 * - `reduce`: writers only scatter, and readers sort a bucket at a time. Best with buckets of about a megabyte, which
 *   stay in cache. A partition is then in order as a whole only if its buckets are ranges of keys.
 * - `none`: records are only partitioned.
 */
export type SortSide = 'map' | 'reduce' | 'none';

const READ_BYTES = 256 * KIB;

/** `runs` are in the order they were written, and cut down to the same stretch of buckets. */
export function readRuns(runs: readonly Run[], sort: SortSide, region: Buffer, space: SpillSpace): RecordCursor {
  if (sort === 'reduce') return new ChainCursor(sortBuckets(runs, region, space));
  if (sort === 'none')
    return new RunCursor(new BlockReader(space.reader, [...bucketsOf(runs)].flat(), allocate(READ_BYTES)));
  const buckets = [...bucketsOf(runs)];
  if (buckets.length === 1) return mergeSegments(buckets[0]!, region, space);
  return new ChainCursor(mergeBuckets(buckets, region, space));
}

export function bytesIn(runs: readonly Run[]): number {
  return runs.reduce((sum, { offsets }) => sum + offsets.at(-1)! - offsets[0]!, 0);
}

/** The part of a run that belongs to one of `partitions`. */
export function partitionOf({ path, salt, offsets }: Run, partition: number, partitions: number): Run {
  const width = (offsets.length - 1) / partitions;
  return { path, salt, offsets: offsets.slice(partition * width, (partition + 1) * width + 1) };
}

function* bucketsOf(runs: readonly Run[]): Generator<Segment[]> {
  const buckets = runs.reduce((most, run) => Math.max(most, run.offsets.length - 1), 0);
  for (let bucket = 0; bucket < buckets; bucket++) {
    const segments = runs.map((run) => segmentOf(run, bucket)).filter(({ start, end }) => end > start);
    if (segments.length > 0) yield segments;
  }
}

function* mergeBuckets(buckets: Segment[][], region: Buffer, space: SpillSpace): Generator<RecordCursor> {
  for (const segments of buckets) yield mergeSegments(segments, region, space);
}

function* sortBuckets(runs: readonly Run[], region: Buffer, space: SpillSpace): Generator<RecordCursor> {
  const sorter = new ExternalSorter(region, 'sort', space);
  const buffer = allocate(READ_BYTES);
  const batch = new Records();
  for (const segments of bucketsOf(runs)) {
    const unsorted = new RunCursor(new BlockReader(space.reader, segments, buffer));
    while (unsorted.fill(batch)) sorter.add(batch);
    yield sorter.sorted();
  }
}
