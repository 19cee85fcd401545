// The one log-structured merge tree, which holds the master's namespace and every tablet. It knows neither log nor
// disk. Its owner logs each batch before applying it, and from time to time calls `compact`, commits the SSTables
// that it returns together with an empty log, and goes on with `successor`. A tree's SSTables never change, and a
// cursor sees the tree as it was when the cursor was made.
import { BlockCache } from './block-cache.js';
import { wholeKey } from './bloom.js';
import { pickMerge, writeSSTable } from './compaction.js';
import { Coverage } from './coverage.js';
import { Cursor, SourceCursor } from './cursor.js';
import { ENTRY_HEADER_BYTES, WriteBatch } from './entry.js';
import { type Key, keyOf, prefixEnd } from './keys.js';
import { Memtable } from './memtable.js';
import { type KeyShape, Probe } from './probe.js';
import { ReadStats, SSTable } from './sstable.js';
import type { SSTableOptions } from './sstable-writer.js';
import type { SSTableInfo, SSTableOutput, SSTableStorage } from './storage.js';

export interface TreeOptions extends SSTableOptions, Partial<KeyShape> {
  cache?: BlockCache;
}

/** Keys that start with `prefix`, or those from `start` up to but not including `end`. */
export interface KeyRange {
  prefix?: Uint8Array;
  start?: Uint8Array;
  end?: Uint8Array;
  reverse?: boolean;
}

export interface WriteOptions {
  /** What is outside it is left out. */
  range: KeyRange;
  /** Sees each entry in order, and drops those that it refuses. */
  keep: ((cursor: Cursor) => boolean) | undefined;
  keepsTombstones: boolean;
}

const SAMPLES_PER_PART = 16;

export class LsmTree {
  private sstables: readonly SSTable[];
  private coverage: Coverage | undefined;
  private readonly options: TreeOptions & KeyShape & { cache: BlockCache };

  /** `sstables` are newest first. Nothing is read from them yet. */
  constructor(
    private readonly storage: SSTableStorage,
    sstables: readonly SSTableInfo[],
    options: TreeOptions = {},
    private memtable = new Memtable(),
  ) {
    this.options = {
      filteredEnd: wholeKey,
      versionStart: wholeKey,
      ...options,
      cache: options.cache ?? new BlockCache(),
    };
    this.sstables = sstables.map((info) => this.open(info));
  }

  get memtableBytes(): number {
    return this.memtable.bytes;
  }

  /** Takes the bytes of a WriteBatch, which must stay as they are for as long as this tree may be read. */
  apply(batch: Uint8Array): void {
    this.memtable.apply(batch);
  }

  /** The value shares memory with the tree, so the caller must not change it. */
  get(key: Uint8Array): Buffer | undefined {
    const cursor = this.lookUp(keyOf(key), keyOf(Buffer.concat([key], key.length + 1)), new ReadStats());
    return cursor.next() ? cursor.block.bytes.subarray(cursor.keyEnd, cursor.valueEnd) : undefined;
  }

  /** A cursor for keys that begin with `start` and that Bloom filters hold as one, which rule out most SSTables. */
  lookUp(start: Key, end: Key, stats: ReadStats): Cursor {
    let sources: SourceCursor[] | undefined;
    const { options } = this;
    const probe = new Probe(start, options, options.cache);
    const { hash } = probe;
    const sstables = this.covered().of(probe.group);
    for (const sstable of sstables) sstable.aimFilter(hash);
    // With nothing between them, these wait for memory together.
    probe.prefetch();
    for (let i = 0; i < sstables.length; i++) sstables[i]!.prefetchFilter();
    for (const run of this.memtable.sortedRuns()) {
      if (run.mayHold(hash, options.filteredEnd)) sources = added(sources, new SourceCursor(run.block, 1, stats));
    }
    for (const sstable of sstables) {
      if (sstable.mayHold(hash)) sources = added(sources, new SourceCursor(sstable, 1, stats));
      else stats.sstablesSkipped++;
    }
    return new Cursor(sources ?? [], 1, end, false).seek(start, probe);
  }

  /** Keys and values share memory with the tree, so the caller must not change them. */
  *entries(range: KeyRange = {}): Generator<[key: Buffer, value: Buffer]> {
    for (const cursor = this.cursor(range); cursor.next(); ) {
      const { block, keyStart, keyEnd, valueEnd } = cursor;
      yield [block.bytes.subarray(keyStart, keyEnd), block.bytes.subarray(keyEnd, valueEnd)];
    }
  }

  cursor(range: KeyRange, stats = new ReadStats()): Cursor {
    return this.merge(this.sstables, range, false, stats);
  }

  /** What the memtable holds of a range, as a batch that another tree over the same SSTables can apply. */
  memtableBatch(range: KeyRange): Buffer {
    const batch = new WriteBatch();
    for (const cursor = this.merge([], range, true, new ReadStats()); cursor.next(); ) {
      batch.copy(cursor.block.view, cursor.keyStart - ENTRY_HEADER_BYTES);
    }
    return batch.bytes();
  }

  /** About how many bytes of each SSTable lie in a range. */
  bytesWithin(range: KeyRange): number[] {
    const [start, end] = boundsOf(range);
    return this.sstables.map((sstable) => {
      if (!sstable.overlaps(start, end)) return 0;
      const [from, to] = sstable.blocksWithin(start, end);
      return Math.round((sstable.info.bytes * (to - from)) / sstable.blockCount);
    });
  }

  /** Rising keys that cut the SSTables' bytes in a range into about equal parts. Some may be equal or outside it. */
  cutPoints(range: KeyRange, parts: number): Buffer[] {
    const [start, end] = boundsOf(range);
    const samples: { key: Buffer; bytes: number; sstable: SSTable; block: number }[] = [];
    for (const sstable of this.sstables.filter((each) => each.overlaps(start, end))) {
      const [from, to] = sstable.blocksWithin(start, end);
      const stride = Math.ceil((to - from) / (SAMPLES_PER_PART * parts));
      const bytes = (sstable.info.bytes * stride) / sstable.blockCount;
      for (let block = from + (stride >> 1); block < to; block += stride)
        samples.push({ key: sstable.boundOf(block), bytes, sstable, block });
    }
    const partBytes = samples.reduce((sum, { bytes }) => sum + bytes, 0) / parts;
    const cuts: Buffer[] = [];
    let passed = 0;
    for (const { bytes, sstable, block } of samples.sort((a, b) => a.key.compare(b.key))) {
      passed += bytes;
      if (passed >= partBytes * (cuts.length + 1) && cuts.length < parts - 1) cuts.push(sstable.keyAfter(block));
    }
    return cuts.sort(Buffer.compare);
  }

  /** A snapshot. What is applied to either tree afterwards does not show in the other. */
  fork(): LsmTree {
    const fork = new LsmTree(this.storage, [], this.options);
    fork.sstables = this.sstables;
    fork.coverage = this.covered();
    fork.memtable = this.memtable.fork();
    return fork;
  }

  /**
   * Writes the memtable as an SSTable, merged with some of the newest when too many have gathered, and returns a list
   * of SSTables that holds all that this tree holds. `major` merges them all. The tree itself does not change.
   */
  async compact({ major = false } = {}): Promise<SSTableInfo[]> {
    const infos = this.sstables.map(({ info }) => info);
    const sizes = infos.map(({ bytes }) => bytes);
    const count = major ? infos.length : pickMerge(this.memtableBytes, sizes);
    const cursor = this.merge(this.sstables.slice(0, count), {}, count < infos.length, new ReadStats());
    const written = await writeSSTable(cursor, undefined, () => this.storage.create!(), this.options);
    return [...(written ? [written] : []), ...infos.slice(count)];
  }

  /** Writes all that the tree holds as one SSTable, unless that is nothing. */
  write(output: SSTableOutput, { range, keep, keepsTombstones }: WriteOptions): Promise<SSTableInfo | undefined> {
    const cursor = this.merge(this.sstables, range, keepsTombstones, new ReadStats());
    return writeSSTable(cursor, keep, () => output, this.options);
  }

  /** A tree of `sstables` and an empty memtable, which keeps what this one has read of those that both have. */
  successor(sstables: readonly SSTableInfo[]): LsmTree {
    const successor = new LsmTree(this.storage, [], this.options);
    successor.sstables = sstables.map(
      (info) => this.sstables.find((old) => old.info.file === info.file) ?? this.open(info),
    );
    return successor;
  }

  private covered(): Coverage {
    this.coverage ??= new Coverage(this.sstables, this.options.filteredEnd);
    return this.coverage;
  }

  private open(info: SSTableInfo): SSTable {
    return new SSTable(info, this.storage.open(info.file), this.options.cache, this.options);
  }

  private merge(sstables: readonly SSTable[], range: KeyRange, showsTombstones: boolean, stats: ReadStats): Cursor {
    const [start, end] = boundsOf(range);
    const step = range.reverse ? -1 : 1;
    const sources = [
      ...this.memtable.sortedRuns().map(({ block }) => block),
      ...sstables.filter((sstable) => sstable.overlaps(start, end)),
    ];
    const cursors = sources.map((source) => new SourceCursor(source, step, stats));
    return new Cursor(cursors, step, range.reverse ? start : end, showsTombstones).seek(range.reverse ? end : start);
  }
}

/** Most look-ups have one source, and pushing to an empty array makes room for many. */
function added(sources: SourceCursor[] | undefined, source: SourceCursor): SourceCursor[] {
  sources?.push(source);
  return sources ?? [source];
}

export function boundsOf({ prefix, start = prefix, end = prefix && prefixEnd(prefix) }: KeyRange): (Key | undefined)[] {
  return [start && keyOf(start), end && keyOf(end)];
}
