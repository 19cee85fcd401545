// Keeps decompressed blocks in slabs, and drops the oldest slab when it is full. What it keeps is known by address, a
// number that is never used twice, so there is no object for each block and nothing to tell when one goes.
//
// 0          4   16
// | size i32 | - | the block's bytes | perhaps an entry without a value, whose key stops a cursor |
import { MIB } from '../base/units.js';
import { Arena } from './arena.js';
import { Block } from './block.js';
import { ENTRY_HEADER_BYTES, writeEntryHeader } from './entry.js';
import { copyWords } from './keys.js';
import { Shortcuts } from './shortcuts.js';

const OFFERS_PER_ADMISSION = 31;
/** So that no line of a Bloom filter lies across two of the processor's. */
const HEADER_BYTES = 16;
/** The addresses that a slab has. A block that needs more is alone in its slab. */
const SLAB_SPAN = 0x100000;

export class BlockCache {
  readonly shortcuts: Shortcuts;
  private readonly arena: Arena;
  /** Oldest first. */
  private readonly slabs: Block[] = [];
  /** Addresses begin in slab 1, so that 0 is never one. */
  private firstSlab = 1;
  private freeBytes: number;
  private offers = 0;

  constructor(capacityBytes = 256 * MIB) {
    this.arena = new Arena(Math.min(SLAB_SPAN, Math.floor(capacityBytes / 32)));
    this.shortcuts = new Shortcuts(capacityBytes / 8);
    this.freeBytes = capacityBytes - capacityBytes / 8;
  }

  /** Once the cache is full, it takes only some blocks: one that is often read soon gets in, and the rest cost no copy. */
  wantsAnother(): boolean {
    return this.firstSlab === 1 || ++this.offers % OFFERS_PER_ADMISSION === 0;
  }

  /** Returns the address of its copy, which stays at least until the next is kept. */
  keep(block: Block, stop?: Uint8Array): number {
    const { arena, slabs } = this;
    const size = block.end - block.start;
    const at = arena.take(HEADER_BYTES + size + (stop ? ENTRY_HEADER_BYTES + stop.length : 0));
    const { bytes, view } = arena;
    if (slabs.at(-1)?.bytes !== bytes) {
      for (this.freeBytes -= bytes.length; this.freeBytes < 0 && slabs.length > 0; this.firstSlab++) {
        this.freeBytes += slabs.shift()!.end;
      }
      slabs.push(new Block(bytes, view));
    }
    const start = at + HEADER_BYTES;
    view.setInt32(at, size, true);
    copyWords(block.view, block.start, view, start, size);
    if (stop) {
      writeEntryHeader(view, start + size, stop.length, 0);
      bytes.set(stop, start + size + ENTRY_HEADER_BYTES);
    }
    return (this.firstSlab + slabs.length - 1) * SLAB_SPAN + at;
  }

  /** Undefined if it has been dropped. */
  blockAt(address: number): Block | undefined {
    const slab = this.slabOf(address);
    if (!slab) return undefined;
    const start = startOf(address);
    return new Block(slab.bytes, slab.view, start, start + slab.view.getInt32(offsetOf(address), true));
  }

  /** The whole of the slab that holds an address, unless it has been dropped. */
  slabOf(address: number): Block | undefined {
    const number = Math.floor(address / SLAB_SPAN) - this.firstSlab;
    return number < 0 ? undefined : this.slabs[number];
  }
}

/** Where an address lies in its slab. */
export function offsetOf(address: number): number {
  return address & (SLAB_SPAN - 1);
}

/** Where the bytes of a block start in its slab. */
export function startOf(address: number): number {
  return offsetOf(address) + HEADER_BYTES;
}

/** The address of a byte in the same slab, or 0 if it has none. */
export function addressBeside(address: number, offset: number): number {
  return offset < SLAB_SPAN ? address - offsetOf(address) + offset : 0;
}
