// Cursors show an entry as offsets into a block, so reading allocates nothing for it. Blocks never change, so those
// offsets stay good after the cursor has moved on.
import { MergeTree } from '../base/merge-tree.js';
import { Block } from './block.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf, TOMBSTONE, valueSizeOf } from './entry.js';
import { compareKeys, type Key } from './keys.js';
import type { Probe } from './probe.js';
import { ReadAhead, type ReadStats, type SSTable } from './sstable.js';

const PREFETCH_ENTRIES = 32;
/** A look-up that goes on past this many blocks is a scan, and its further blocks are not worth keeping. */
const LOOK_UP_BLOCKS = 8;

/** Walks one sorted source, a run of the memtable or an SSTable, in one direction. */
export class SourceCursor {
  block: Block;
  keyStart = 0;
  keyEnd = 0;
  private readonly sstable: SSTable | undefined;
  private blockNumber = 0;
  /** The place of the next entry or, in reverse, the number of the one that is shown. */
  private place = 0;
  private steps = 0;
  private ahead: ReadAhead | undefined;
  private limit: Key | undefined;
  private lookUpBlocks = 0;

  constructor(
    source: Block | SSTable,
    private readonly step: 1 | -1,
    private readonly stats: ReadStats,
  ) {
    this.sstable = source instanceof Block ? undefined : source;
    this.block = source instanceof Block ? source : undefined!;
  }

  /**
   * Goes to the first entry from `key` on or, in reverse, the last before it. No key stands for the far end.
   * It must not be stepped past the first entry beyond `limit`.
   */
  seek(key: Key | undefined, limit: Key | undefined): boolean {
    const { sstable, step } = this;
    this.limit = limit;
    if (sstable) {
      const last = sstable.blockCount - 1;
      const number = key ? sstable.findBlock(key) : step > 0 ? 0 : last;
      if (number > last && step > 0) return false;
      this.blockNumber = Math.min(number, last);
      this.block = sstable.block(this.blockNumber, this.stats, step > 0 ? key : undefined, step > 0 ? limit : key);
    }
    const { block } = this;
    if (step > 0) this.place = key ? block.placeOf(key) : block.start;
    else this.place = key ? block.lowerBound(key) : block.count;
    return this.next();
  }

  /** Like `seek` to the start of a look-up. */
  find(probe: Probe, limit: Key | undefined): boolean {
    const slab = this.sstable && probe.follow(this.sstable.number);
    this.lookUpBlocks = LOOK_UP_BLOCKS;
    if (!slab) return this.seek(probe.start, limit);
    this.stats.blocksCached++;
    this.block = slab;
    this.place = probe.entry;
    return this.next();
  }

  next(): boolean {
    const isForward = this.step > 0;
    if (this.place === (isForward ? this.block.end : 0) && !this.nextBlock()) return false;
    const { block } = this;
    if (block.isScattered && ++this.steps % PREFETCH_ENTRIES === 0) this.prefetch();
    const entry = isForward ? block.entryAt(this.place) : block.entry(--this.place);
    this.keyStart = entry + ENTRY_HEADER_BYTES;
    this.keyEnd = keyEndOf(block.view, entry);
    if (isForward) this.place = block.isScattered ? this.place + 1 : entryEndOf(block.view, entry);
    return true;
  }

  private prefetch(): void {
    const from = this.step > 0 ? this.place : Math.max(0, this.place - PREFETCH_ENTRIES);
    this.block.prefetch(from, from + PREFETCH_ENTRIES);
  }

  private nextBlock(): boolean {
    const { sstable, step, limit, stats } = this;
    this.blockNumber += step;
    if (!sstable || this.blockNumber < 0 || this.blockNumber >= sstable.blockCount) return false;
    if (step > 0 && limit && !sstable.goesOnAfter(this.blockNumber - 1, limit)) return false;
    if (this.lookUpBlocks-- > 0) this.block = sstable.block(this.blockNumber, stats, undefined, limit);
    else {
      this.ahead ??= new ReadAhead();
      this.block = sstable.scanBlock(this.blockNumber, stats, this.ahead, step < 0);
    }
    this.place = step > 0 ? this.block.start : this.block.count;
    return true;
  }
}

/** The merged view: each key once, with its entry from the newest source that has it. */
export class Cursor {
  block: Block = undefined!;
  keyStart = 0;
  /** The value starts here. */
  keyEnd = 0;
  /** Before `keyEnd` for a tombstone. */
  valueEnd = 0;
  /** The source whose entry comes next, or is shown. */
  private winner: SourceCursor | undefined;
  /** Needed only if several sources have entries before the limit. */
  private tree: MergeTree | undefined;
  private isShowing = false;

  /** `sources` are newest first. The cursor stops at `limit`: before it or, in reverse, after it. */
  constructor(
    private sources: SourceCursor[],
    private readonly step: 1 | -1,
    private readonly limit: Key | undefined,
    private readonly showsTombstones: boolean,
  ) {}

  /**
   * Makes `next()` go to the first entry from `key` on or, in reverse, the last before it. A cursor can be moved
   * again, but only further along. A `probe` is for `key`, in a look-up.
   */
  seek(key: Key | undefined, probe?: Probe): this {
    const { sources } = this;
    let count = 0;
    for (const source of sources) {
      const hasEntry = probe ? source.find(probe, this.limit) : source.seek(key, this.limit);
      if (hasEntry && this.isWithinLimit(source)) sources[count++] = source;
    }
    while (sources.length > count) sources.pop();
    this.tree = count > 1 ? mergeTreeOf(sources, this.step) : undefined;
    this.winner = sources[this.tree?.winner ?? 0];
    this.isShowing = false;
    return this;
  }

  next(): boolean {
    for (let source = this.isShowing ? this.advance() : this.winner; source; source = this.advance()) {
      const { block, keyStart, keyEnd } = source;
      const valueSize = valueSizeOf(block.view, keyStart - ENTRY_HEADER_BYTES);
      this.isShowing = true;
      this.block = block;
      this.keyStart = keyStart;
      this.keyEnd = keyEnd;
      this.valueEnd = keyEnd + valueSize;
      if (valueSize !== TOMBSTONE || this.showsTombstones) return true;
    }
    return false;
  }

  /** Moves past the key that is shown, in every source that has it. */
  private advance(): SourceCursor | undefined {
    const { tree } = this;
    let { winner } = this;
    while (winner) {
      const hasEntry = winner.next() && this.isWithinLimit(winner);
      const previous = winner;
      if (tree) winner = tree.replay(hasEntry) < 0 ? undefined : this.sources[tree.winner];
      else if (!hasEntry) winner = undefined;
      if (!winner || winner === previous) break;
      const { block, keyStart, keyEnd } = winner;
      if (compareKeys(block.view, keyStart, keyEnd, this.block.view, this.keyStart, this.keyEnd) !== 0) break;
    }
    this.winner = winner;
    return winner;
  }

  private isWithinLimit({ block, keyStart, keyEnd }: SourceCursor): boolean {
    const { limit } = this;
    return !limit || compareKeys(block.view, keyStart, keyEnd, limit.view, 0, limit.size) < 0 === this.step > 0;
  }
}

function mergeTreeOf(sources: readonly SourceCursor[], step: 1 | -1): MergeTree {
  return new MergeTree(
    sources.map(() => true),
    (i, j) => {
      const a = sources[i]!;
      const b = sources[j]!;
      return step * compareKeys(a.block.view, a.keyStart, a.keyEnd, b.block.view, b.keyStart, b.keyEnd);
    },
  );
}
