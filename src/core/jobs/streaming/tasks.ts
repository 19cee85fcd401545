// The tasks of a streaming job, as they run in a worker.
import { KIB, MIB } from '../../base/units.js';
import { ENGINE_GROUP } from '../../engine/counters.js';
import type { Task } from '../../engine/task.js';
import { countLines, LineBuffer, type Lines } from '../../formats/lines.js';
import { readLines } from '../../io/read-input.js';
import { partName } from '../../io/sinks/sink.js';
import { type Piece, type Split, storedBytes } from '../../io/splits.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import type { RecordSink } from '../../shuffle/records.js';
import { KeyTally } from '../heavy-keys.js';
import { runScript, type Script } from '../scripts/run-script.js';
import { type KeySample, KeySampler, rangePartitionerOf } from '../total-order.js';
import { lineParser, linesOf } from './line-records.js';

export interface MapArgs {
  mapper: Script | undefined;
  combiner: Script | undefined;
  /**
   * - `parts`: the job's output.
   * - `hash`, `ranges`: the shuffle, partitioned by hash or by the bounds that are the stage's input.
   * - `sampler`: set aside until bounds are known, with a sample of the keys as the result.
   */
  destination: 'parts' | 'hash' | 'ranges' | 'sampler';
}

export interface ReduceArgs {
  reducer: Script | undefined;
}

/** Sampling reads a window of lines here and there: one for each megabyte, within these limits for the whole job. */
const WINDOW_BYTES = 3 * KIB;
const MIN_WINDOWS = 256;
const MAX_WINDOWS = 8192;

export async function map(task: Task, { mapper, combiner, destination }: MapArgs): Promise<KeySample | undefined> {
  let lines: AsyncIterable<Lines> = readLines(task.split as Split, task);
  if (mapper) lines = runScript(task, mapper, bytesOf(task, lines, 'Map input records'));
  if (destination === 'parts') {
    await task.writePart(partName(task.index), bytesOf(task, lines, 'Output records'));
    return undefined;
  }
  if (combiner) {
    const sorter = task.sorter('group');
    await parseInto(sorter, lines);
    task.addToCounter(ENGINE_GROUP, 'Combine input records', sorter.records);
    lines = runScript(task, combiner, linesOf(sorter.sorted(), new KeyTally(keyText)));
  }
  const shuffle = task.shuffle(destination === 'ranges' ? rangePartitionerOf(task, 0) : undefined);
  const sampler = destination === 'sampler' ? new KeySampler(task.count) : undefined;
  await parseInto(sampler ? sampler.before(shuffle) : shuffle, lines);
  return sampler?.finish();
}

export async function reduce(task: Task, { reducer }: ReduceArgs): Promise<void> {
  const tally = new KeyTally(keyText);
  const sorted = linesOf(task.read(), tally);
  const output = reducer ? bytesOf(task, runScript(task, reducer, sorted), 'Output records') : sorted;
  await task.writePart(partName(task.index), output);
  task.addToCounter(ENGINE_GROUP, 'Reduce input keys', tally.keys);
  task.addToCounter(ENGINE_GROUP, reducer ? 'Reduce input records' : 'Output records', tally.records);
  task.reportHeavyKeys(tally.finish());
}

export async function sample(task: Task, jobBytes: number): Promise<KeySample> {
  const split = task.split as Split;
  const windows = Math.min(MAX_WINDOWS, Math.max(MIN_WINDOWS, jobBytes / MIB));
  const sampler = new KeySampler(task.count);
  const pieces = [...windowsOf(split, Math.max(WINDOW_BYTES, Math.floor(jobBytes / windows)))];
  await parseInto(sampler, readLines(pieces, task, new LineBuffer('', 4 * WINDOW_BYTES)));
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

async function parseInto(sink: RecordSink, blocks: AsyncIterable<Lines>): Promise<void> {
  const parse = lineParser(sink);
  for await (const lines of blocks) parse(lines);
}

async function* bytesOf(task: Task, blocks: AsyncIterable<Lines>, counter: string): AsyncGenerator<Buffer> {
  task.addToCounter(ENGINE_GROUP, counter, 0);
  for await (const lines of blocks) {
    task.addToCounter(ENGINE_GROUP, counter, countLines(lines));
    yield lines.bytes.subarray(0, lines.end);
  }
}

function keyText({ bytes, keyStart, keyEnd }: RecordCursor): string {
  return bytes.toString('utf8', keyStart, Math.min(keyEnd, keyStart + KIB));
}
