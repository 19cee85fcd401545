// The tasks of a streaming job, as they run in a worker.
import { KIB, MIB } from '../../base/units.js';
import { ENGINE_GROUP } from '../../engine/counters.js';
import type { Task } from '../../engine/task.js';
import type { Codec } from '../../formats/compression.js';
import { dropBytes, LineBuffer, type Lines, NEWLINE } from '../../formats/lines.js';
import { readLines } from '../../io/read-input.js';
import { type Piece, type Split, storedBytes } from '../../io/splits.js';
import type { RecordSink, Records } from '../../shuffle/records.js';
import { KeyTally } from '../heavy-keys.js';
import { withTaskEnvironment } from '../scripts/environment.js';
import { runScript, type Script } from '../scripts/run-script.js';
import { type KeySample, KeySampler, rangePartitionerOf } from '../total-order.js';
import type { KeySpec } from './key-spec.js';
import { type LineKeys, lineKeysOf } from './line-keys.js';
import { linesOf } from './line-records.js';
import { bytesOf, counted, reportTally, writeOutput } from './task-steps.js';

export interface MapArgs {
  mapper: Script | undefined;
  combiner: Script | undefined;
  keys: KeySpec;
  skipHeader: boolean | undefined;
  /**
   * - `parts`: the job's output.
   * - `hash`, `ranges`: the shuffle, partitioned by hash or by the bounds that are the stage's input.
   * - `sampler`: set aside until bounds are known, with a sample of the keys as the result.
   */
  destination:
    | { kind: 'parts'; codec: Codec | undefined }
    | { kind: 'hash'; partitions: number }
    | { kind: 'ranges' | 'sampler' };
}

export interface ReduceArgs {
  reducer: Script | undefined;
  keys: KeySpec;
  codec: Codec | undefined;
}

export interface SampleArgs {
  keys: KeySpec;
  jobBytes: number;
}

/** Sampling reads a window of lines here and there: one for each megabyte, within these limits for the whole job. */
const WINDOW_BYTES = 3 * KIB;
const MIN_WINDOWS = 256;
const MAX_WINDOWS = 8192;

export async function map(task: Task, args: MapArgs): Promise<KeySample | undefined> {
  const { mapper, combiner, destination } = args;
  const split = task.split as Split;
  const keys = lineKeysOf(args.keys);
  let lines: AsyncIterable<Lines> = args.skipHeader ? withoutHeaders(split, task) : readLines(split, task);
  if (mapper && task.replay !== 'input') {
    lines = runScript(task, withTaskEnvironment(mapper, task), bytesOf(counted(task, lines, 'Map input records')));
  }
  if (combiner && task.replay !== 'input') {
    const sorter = task.sorter('group');
    await parseInto(sorter, keys, lines);
    task.addToCounter(ENGINE_GROUP, 'Combine input records', sorter.records);
    const sorted = linesOf(keys.cursor(sorter.sorted()), new KeyTally(keys.label));
    lines = runScript(task, withTaskEnvironment(combiner, task), sorted);
  }
  if (destination.kind === 'parts' || task.replay) {
    const codec = destination.kind === 'parts' ? destination.codec : undefined;
    await writeOutput(task, bytesOf(counted(task, lines, 'Output records')), codec);
  } else if (destination.kind === 'sampler') {
    const sampler = new KeySampler(task.count);
    const [sampling, shuffle] = [keys.sampling(sampler), task.shuffle()];
    const add = (records: Records): void => {
      sampling.add(records);
      shuffle.add(records);
    };
    await parseInto({ add }, keys, lines);
    return sampler.finish();
  } else {
    const partitioner =
      destination.kind === 'hash' ? keys.hashPartitioner(destination.partitions) : rangePartitionerOf(task, 0);
    await parseInto(task.shuffle(partitioner), keys, lines);
  }
  return undefined;
}

export async function reduce(task: Task, args: ReduceArgs): Promise<void> {
  const keys = lineKeysOf(args.keys);
  const tally = new KeyTally(keys.label);
  const sorted = linesOf(keys.cursor(task.read()), tally);
  const reducer = task.replay !== 'input' && args.reducer && withTaskEnvironment(args.reducer, task);
  const output = reducer ? bytesOf(counted(task, runScript(task, reducer, sorted), 'Output records')) : sorted;
  await writeOutput(task, output, args.codec);
  reportTally(task, tally, reducer ? undefined : 'Output records');
}

export async function sample(task: Task, { keys: spec, jobBytes }: SampleArgs): Promise<KeySample> {
  const split = task.split as Split;
  const keys = lineKeysOf(spec);
  const windows = Math.min(MAX_WINDOWS, Math.max(MIN_WINDOWS, jobBytes / MIB));
  const sampler = new KeySampler(task.count);
  const pieces = [...windowsOf(split, Math.max(WINDOW_BYTES, Math.floor(jobBytes / windows)))];
  await parseInto(keys.sampling(sampler), keys, readLines(pieces, task, new LineBuffer('', 4 * WINDOW_BYTES)));
  return sampler.finish(storedBytes(split));
}

/** A window at the start of the split and then every `stepBytes`, counted across its files. */
function* windowsOf(split: Split, stepBytes: number): Generator<Piece> {
  let skippedBytes = 0;
  for (const { file, start, end } of split) {
    let position = start + skippedBytes;
    for (; position < end; position += stepBytes)
      yield { file, start: position, end: Math.min(end, position + WINDOW_BYTES) };
    skippedBytes = position - end;
  }
}

async function* withoutHeaders(split: Split, task: Task): AsyncGenerator<Lines> {
  const buffer = new LineBuffer('');
  for (const piece of split) {
    let isAtHeader = piece.start === 0 && piece.file.source.kind !== 'table';
    for await (const lines of readLines([piece], task, buffer)) {
      yield isAtHeader ? dropBytes(lines, lines.bytes.indexOf(NEWLINE) + 1) : lines;
      isAtHeader = false;
    }
  }
}

async function parseInto(sink: RecordSink, keys: LineKeys, blocks: AsyncIterable<Lines>): Promise<void> {
  const parse = keys.parser(sink);
  for await (const lines of blocks) parse(lines);
}
