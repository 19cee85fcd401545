// The one log-structured merge tree, which holds the master's namespace and every tablet. It knows neither log nor
// disk. Its owner logs each batch before applying it, and from time to time calls `compact`, commits the SSTables
// that it returns together with an empty log, and goes on with `successor`. A tree's SSTables never change, and a
// cursor sees the tree as it was when the cursor was made.
import { viewOf } from '../base/bytes.js';
import type { Block } from './block.js';
import { BlockCache } from './block-cache.js';
import { hashKey } from './bloom.js';
import { pickMerge, writeSSTable } from './compaction.js';
import { Cursor } from './cursor.js';
import { compareKeys, prefixEnd } from './keys.js';
import { Memtable } from './memtable.js';
import { ReadStats, SSTable } from './sstable.js';
import type { SSTableOptions } from './sstable-writer.js';
import type { SSTableInfo, SSTableStorage } from './storage.js';

export interface TreeOptions extends SSTableOptions {
  cache?: BlockCache;
}

/** Keys that start with `prefix`, or else those from `start` up to but not including `end`. */
export interface KeyRange {
  prefix?: Uint8Array;
  start?: Uint8Array;
  end?: Uint8Array;
  reverse?: boolean;
}

export interface CompactOptions {
  /** Merges everything into one SSTable without tombstones. */
  major?: boolean;
  /** Sees each entry in order, and drops those that it refuses. */
  keep?: (cursor: Cursor) => boolean;
}

export class LsmTree {
  private memtable = new Memtable();
  private sstables: readonly SSTable[];
  private readonly options: TreeOptions & { cache: BlockCache };

  /** `sstables` are newest first. Nothing is read from them yet. */
  constructor(
    private readonly storage: SSTableStorage,
    sstables: readonly SSTableInfo[],
    options: TreeOptions = {},
  ) {
    this.options = { ...options, cache: options.cache ?? new BlockCache() };
    this.sstables = sstables.map((info) => this.open(info));
  }

  get memtableBytes(): number {
    return this.memtable.bytes;
  }

  /** Takes the bytes of a WriteBatch, which the caller must not change afterwards. */
  apply(batch: Uint8Array): void {
    this.memtable.apply(batch);
  }

  /** The value shares memory with the tree, so the caller must not change it. */
  get(key: Uint8Array): Buffer | undefined {
    const start = viewOf(key);
    const limit = viewOf(Buffer.concat([key], key.length + 1));
    const hash = hashKey(start, 0, this.options.filteredEnd?.(start, 0, key.length) ?? key.length);
    const sstables = this.sstables.filter((sstable) => overlaps(sstable, start, limit) && sstable.mayHold(hash));
    const cursor = new Cursor([...this.memtable.sortedRuns(), ...sstables], 1, limit, false, new ReadStats());
    return cursor.seek(start).next() ? cursor.block.bytes.subarray(cursor.keyEnd, cursor.valueEnd) : undefined;
  }

  /** Keys and values share memory with the tree, so the caller must not change them. */
  *entries(range: KeyRange = {}): Generator<[key: Buffer, value: Buffer]> {
    for (const cursor = this.cursor(range); cursor.next(); ) {
      const { block, keyStart, keyEnd, valueEnd } = cursor;
      yield [block.bytes.subarray(keyStart, keyEnd), block.bytes.subarray(keyEnd, valueEnd)];
    }
  }

  cursor(range: KeyRange, stats = new ReadStats()): Cursor {
    const startKey = range.prefix ?? range.start;
    const endKey = range.prefix ? prefixEnd(range.prefix) : range.end;
    const start = startKey && viewOf(startKey);
    const end = endKey && viewOf(endKey);
    const sources = [...this.memtable.sortedRuns(), ...this.sstables.filter((each) => overlaps(each, start, end))];
    return range.reverse
      ? new Cursor(sources, -1, start, false, stats).seek(end)
      : new Cursor(sources, 1, end, false, stats).seek(start);
  }

  /** A snapshot. What is applied to either tree afterwards does not show in the other. */
  fork(): LsmTree {
    const fork = new LsmTree(this.storage, [], this.options);
    fork.sstables = this.sstables;
    fork.memtable = this.memtable.fork();
    return fork;
  }

  /**
   * Writes the memtable as an SSTable, merged with some of the newest when too many have gathered, and returns a list
   * of SSTables that holds all that this tree holds. The tree itself does not change.
   */
  async compact({ major, keep }: CompactOptions = {}): Promise<SSTableInfo[]> {
    const infos = this.sstables.map(({ info }) => info);
    const count = major
      ? infos.length
      : pickMerge(
          this.memtableBytes,
          infos.map(({ bytes }) => bytes),
        );
    const sources: (Block | SSTable)[] = [...this.memtable.sortedRuns(), ...this.sstables.slice(0, count)];
    const cursor = new Cursor(sources, 1, undefined, count < infos.length, new ReadStats()).seek(undefined);
    return [...(await writeSSTable(cursor, keep, this.storage, this.options)), ...infos.slice(count)];
  }

  /** A tree of `sstables` and an empty memtable, which keeps what this one has read of those that both have. */
  successor(sstables: readonly SSTableInfo[]): LsmTree {
    const successor = new LsmTree(this.storage, [], this.options);
    successor.sstables = sstables.map(
      (info) => this.sstables.find((old) => old.info.file === info.file) ?? this.open(info),
    );
    return successor;
  }

  private open(info: SSTableInfo): SSTable {
    return new SSTable(info, this.storage.open(info.file), this.options.cache);
  }
}

function overlaps({ firstKey, lastKey }: SSTable, start: DataView | undefined, end: DataView | undefined): boolean {
  if (start && compareKeys(lastKey, 0, lastKey.byteLength, start, 0, start.byteLength) < 0) return false;
  return !end || compareKeys(firstKey, 0, firstKey.byteLength, end, 0, end.byteLength) < 0;
}
