// A look-up's way to a cached entry. A group is the entries whose keys Bloom filters hold as one, such as a row, and a
// series those whose keys differ only in their versions, such as a column. A shortcut leads to the first entry of each
// group that lies in one block, and in the other groups to that of each such series. The cache keeps a block's bound
// behind it, so a cursor that starts from a shortcut meets its limit before it leaves the block.
import type { Block } from './block.js';
import { addressBeside, type BlockCache, offsetOf } from './block-cache.js';
import { hashKey, type PrefixEnd } from './bloom.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf } from './entry.js';
import { compareKeys, type Key } from './keys.js';

export interface KeyShape {
  /** Where the part of a key that Bloom filters hold ends. */
  filteredEnd: PrefixEnd;
  /** Where a key's version begins. */
  versionStart: PrefixEnd;
}

const GROUP = 0;
const SERIES = 1;

/** Equal keys have equal hashes, so a shortcut with the right tag and the right key is of the right SSTable and kind. */
const tagOf = (hash: number, sstable: number, kind: number): number => ((hash + sstable) << 1) | kind;

/** The start of a look-up, with its hashes. */
export class Probe {
  readonly group: Key;
  readonly hash: number;
  private readonly wholeHash: number;
  /** Where `follow` led. */
  entry = 0;

  constructor(
    readonly start: Key,
    private readonly shape: KeyShape,
    private readonly cache: BlockCache,
  ) {
    const { view, size } = start;
    const groupSize = shape.filteredEnd(view, 0, size);
    this.group = groupSize === size ? start : { view, size: groupSize };
    this.hash = hashKey(view, 0, groupSize);
    this.wholeHash = groupSize === size ? this.hash : hashKey(view, 0, size);
  }

  prefetch(): void {
    this.cache.shortcuts.prefetch(this.hash);
    if (this.group !== this.start) this.cache.shortcuts.prefetch(this.wholeHash);
  }

  /** The slab in which `entry` is an SSTable's first from `start` on, if a shortcut leads there. */
  follow(sstable: number): Block | undefined {
    const { start, group, shape } = this;
    const slab = this.tryShortcut(this.hash, tagOf(this.hash, sstable, GROUP), group, shape.filteredEnd);
    if (group === start) return slab;
    if (slab) this.entry = slab.walk(this.entry, start);
    return slab ?? this.tryShortcut(this.wholeHash, tagOf(this.wholeHash, sstable, SERIES), start, shape.versionStart);
  }

  private tryShortcut(hash: number, tag: number, prefix: Key, endOf: PrefixEnd): Block | undefined {
    const address = this.cache.shortcuts.get(hash, tag);
    const slab = this.cache.slabOf(address);
    if (!slab) return undefined;
    this.entry = offsetOf(address);
    slab.touchEntry(this.entry);
    const { view } = slab;
    const keyStart = this.entry + ENTRY_HEADER_BYTES;
    const end = endOf(view, keyStart, keyEndOf(view, this.entry));
    return compareKeys(view, keyStart, end, prefix.view, 0, prefix.size) === 0 ? slab : undefined;
  }
}

/** For the block at an address of the cache. `shared` is how many bytes its outer keys share with their neighbours. */
export function addShortcuts(
  cache: BlockCache,
  address: number,
  shared: { before: number; after: number },
  sstable: number,
  shape: KeyShape,
) {
  const { view, start, end } = cache.blockAt(address)!;
  const found: { hash: number; kind: number; entry: number }[] = [];
  /** Finds the first entry of each whole stretch with one prefix, and returns the range that those stretches cover. */
  const findStretches = (from: number, to: number, endOf: PrefixEnd, kind: number): [first: number, last: number] => {
    const count = found.length;
    let lastStart = 0;
    let lastEnd = 0;
    for (let entry = from; entry < to; entry = entryEndOf(view, entry)) {
      const keyStart = entry + ENTRY_HEADER_BYTES;
      const prefixEnd = endOf(view, keyStart, keyEndOf(view, entry));
      const goesOn =
        entry > from
          ? compareKeys(view, lastStart, lastEnd, view, keyStart, prefixEnd) === 0
          : entry === start && prefixEnd - keyStart <= shared.before;
      if (!goesOn) found.push({ hash: hashKey(view, keyStart, prefixEnd), kind, entry });
      lastStart = keyStart;
      lastEnd = prefixEnd;
    }
    if (found.length === count) return [to, to];
    return [found[count]!.entry, to === end && lastEnd - lastStart <= shared.after ? found.pop()!.entry : to];
  };
  const [first, last] = findStretches(start, end, shape.filteredEnd, GROUP);
  findStretches(start, first, shape.versionStart, SERIES);
  findStretches(last, end, shape.versionStart, SERIES);
  for (const { hash } of found) cache.shortcuts.prefetch(hash);
  for (const { hash, kind, entry } of found) {
    cache.shortcuts.set(hash, tagOf(hash, sstable, kind), addressBeside(address, entry));
  }
}
