// The tasks of a streaming job, as they run in a worker.
import { KIB, MIB } from '../../base/units.js';
import { ENGINE_GROUP } from '../../engine/counters.js';
import type { Task } from '../../engine/task.js';
import type { Codec } from '../../formats/compression.js';
import { LineBuffer, type Lines } from '../../formats/lines.js';
import { readLines } from '../../io/read-input.js';
import { type Piece, type Split, storedBytes } from '../../io/splits.js';
import type { Partitioner } from '../../shuffle/partitioner.js';
import type { RecordSink, Records } from '../../shuffle/records.js';
import { KeyTally } from '../heavy-keys.js';
import { withTaskEnvironment } from '../scripts/environment.js';
import { runScript, type Script } from '../scripts/run-script.js';
import { type KeySample, KeySampler, rangePartitionerOf } from '../total-order.js';
import { inputLines } from './input-lines.js';
import type { KeySpec } from './key-spec.js';
import { type LineKeys, lineKeysOf } from './line-keys.js';
import { linesOf } from './line-records.js';
import { bytesOf, counted, reportTally, writeOutput } from './task-steps.js';

/** A task reads a split or else its partition, and passes the lines through its scripts to its destination. */
export interface StepArgs {
  /** In order. A combiner is given the lines sorted. */
  scripts: Script[];
  keys: KeySpec;
  skipHeader: boolean | undefined;
  /**
   * - `parts`: the job's output.
   * - `hash`: the shuffle, hashed to so many partitions.
   * - `ranges`: the same, with each of those cut at the bounds that are the stage's input.
   * - `sampler`: set aside until bounds are known, with a sample of the keys as the result.
   */
  destination:
    | { kind: 'parts'; codec: Codec | undefined }
    | { kind: 'hash' | 'ranges'; partitions: number }
    | { kind: 'sampler' };
}

export interface SampleArgs {
  keys: KeySpec;
  jobBytes: number;
  /** The share of the bytes that the bounds are to be chosen for. */
  weight: number;
}

/** Sampling reads a window of lines here and there: one for each megabyte, within these limits for the whole job. */
const WINDOW_BYTES = 3 * KIB;
const MIN_WINDOWS = 256;
const MAX_WINDOWS = 8192;

export function map(task: Task, args: StepArgs): Promise<KeySample | undefined> {
  const split = task.split as Split;
  const lines = inputLines(split, task, args.skipHeader);
  const remedy = split.length > 1 ? 'To learn which of the files it was, run the job with --whole-files.' : undefined;
  const scripts = scriptsOf(task, args).map((script) => ({ ...script, remedy }));
  const isMapped = args.scripts[0]?.role === 'mapper';
  return pass(task, isMapped ? counted(task, lines, 'Map input records') : lines, scripts, args);
}

export async function reduce(task: Task, args: StepArgs): Promise<KeySample | undefined> {
  const keys = lineKeysOf(args.keys);
  const tally = new KeyTally(keys.label);
  const sorted = linesOf(keys.cursor(task.read()), tally);
  const [reducer, ...rest] = scriptsOf(task, args);
  let sample: KeySample | undefined;
  if (reducer) sample = await pass(task, runScript(task, reducer, sorted), rest, args);
  else await writeOutput(task, sorted, codecOf(args));
  reportTally(task, tally, reducer ? undefined : 'Output records');
  return sample;
}

function scriptsOf(task: Task, { scripts }: StepArgs): Script[] {
  return task.replay === 'input' ? [] : scripts.map((script) => withTaskEnvironment(script, task));
}

const codecOf = ({ destination }: StepArgs): Codec | undefined =>
  destination.kind === 'parts' ? destination.codec : undefined;

async function pass(
  task: Task,
  input: AsyncIterable<Lines>,
  scripts: Script[],
  args: StepArgs,
): Promise<KeySample | undefined> {
  const { destination } = args;
  const keys = lineKeysOf(args.keys);
  let lines = input;
  for (const script of scripts) {
    lines = runScript(task, script, script.role === 'combiner' ? await sortedLines(task, keys, lines) : bytesOf(lines));
  }
  if (destination.kind === 'parts' || task.replay) {
    await writeOutput(task, bytesOf(counted(task, lines, 'Output records')), codecOf(args));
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
    const hash = keys.hashPartitioner(destination.partitions);
    const partitioner = destination.kind === 'hash' ? hash : nested(hash, rangePartitionerOf(task, 0));
    await parseInto(task.shuffle(partitioner), keys, lines);
  }
  return undefined;
}

function nested(outer: Partitioner, inner: Partitioner): Partitioner {
  if (outer.buckets === 1) return inner;
  return {
    buckets: outer.buckets * inner.buckets,
    bucketOf: (view, start, end) => outer.bucketOf(view, start, end) * inner.buckets + inner.bucketOf(view, start, end),
  };
}

async function sortedLines(task: Task, keys: LineKeys, lines: AsyncIterable<Lines>): Promise<Iterable<Buffer>> {
  const sorter = task.sorter('group');
  await parseInto(sorter, keys, lines);
  task.addToCounter(ENGINE_GROUP, 'Combine input records', sorter.records);
  return linesOf(keys.cursor(sorter.sorted()), new KeyTally(keys.label));
}

export async function sample(task: Task, { keys: spec, jobBytes, weight }: SampleArgs): Promise<KeySample> {
  const split = task.split as Split;
  const keys = lineKeysOf(spec);
  const windows = Math.min(MAX_WINDOWS, Math.max(MIN_WINDOWS, jobBytes / MIB));
  const sampler = new KeySampler(task.count);
  const pieces = [...windowsOf(split, Math.max(WINDOW_BYTES, Math.floor(jobBytes / windows)))];
  await parseInto(keys.sampling(sampler), keys, readLines(pieces, task, new LineBuffer('', 4 * WINDOW_BYTES)));
  return sampler.finish(weight * storedBytes(split));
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

async function parseInto(sink: RecordSink, keys: LineKeys, blocks: AsyncIterable<Lines>): Promise<void> {
  const parse = keys.parser(sink);
  for await (const lines of blocks) parse(lines);
}
