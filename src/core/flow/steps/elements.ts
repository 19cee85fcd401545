// Steps that store or return elements as they come. They are kept in blocks: values one after another, as a record.
import { viewOf } from '../../base/bytes.js';
import { SengiError } from '../../base/errors.js';
import { formatSize, KIB, MIB } from '../../base/units.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import { RecordBuilder, type RecordSink } from '../../shuffle/records.js';
import { allocate, SLACK_BYTES } from '../../shuffle/wide-bytes.js';
import type { Shipment } from '../closures/shipment.js';
import { ValueReader, writeValue } from '../codec/values.js';
import type { StepContext } from '../graph/step.js';
import { type Batches, lastStep, restore } from './user-code.js';

/** Half of what the shuffle reads at a time, so that a block fits its buffers. */
const BLOCK_BYTES = 28 * KIB;
const MAX_COLLECTED_BYTES = 512 * MIB;

const reader = new ValueReader();

export async function writeBlocks(input: Batches | unknown[][], sink: RecordSink): Promise<void> {
  const out = new RecordBuilder(sink);
  for await (const batch of input) {
    for (let i = 0; i < batch.length; i++) {
      if (out.position === out.start) out.endKey();
      writeValue(out, batch[i]);
      if (out.position - out.start >= BLOCK_BYTES) out.endRecord();
    }
  }
  if (out.position > out.start) out.endRecord();
  out.flush();
}

/** A sink that gives `take` a copy of each block, with slack after it. */
export function copyingBlocks(take: (block: Buffer) => void): RecordSink {
  return {
    add({ bytes, bounds, count }) {
      for (let i = 0; i < 3 * count; i += 3) take(copyOf(bytes, bounds[i]!, bounds[i + 2]!));
    },
  };
}

export function copyOf(bytes: Buffer, start: number, end: number): Buffer {
  const block = allocate(end - start).fill(0, end - start);
  bytes.copy(block, 0, start, end);
  return block;
}

/** For elements that go to or come from the coordinator. */
export async function blocksOf(input: Batches | unknown[][]): Promise<Buffer[]> {
  const blocks: Buffer[] = [];
  let bytes = 0;
  const take = (block: Buffer): void => {
    blocks.push(block);
    bytes += block.length;
    if (bytes <= MAX_COLLECTED_BYTES) return;
    throw new SengiError('TOO_LARGE', `a partition has more than ${formatSize(MAX_COLLECTED_BYTES)} to collect`, {
      remedy: 'Save the dataset instead, or take only the first of it.',
    });
  };
  await writeBlocks(input, copyingBlocks(take));
  return blocks;
}

/** The elements of a copied block. */
export function elementsOf(block: Uint8Array): unknown[] {
  const bytes = Buffer.from(block.buffer, block.byteOffset, block.length);
  return decodeBlock({ bytes, view: viewOf(bytes), valueStart: 0, valueEnd: bytes.length - SLACK_BYTES });
}

export function decodeBlock(block: Pick<RecordCursor, 'bytes' | 'view' | 'valueStart' | 'valueEnd'>): unknown[] {
  const elements = [reader.readAt(block, block.valueStart)];
  while (reader.position < block.valueEnd) elements.push(reader.read());
  return elements;
}

export const writeElements = lastStep((input, _: unknown, context) => writeBlocks(input, context.shuffle()));

export function* readElements(_: unknown, __: unknown, context: StepContext): Generator<unknown[]> {
  for (const cursor = context.read(); cursor.next(); ) yield decodeBlock(cursor);
}

export function* readGiven(_: unknown, __: unknown, { task }: StepContext): Generator<unknown[]> {
  for (const block of task.split as Uint8Array[]) yield elementsOf(block);
}

export const collect = lastStep(blocksOf);

export const count = lastStep(async (input) => {
  let total = 0;
  for await (const batch of input) total += batch.length;
  return total;
});

export async function* limit(input: Batches, wanted: number): Batches {
  let left = wanted;
  if (left === 0) return;
  for await (const batch of input) {
    yield batch.slice(0, left);
    left -= batch.length;
    if (left <= 0) return;
  }
}

/** One element, or none if there were none. */
export async function* fold(input: Batches, shipment: Shipment, context: StepContext): Batches {
  const fn = restore<(a: unknown, b: unknown) => unknown>(shipment, context);
  const total: unknown[] = [];
  for await (const batch of input)
    for (const element of batch) total[0] = total.length ? fn(total[0], element) : element;
  yield total;
}
