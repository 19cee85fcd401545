// Steps that need nothing but the elements before them. A function may return a promise, which is then awaited.
import { runScript, type Script } from '../../jobs/scripts/run-script.js';
import type { Shipment } from '../closures/shipment.js';
import { BadValueError, checkPair } from '../codec/bad-value.js';
import type { StepContext } from '../graph/step.js';
import { linesOf } from './read.js';
import { textOf } from './text.js';
import { BATCH_ELEMENTS, type Batches, restore } from './user-code.js';

type Fn = (element: unknown) => unknown;

export function map(input: Batches, shipment: Shipment, context: StepContext): Batches {
  return mapBatches(input, restore<Fn>(shipment, context));
}

export function mapValues(input: Batches, shipment: Shipment, context: StepContext): Batches {
  const fn = restore<Fn>(shipment, context);
  return mapBatches(input, (pair) => {
    checkPair(pair);
    const value = fn(pair[1]);
    return value instanceof Promise ? value.then((settled) => [pair[0], settled]) : [pair[0], value];
  });
}

async function* mapBatches(input: Batches, fn: Fn): Batches {
  for await (const batch of input) {
    const mapped = new Array<unknown>(batch.length);
    for (let i = 0; i < batch.length; i++) {
      const result = fn(batch[i]);
      mapped[i] = result instanceof Promise ? await result : result;
    }
    yield mapped;
  }
}

export async function* filter(input: Batches, shipment: Shipment, context: StepContext): Batches {
  const fn = restore<Fn>(shipment, context);
  for await (const batch of input) {
    const kept: unknown[] = [];
    for (let i = 0; i < batch.length; i++) {
      const result = fn(batch[i]);
      if (result && (result === true || !(result as PromiseLike<unknown>).then || (await result))) kept.push(batch[i]);
    }
    if (kept.length > 0) yield kept;
  }
}

export async function* flatMap(input: Batches, shipment: Shipment, context: StepContext): Batches {
  const fn = restore<Fn>(shipment, context);
  for await (const batch of input) {
    let flat: unknown[] = [];
    for (let i = 0; i < batch.length; i++) {
      let result = fn(batch[i]);
      if (result instanceof Promise) result = await result;
      if (Array.isArray(result)) for (let j = 0; j < result.length; j++) flat.push(result[j]);
      else if (isAsyncIterable(result)) yield* spread(result, flat);
      else if (result !== null && result !== undefined) {
        // Not through `spread`, since awaiting it for each element would cost more than most functions do.
        for (const member of iterableOf(result)) if (flat.push(member) >= BATCH_ELEMENTS) yield flat.splice(0);
      }
      if (flat.length < BATCH_ELEMENTS) continue;
      yield flat;
      flat = [];
    }
    if (flat.length > 0) yield flat;
  }
}

export async function* mapPartitions(input: Batches, shipment: Shipment, context: StepContext): Batches {
  async function* elements(): AsyncGenerator<unknown> {
    for await (const batch of input) yield* batch;
  }
  const fn = restore<(elements: AsyncIterable<unknown>, partition: number) => unknown>(shipment, context);
  const batch: unknown[] = [];
  yield* spread(await fn(elements(), context.index), batch);
  yield batch;
}

export async function* pipe(input: Batches, script: Script, { task }: StepContext): Batches {
  for await (const { bytes, end } of runScript(task, script, textOf(input))) yield linesOf(bytes.subarray(0, end));
}

/** Adds the members of what a function returned to `batch`, and empties that whenever it is full. */
export async function* spread(members: unknown, batch: unknown[]): Batches {
  if (isAsyncIterable(members)) {
    for await (const member of members) if (batch.push(member) >= BATCH_ELEMENTS) yield batch.splice(0);
  } else {
    for (const member of iterableOf(members)) if (batch.push(member) >= BATCH_ELEMENTS) yield batch.splice(0);
  }
}

export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return (value as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator] !== undefined;
}

export function isIterator(value: unknown): boolean {
  return typeof value === 'object' && value !== null && typeof (value as Iterator<unknown>).next === 'function';
}

/** A string is refused, since its characters are seldom what was meant. */
export function iterableOf(value: unknown): Iterable<unknown> {
  if (typeof value === 'object' && value !== null && Symbol.iterator in value) return value as Iterable<unknown>;
  throw new BadValueError(value, 'the function must return an array or another iterable');
}
