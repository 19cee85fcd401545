import { viewOf } from '../base/bytes.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf } from './entry.js';
import { type Key, sharedBytes } from './keys.js';
import { buildPrefixIndex, findPrefix, type Probe } from './prefix-index.js';

/** Indexing this much costs about as much as a search, so a block is indexed once searches have paid for it. */
const BYTES_PER_SEARCH = 2048;

/**
 * Entries with distinct keys, in order, that never change. Those of an SSTable's block lie end to end, and the place of
 * each is its offset. Those of a memtable's run are scattered, and the place of each is its number.
 */
export class Block {
  readonly view: DataView;
  readonly isScattered: boolean;
  /** The place after the last entry. */
  readonly endPlace: number;
  /** Set by each use and cleared by the cache, which evicts what it finds clear. */
  used = true;
  /** What `touch` read, kept so that the compiler cannot drop the reads. */
  touched = 0;
  private readonly lastByte: number;
  private prefixIndex: Int32Array | undefined;
  private searches = 0;

  constructor(
    readonly bytes: Buffer,
    private listed?: ArrayLike<number>,
  ) {
    this.view = viewOf(bytes);
    this.lastByte = bytes.length - 1;
    this.isScattered = listed !== undefined;
    this.endPlace = (listed ?? bytes).length;
  }

  /** Where each entry starts in `bytes`, in the order of their keys. */
  get entries(): ArrayLike<number> {
    this.listed ??= listEntries(this.view);
    return this.listed;
  }

  entryAt(place: number): number {
    return this.isScattered ? this.listed![place]! : place;
  }

  /** The place of the first entry whose key is not before `key`. */
  placeOf(key: Key): number {
    const number = this.lowerBound(key);
    return this.isScattered ? number : (this.entries[number] ?? this.endPlace);
  }

  /** Sorted entries of a memtable lie all over it. Reading several in a tight loop lets their cache misses overlap. */
  prefetch(from: number, to: number): void {
    for (let place = from; place < Math.min(to, this.endPlace); place++) this.touch(this.entryAt(place));
  }

  /** Starts to load an entry, and the header of the next, into the processor's cache. */
  touch(entry: number): void {
    const { view } = this;
    const last = this.lastByte;
    this.touched |=
      view.getUint8(entry) | view.getUint8(Math.min(last, entry + 64)) | view.getUint8(Math.min(last, entry + 128));
  }

  /** Like `placeOf`, but if no entry has the prefix it may give `endPlace` instead. */
  find(probe: Probe): number {
    if (!this.prefixIndex) {
      if (++this.searches * BYTES_PER_SEARCH < this.bytes.length) return this.placeOf(probe.key);
      this.prefixIndex = buildPrefixIndex(this, probe.prefixEnd);
    }
    const place = findPrefix(this.prefixIndex, this, probe);
    return place < 0 ? this.endPlace : place;
  }

  /** The number of the first entry whose key is not before `key`. */
  lowerBound({ view: key, size }: Key): number {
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

export function listEntries(view: DataView, end = view.byteLength): number[] {
  const entries: number[] = [];
  for (let entry = 0; entry < end; entry = entryEndOf(view, entry)) entries.push(entry);
  return entries;
}
