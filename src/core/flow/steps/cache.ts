// Cached partitions. Each is written to scratch, from where any worker can read it and where its loss is noticed, and
// the worker that wrote or last read it also holds it in memory while there is room. They are held encoded, so their
// size is exact and no function can change them.
import { ENGINE_GROUP } from '../../engine/counters.js';
import type { StepContext } from '../graph/step.js';
import { copyingBlocks, copyOf, decodeBlock, elementsOf, writeBlocks } from './elements.js';
import { lastStep } from './user-code.js';

interface Held {
  cache: number;
  blocks: Buffer[];
  bytes: number;
}

/** By cache and partition, the least lately used first. */
const held = new Map<string, Held>();
let heldBytes = 0;

/** Gathers a partition as it goes by, and gives up if it does not fit. */
class Holder {
  private partition: Held | undefined;

  constructor(
    cache: number,
    private readonly context: StepContext,
  ) {
    this.partition = { cache, blocks: [], bytes: 0 };
  }

  get isHolding(): boolean {
    return this.partition !== undefined;
  }

  /** Room is made at the cost of other caches only: a scan that evicted its own cache would never find anything. */
  add(block: Buffer): void {
    const { partition } = this;
    if (partition === undefined) return;
    partition.blocks.push(block);
    partition.bytes += block.length;
    const fits = (): boolean => heldBytes + partition.bytes <= this.context.task.memoryBytes / 2;
    for (const [name, other] of fits() ? [] : held) if (other.cache !== partition.cache && !fits()) release(name);
    if (!fits()) this.partition = undefined;
  }

  finish(): void {
    if (this.partition) hold(nameOf(this.partition.cache, this.context), this.partition);
  }
}

const nameOf = (cache: number, { index }: StepContext): string => `${cache}:${index}`;

function hold(name: string, partition: Held): void {
  release(name);
  held.set(name, partition);
  heldBytes += partition.bytes;
}

function release(name: string): void {
  heldBytes -= held.get(name)?.bytes ?? 0;
  held.delete(name);
}

export const cacheElements = lastStep(async (input, cache: number, context) => {
  const holder = new Holder(cache, context);
  const [stored, copies] = [context.shuffle(), copyingBlocks((block) => holder.add(block))];
  await writeBlocks(input, {
    add(records) {
      stored.add(records);
      if (holder.isHolding) copies.add(records);
    },
  });
  holder.finish();
});

export function* readCached(_: unknown, cache: number, context: StepContext): Generator<unknown[]> {
  const partition = held.get(nameOf(cache, context));
  context.task.addToCounter(ENGINE_GROUP, `Cached partitions read from ${partition ? 'memory' : 'disk'}`, 1);
  if (partition) {
    hold(nameOf(cache, context), partition);
    for (const block of partition.blocks) {
      context.task.progress(block.length);
      yield elementsOf(block);
    }
    return;
  }
  const holder = new Holder(cache, context);
  for (const cursor = context.read(); cursor.next(); ) {
    if (holder.isHolding) holder.add(copyOf(cursor.bytes, cursor.valueStart, cursor.valueEnd));
    yield decodeBlock(cursor);
  }
  holder.finish();
}
