import { viewOf } from '../base/bytes.js';
import type { Arena } from './arena.js';
import { ENTRY_HEADER_BYTES, entryEndOf, isEntryBefore, keyEndOf, writeEntryHeader } from './entry.js';
import { copyWords, type Key, sharedBytes } from './keys.js';
import { buildTree, closestInTree, entryInTree, lowerBoundInTree } from './search-tree.js';
import { touch } from './touch.js';

/** A search tree over this many entries costs about as much as a binary search, so searches first pay for it. */
const ENTRIES_PER_SEARCH = 16;

/**
 * Entries with distinct keys, in order, that never change. Those of an SSTable's block lie end to end, and the place of
 * each is its offset. Those of a memtable's run are scattered, and the place of each is its number.
 */
export class Block {
  private tree: DataView | undefined;
  private searches = 0;
  readonly isScattered: boolean;

  /** Blocks may share `bytes`. The places run from `start` up to `end`. */
  constructor(
    readonly bytes: Buffer,
    readonly view = viewOf(bytes),
    readonly start = 0,
    readonly end = bytes.length,
    private listed?: ArrayLike<number>,
  ) {
    this.isScattered = listed !== undefined;
  }

  get count(): number {
    return this.entries.length;
  }

  /** Where the entry with that number starts in `bytes`. */
  entry(number: number): number {
    return this.entries[number]!;
  }

  entryAt(place: number): number {
    return this.isScattered ? this.listed![place]! : place;
  }

  /** The place of the first entry whose key is not before `key`. */
  placeOf(key: Key): number {
    // A block that is read once is not worth listing.
    if (!this.listed) return this.walk(this.start, key);
    const number = this.lowerBound(key);
    return this.isScattered ? number : number < this.count ? this.entry(number) : this.end;
  }

  /** The number of the first entry whose key is not before `key`. */
  lowerBound(key: Key): number {
    if (!this.tree) {
      if (++this.searches * ENTRIES_PER_SEARCH < this.count) return this.bisect(key);
      this.tree = buildTree(this.view, this.entries);
    }
    const { tree } = this;
    const closest = closestInTree(tree, key);
    this.touchEntry(entryInTree(tree, closest));
    return lowerBoundInTree(tree, this.count, this.view, closest, key);
  }

  /** Sorted entries of a memtable lie all over it. Reading several in a tight loop lets their cache misses overlap. */
  prefetch(from: number, to: number): void {
    for (let place = from; place < Math.min(to, this.end); place++) this.touchEntry(this.entryAt(place));
  }

  /** A copy of an SSTable's block from one key up to another. The next key, without its value, stops a cursor there. */
  excerpt(arena: Arena, from?: Key, to?: Key): Block {
    const start = from ? this.walk(this.start, from) : this.start;
    const last = to ? this.walk(start, to) : this.end;
    const size = (last < this.end ? keyEndOf(this.view, last) : last) - start;
    const at = arena.take(size);
    copyWords(this.view, start, arena.view, at, size);
    if (last < this.end) writeEntryHeader(arena.view, at + last - start, start + size - last - ENTRY_HEADER_BYTES, 0);
    return new Block(arena.bytes, arena.view, at, at + size);
  }

  /** The offset of the first entry, from one on, whose key is not before `key`. */
  walk(from: number, key: Key): number {
    const { view, end } = this;
    let entry = from;
    while (entry < end && isEntryBefore(view, entry, key)) entry = entryEndOf(view, entry);
    return entry;
  }

  /** Starts to load a short entry and the key of the next. */
  touchEntry(entry: number): void {
    touch(this.view, entry, Math.min(entry + 160, this.bytes.length - 1));
  }

  private get entries(): ArrayLike<number> {
    this.listed ??= listEntries(this.view, this.end, this.start);
    return this.listed;
  }

  private bisect({ view: key, size }: Key): number {
    const { view, entries } = this;
    let low = 0;
    let high = entries.length;
    // The keys between two that were compared share with `key` at least what both of those do.
    for (let lowShared = 0, highShared = 0; low < high; ) {
      const middle = (low + high) >> 1;
      const entry = entries[middle]!;
      const start = entry + ENTRY_HEADER_BYTES;
      const ownSize = keyEndOf(view, entry) - start;
      const known = Math.min(lowShared, highShared);
      const most = Math.min(ownSize, size);
      const shared = known + sharedBytes(view, start + known, key, known, most - known);
      if (shared < most ? view.getUint8(start + shared) < key.getUint8(shared) : ownSize < size) {
        low = middle + 1;
        lowShared = shared;
      } else {
        high = middle;
        highShared = shared;
      }
    }
    return low;
  }
}

export function listEntries(view: DataView, end = view.byteLength, start = 0): number[] {
  const entries: number[] = [];
  for (let entry = start; entry < end; entry = entryEndOf(view, entry)) entries.push(entry);
  return entries;
}
