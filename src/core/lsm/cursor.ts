// Cursors show an entry as offsets into a block, so reading allocates nothing for it. Blocks never change, so those
// offsets stay good after the cursor has moved on.
import { MergeTree } from '../base/merge-tree.js';
import { Block } from './block.js';
import { ENTRY_HEADER_BYTES, keyEndOf, TOMBSTONE, valueSizeOf } from './entry.js';
import { compareKeys } from './keys.js';
import { ReadAhead, type ReadStats, type SSTable } from './sstable.js';

/** Walks one sorted source, a run of the memtable or an SSTable, in one direction. */
export class SourceCursor {
  block: Block;
  keyStart = 0;
  keyEnd = 0;
  private readonly sstable: SSTable | undefined;
  private blockNumber = 0;
  private index = 0;
  private ahead: ReadAhead | undefined;

  constructor(
    source: Block | SSTable,
    private readonly step: 1 | -1,
    private readonly stats: ReadStats,
  ) {
    this.sstable = source instanceof Block ? undefined : source;
    this.block = source instanceof Block ? source : undefined!;
  }

  /** Goes to the first entry from `key` on or, in reverse, the last before it. No key stands for the far end. */
  seek(key: DataView | undefined, size: number): boolean {
    const { sstable, step } = this;
    if (sstable) {
      const last = sstable.blockCount - 1;
      const number = key ? sstable.findBlock(key, size) : step > 0 ? 0 : last;
      if (number > last && step > 0) return false;
      this.blockNumber = Math.min(number, last);
      this.block = sstable.block(this.blockNumber, this.stats);
    }
    const bound = key ? this.block.lowerBound(key, size) : step > 0 ? 0 : this.block.entries.length;
    this.index = step > 0 ? bound - 1 : bound;
    return this.next();
  }

  next(): boolean {
    this.index += this.step;
    if ((this.index < 0 || this.index >= this.block.entries.length) && !this.nextBlock()) return false;
    const entry = this.block.entries[this.index]!;
    this.keyStart = entry + ENTRY_HEADER_BYTES;
    this.keyEnd = keyEndOf(this.block.view, entry);
    return true;
  }

  private nextBlock(): boolean {
    const { sstable, step } = this;
    this.blockNumber += step;
    if (!sstable || this.blockNumber < 0 || this.blockNumber >= sstable.blockCount) return false;
    this.ahead ??= new ReadAhead();
    this.block = sstable.scanBlock(this.blockNumber, this.stats, this.ahead, step < 0);
    this.index = step > 0 ? 0 : this.block.entries.length - 1;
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
  private readonly sources: SourceCursor[];
  private tree: MergeTree = undefined!;
  private started = false;

  /** `sources` are newest first. The cursor stops at `limit`: before it or, in reverse, after it. */
  constructor(
    sources: readonly (Block | SSTable)[],
    private readonly step: 1 | -1,
    private readonly limit: DataView | undefined,
    private readonly showsTombstones: boolean,
    stats: ReadStats,
  ) {
    this.sources = sources.map((source) => new SourceCursor(source, step, stats));
  }

  /** Makes `next()` go to the first entry from `key` on or, in reverse, the last before it. */
  seek(key: DataView | undefined): this {
    const { sources, step } = this;
    this.started = false;
    this.tree = new MergeTree(
      sources.map((source) => source.seek(key, key?.byteLength ?? 0)),
      (i, j) => {
        const a = sources[i]!;
        const b = sources[j]!;
        return step * compareKeys(a.block.view, a.keyStart, a.keyEnd, b.block.view, b.keyStart, b.keyEnd);
      },
    );
    return this;
  }

  next(): boolean {
    const { tree, sources, limit } = this;
    while (tree.winner >= 0) {
      if (this.started && tree.replay(sources[tree.winner]!.next()) < 0) break;
      const { block, keyStart, keyEnd } = sources[tree.winner]!;
      const { view } = block;
      if (this.started && compareKeys(view, keyStart, keyEnd, this.block.view, this.keyStart, this.keyEnd) === 0)
        continue;
      if (limit && compareKeys(view, keyStart, keyEnd, limit, 0, limit.byteLength) < 0 !== this.step > 0) break;
      const valueSize = valueSizeOf(view, keyStart - ENTRY_HEADER_BYTES);
      this.started = true;
      this.block = block;
      this.keyStart = keyStart;
      this.keyEnd = keyEnd;
      this.valueEnd = keyEnd + valueSize;
      if (valueSize !== TOMBSTONE || this.showsTombstones) return true;
    }
    return false;
  }
}
