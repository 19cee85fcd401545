// A hash table over a block, from the part of a key that Bloom filters hold to the first entry that has it. A binary
// search of a block in memory misses the processor's cache at every step, and this misses it once.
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

/** A slot holds the entry's number plus one in its low bits, and above them those of the hash. 0 is a free slot. */
export function buildPrefixIndex(view: DataView, entries: ArrayLike<number>, prefixEnd: PrefixEnd): Int32Array {
  const slots = new Int32Array(2 ** (32 - Math.clz32(entries.length + (entries.length >> 2))));
  const mask = slots.length - 1;
  for (let i = 0, lastStart = 0, lastEnd = -1; i < entries.length; i++) {
    const start = entries[i]! + ENTRY_HEADER_BYTES;
    const end = prefixEnd(view, start, keyEndOf(view, entries[i]!));
    if (i > 0 && compareKeys(view, start, end, view, lastStart, lastEnd) === 0) continue;
    lastStart = start;
    lastEnd = end;
    const hash = hashKey(view, start, end);
    let slot = hash & mask;
    while (slots[slot] !== 0) slot = (slot + 1) & mask;
    slots[slot] = (hash & ~mask) | (i + 1);
  }
  return slots;
}

/** The number of the first entry with the prefix, or -1. */
export function findPrefix(slots: Int32Array, view: DataView, entries: ArrayLike<number>, probe: Probe): number {
  const { key, hash } = probe;
  const mask = slots.length - 1;
  for (let slot = hash & mask; slots[slot] !== 0; slot = (slot + 1) & mask) {
    if (((slots[slot]! ^ hash) & ~mask) !== 0) continue;
    const index = (slots[slot]! & mask) - 1;
    const start = entries[index]! + ENTRY_HEADER_BYTES;
    const end = probe.prefixEnd(view, start, keyEndOf(view, entries[index]!));
    if (compareKeys(view, start, end, key.view, 0, key.size) === 0) return index;
  }
  return -1;
}
