// A hash table over a block, from the part of a key that Bloom filters hold to the first entry that has it. A binary
// search of a block in memory misses the processor's cache at every step, and this misses it once.
import type { Block } from './block.js';
import { hashKey } from './bloom.js';
import { ENTRY_HEADER_BYTES, keyEndOf } from './entry.js';
import { compareKeys, type Key } from './keys.js';

/** Where the part of a key that Bloom filters hold ends. */
export type PrefixEnd = (view: DataView, keyStart: number, keyEnd: number) => number;

/** A prefix to look up, with what is needed to index a block for such look-ups. */
export interface Probe {
  key: Key;
  hash: number;
  prefixEnd: PrefixEnd;
}

/**
 * A slot holds a place plus one in the bits of `placeMask`, and above them those of the hash. 0 is a free slot.
 */
export function buildPrefixIndex(block: Block, prefixEnd: PrefixEnd): Int32Array {
  const { view, entries, isScattered } = block;
  const slots = new Int32Array(2 ** (32 - Math.clz32(entries.length + (entries.length >> 2))));
  const mask = slots.length - 1;
  const hashMask = ~placeMask(block);
  for (let i = 0, lastStart = 0, lastEnd = 0; i < entries.length; i++) {
    const entry = entries[i]!;
    const start = entry + ENTRY_HEADER_BYTES;
    const end = prefixEnd(view, start, keyEndOf(view, entry));
    if (i > 0 && compareKeys(view, start, end, view, lastStart, lastEnd) === 0) continue;
    lastStart = start;
    lastEnd = end;
    const hash = hashKey(view, start, end);
    let slot = hash & mask;
    while (slots[slot] !== 0) slot = (slot + 1) & mask;
    slots[slot] = (hash & hashMask) | ((isScattered ? i : entry) + 1);
  }
  return slots;
}

/** The place of the first entry with the prefix, or -1. */
export function findPrefix(slots: Int32Array, block: Block, { key, hash, prefixEnd }: Probe): number {
  const { view } = block;
  const mask = slots.length - 1;
  const hashMask = ~placeMask(block);
  for (let slot = hash & mask; slots[slot] !== 0; slot = (slot + 1) & mask) {
    if (((slots[slot]! ^ hash) & hashMask) !== 0) continue;
    const place = (slots[slot]! & ~hashMask) - 1;
    const entry = block.entryAt(place);
    block.touch(entry);
    const start = entry + ENTRY_HEADER_BYTES;
    if (compareKeys(view, start, prefixEnd(view, start, keyEndOf(view, entry)), key.view, 0, key.size) === 0)
      return place;
  }
  return -1;
}

function placeMask({ endPlace }: Block): number {
  return -1 >>> Math.clz32(endPlace);
}
