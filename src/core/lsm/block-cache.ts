import { MIB } from '../base/units.js';
import type { Block } from './block.js';

const OFFERS_PER_ADMISSION = 7;

/** Where an SSTable keeps the blocks that it has read, by number. */
export type BlockSlots = (Block | undefined)[];

/**
 * Bounds the decompressed blocks that SSTables keep. They hold the blocks themselves, so a hit costs an array read and
 * no hashing; the cache only empties slots, by the clock algorithm.
 */
export class BlockCache {
  private readonly ring: { slots: BlockSlots; number: number }[] = [];
  private hand = 0;
  private bytes = 0;
  private offers = 0;

  constructor(private readonly capacityBytes = 256 * MIB) {}

  /** Once the cache is full, it takes only some: a block that is often read soon gets in, and the rest die young. */
  offer(slots: BlockSlots, number: number, block: Block): Block {
    const isFull = this.bytes + block.bytes.length > this.capacityBytes;
    return isFull && ++this.offers % OFFERS_PER_ADMISSION !== 0 ? block : this.admit(slots, number, block);
  }

  admit(slots: BlockSlots, number: number, block: Block): Block {
    this.bytes += block.bytes.length;
    while (this.bytes > this.capacityBytes && this.ring.length > 0) this.advance();
    this.ring.push({ slots, number });
    slots[number] = block;
    return block;
  }

  private advance(): void {
    this.hand = (this.hand + 1) % this.ring.length;
    const { slots, number } = this.ring[this.hand]!;
    const block = slots[number]!;
    if (block.used) {
      block.used = false;
      return;
    }
    slots[number] = undefined;
    this.bytes -= block.bytes.length;
    this.ring[this.hand] = this.ring.at(-1)!;
    this.ring.pop();
  }
}
