import { viewOf } from '../base/bytes.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf } from './entry.js';
import { compareKeys, type Key } from './keys.js';
import { buildPrefixIndex, findPrefix, type Probe } from './prefix-index.js';

/** Indexing this many entries costs about as much as a search, so a block is indexed once searches have paid for it. */
const ENTRIES_PER_SEARCH = 16;

/** Entries with distinct keys, in order, that never change: a block of an SSTable or a sorted run of the memtable. */
export class Block {
  readonly view: DataView;
  /** Where each entry starts in `bytes`, in the order of their keys. */
  readonly entries: ArrayLike<number>;
  /** Set by each use and cleared by the cache, which evicts what it finds clear. */
  used = true;
  /** What `prefetch` read, kept so that the compiler cannot drop the reads. */
  touched = 0;
  private prefixIndex: Int32Array | undefined;
  private searches = 0;

  constructor(
    readonly bytes: Buffer,
    entries?: ArrayLike<number>,
  ) {
    this.view = viewOf(bytes);
    this.entries = entries ?? listEntries(this.view);
  }

  /** Sorted entries of a memtable lie all over it. Reading several in a tight loop lets their cache misses overlap. */
  prefetch(from: number, to: number): void {
    const { bytes, entries } = this;
    const last = bytes.length - 1;
    let touched = 0;
    for (let i = from; i < Math.min(to, entries.length); i++) {
      const entry = entries[i]!;
      touched |= bytes[entry]! | bytes[Math.min(last, entry + 64)]! | bytes[Math.min(last, entry + 128)]!;
    }
    this.touched = touched;
  }

  /** Like `lowerBound`, but if no entry has the prefix it may give the end instead. */
  find(probe: Probe): number {
    const { view, entries } = this;
    if (!this.prefixIndex) {
      if (++this.searches * ENTRIES_PER_SEARCH < entries.length) return this.lowerBound(probe.key);
      this.prefixIndex = buildPrefixIndex(view, entries, probe.prefixEnd);
    }
    const index = findPrefix(this.prefixIndex, view, entries, probe);
    return index < 0 ? entries.length : index;
  }

  /** The number of the first entry whose key is not before `key`. */
  lowerBound({ view: key, size }: Key): number {
    const { view, entries } = this;
    let low = 0;
    let high = entries.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      const entry = entries[middle]!;
      if (compareKeys(view, entry + ENTRY_HEADER_BYTES, keyEndOf(view, entry), key, 0, size) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function listEntries(view: DataView, end = view.byteLength): number[] {
  const entries: number[] = [];
  for (let entry = 0; entry < end; entry = entryEndOf(view, entry)) entries.push(entry);
  return entries;
}
