// The two halves of a job made by `defineJob`.
import { decodeText } from '../../formats/text/lossless.js';
import type { InputFile } from '../../io/inputs.js';
import { readLines } from '../../io/read-input.js';
import type { NeedsFiles } from '../../io/shipped.js';
import { wholeFile } from '../../io/splits.js';
import { PrefixPartitioner } from '../../shuffle/partitioner.js';
import type { Shipment } from '../closures/shipment.js';
import { checkPair } from '../codec/bad-value.js';
import type { AnyJob, JobContext } from '../define.js';
import type { StepContext } from '../graph/step.js';
import { type Emitters, toBatch, toPartitions, toShuffle } from './emitters.js';
import { combining, GroupReader } from './group-reader.js';
import { isAsyncIterable, isIterator, iterableOf, spread } from './narrow.js';
import { PairWriter } from './pair-writer.js';
import { currentFile } from './read.js';
import { addToCounter, BATCH_BYTES, BATCH_ELEMENTS, type Batches, lastStep, restore } from './user-code.js';

export interface MapReduceArgs extends NeedsFiles {
  job: Shipment;
  params: object;
  sideFiles: Record<string, InputFile[]>;
  reducers: number;
}

export const mapToShuffle = lastStep(async (input, args: MapReduceArgs, step) => {
  const job = restore<AnyJob>(args.job, step);
  const combine = job.combine && combining((group) => job.combine!(group.key(), group, combiner), keyOffsetOf(job));
  const writer = new PairWriter(step.shuffle(combine));
  const emitters = job.partition
    ? toPartitions(writer, (key) => job.partition!(key, args.reducers), args.reducers)
    : toShuffle(writer);
  const context = await contextOf(job, args, step, emitters);
  const combiner: JobContext = { ...context, emit: refuseEmit, emitText: refuseEmit };
  for await (const batch of input) {
    for (let next = 0; next < batch.length; ) {
      const stop = mapBatch(job, batch, next, context);
      next = stop.next;
      const pairs = await stop.pairs;
      if (isAsyncIterable(pairs)) for await (const pair of pairs) emitPair(pair, context);
      else for (const pair of iterableOf(pairs ?? [])) emitPair(pair, context);
    }
  }
  writer.finish();
});

/** Maps records from number `from` on, up to and including the first whose `pairs` need waiting for. */
function mapBatch(job: AnyJob, batch: unknown[], from: number, context: JobContext): { next: number; pairs?: unknown } {
  for (let i = from; i < batch.length; i++) {
    const pairs = job.map(batch[i], context);
    if (pairs === undefined || pairs === null) continue;
    if (pairs instanceof Promise || isAsyncIterable(pairs)) return { next: i + 1, pairs };
    for (const pair of iterableOf(pairs)) emitPair(pair, context);
  }
  return { next: batch.length };
}

function emitPair(pair: unknown, context: JobContext): void {
  checkPair(pair);
  context.emit(pair[0], pair[1]);
}

export async function* mapOnly(input: Batches, args: MapReduceArgs, step: StepContext): Batches {
  const job = restore<AnyJob>(args.job, step);
  const output: unknown[] = [];
  const context = await contextOf(job, args, step, toBatch(output));
  for await (const batch of input) {
    for (const record of batch) {
      let elements = job.map(record, context);
      if (elements instanceof Promise) elements = await elements;
      if (isAsyncIterable(elements)) yield* spread(elements, output);
      else
        for (const element of iterableOf(elements ?? []))
          if (output.push(element) >= BATCH_ELEMENTS) yield output.splice(0);
    }
    yield output.splice(0);
  }
}

export async function* reduceGroups(_: unknown, args: MapReduceArgs, step: StepContext): Batches {
  const job = restore<AnyJob>(args.job, step);
  const output: unknown[] = [];
  const context = await contextOf(job, args, step, toBatch(output));
  const groups = new GroupReader(step.read(), step, keyOffsetOf(job));
  while (groups.hasRecord) {
    const rest = reduceBatch(job, groups, context, output);
    if (rest) yield* spread(await rest, output);
    if (!isFull(groups, output)) continue;
    groups.bytesRead = 0;
    yield output.splice(0);
  }
  yield output;
}

const isFull = (groups: GroupReader, output: unknown[]): boolean =>
  output.length >= BATCH_ELEMENTS || groups.bytesRead >= BATCH_BYTES;

/**
 * Reduces keys until the batch is full, or until one needs waiting for. Returns the elements that the last key has yet
 * to give, or a promise of them. V8 compiles this loop several times faster than it would in a generator.
 */
function reduceBatch(job: AnyJob, groups: GroupReader, context: JobContext, output: unknown[]): unknown {
  while (!isFull(groups, output) && groups.nextGroup()) {
    const key = groups.key();
    const result = job.reduce!(key, groups, context);
    if (result instanceof Promise) {
      return result.then((value) => (isIterator(value) ? value : value === undefined ? [] : [[key, value]]));
    }
    if (!isIterator(result)) {
      if (result !== undefined) output.push([key, result]);
      continue;
    }
    if (isAsyncIterable(result)) return result;
    const elements = iterableOf(result) as IterableIterator<unknown>;
    for (let next = elements.next(); !next.done; next = elements.next()) {
      if (output.push(next.value) >= BATCH_ELEMENTS) return elements;
    }
  }
  return undefined;
}

const keyOffsetOf = (job: AnyJob): number => (job.partition ? PrefixPartitioner.PREFIX_BYTES : 0);

function refuseEmit(): never {
  throw new TypeError('`combine` must return its one value, not emit it');
}

/** Side files are read once for each worker. */
const parsedSideFiles = new WeakMap<AnyJob, Record<string, unknown>>();

async function contextOf(
  job: AnyJob,
  args: MapReduceArgs,
  { task }: StepContext,
  emitters: Emitters,
): Promise<JobContext> {
  if (!parsedSideFiles.has(job)) {
    const parsed: Record<string, unknown> = {};
    for (const [name, files] of Object.entries(args.sideFiles)) {
      let text = '';
      for await (const { bytes, end } of readLines(files.map(wholeFile), task)) text += decodeText(bytes, 0, end);
      parsed[name] = await job.sideFiles![name]!(text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'));
    }
    parsedSideFiles.set(job, parsed);
  }
  return new Context(args.params, parsedSideFiles.get(job)!, emitters.emit, emitters.emitText);
}

class Context implements JobContext {
  readonly count = addToCounter;

  constructor(
    readonly params: object,
    readonly sideFiles: Record<string, unknown>,
    readonly emit: Emitters['emit'],
    readonly emitText: Emitters['emitText'],
  ) {}

  get file(): string {
    return currentFile;
  }
}
