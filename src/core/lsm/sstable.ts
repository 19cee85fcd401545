// Reads an SSTable. Nothing is read until it is needed, and no byte is used before its frame's checksum has passed.
import { KIB } from '../base/units.js';
import { type IsEnough, LZ4_SLACK_BYTES } from '../formats/lz4.js';
import { Arena } from './arena.js';
import { Block } from './block.js';
import { type BlockCache, startOf } from './block-cache.js';
import { FILTER_PAGE_BYTES, filterPageOf, lineInPage, lineMayHold } from './bloom.js';
import { ENTRY_HEADER_BYTES, entryEndOf, isEntryBefore, keyEndOf } from './entry.js';
import { INDEX_FANOUT, IndexBlock, SEARCHED_BYTES } from './index-block.js';
import { isBefore, type Key, keyOf } from './keys.js';
import { addShortcuts, type KeyShape } from './probe.js';
import {
  decodeFooter,
  FOOTER_FRAME_BYTES,
  type Footer,
  FRAME_OVERHEAD_BYTES,
  type Handle,
  isIntactFrame,
  peekFrame,
} from './sstable-format.js';
import type { SSTableInfo, SSTableInput } from './storage.js';
import { touch, touchByte } from './touch.js';

/** What reads have cost. */
export class ReadStats {
  /** Data blocks read from storage. */
  blocksRead = 0;
  /** Data blocks found in the block cache. */
  blocksCached = 0;
  /** SSTables that a Bloom filter ruled out. */
  sstablesSkipped = 0;
}

/** Frames that a scan read before it needed them, and has not yet checked. */
export class ReadAhead {
  buffer = frames;
  position = 0;
  size = 0;
}

const MAX_READ_AHEAD_BYTES = 256 * KIB;

/** A frame is decoded as soon as it is read, so one buffer serves all but the largest. */
const frames = new Block(Buffer.allocUnsafeSlow(64 * KIB));
const frameMemory = frames.bytes.buffer;
/** A row that a program holds on to keeps its slab alive, so they are small. */
const excerpts = new Arena(32 * KIB);

let opened = 0;

export class SSTable {
  /** No other in this process has it. */
  readonly number = opened++;
  private readonly firstKey: Key;
  private readonly lastKey: Key;
  private loadedFooter: Footer | undefined;
  private loadedRoot: IndexBlock | undefined;
  /** Addresses in the cache, by number. */
  private dataBlocks = frames.view;
  private indexBlocks = new Float64Array();
  private filterPages = this.indexBlocks;
  private filterView = frames.view;
  private filterLine = 0;

  constructor(
    readonly info: SSTableInfo,
    private readonly input: SSTableInput,
    private readonly cache: BlockCache,
    private readonly shape: KeyShape,
  ) {
    this.firstKey = keyOf(info.firstKey);
    this.lastKey = keyOf(info.lastKey);
  }

  get blockCount(): number {
    return this.footer.blockCount;
  }

  overlaps(start: Key | undefined, end: Key | undefined): boolean {
    return !(start && isBefore(this.lastKey, start)) && (!end || isBefore(this.firstKey, end));
  }

  /** The first block that may hold a key of a range, and the one after the last. */
  blocksWithin(start: Key | undefined, end: Key | undefined): [from: number, to: number] {
    const from = start && isBefore(this.firstKey, start) ? this.findBlock(start) : 0;
    return [from, end && !isBefore(this.lastKey, end) ? this.findBlock(end) + 1 : this.blockCount];
  }

  /** A key after all those of a block, and not after any of the next. */
  boundOf(block: number): Buffer {
    return this.indexOf(block).bound(block % INDEX_FANOUT);
  }

  /** False if no later block has a key before `limit`. */
  goesOnAfter(block: number, limit: Key): boolean {
    return this.indexOf(block).compareBound(block % INDEX_FANOUT, limit) < 0;
  }

  /** The first key of the next block, or else the last of all. */
  keyAfter(block: number): Buffer {
    if (block + 1 === this.blockCount) return Buffer.from(this.info.lastKey);
    const { bytes, view, start } = this.peek(this.handleOf(block + 1));
    return Buffer.from(bytes.subarray(start + ENTRY_HEADER_BYTES, keyEndOf(view, start)));
  }

  /** Finds the part of the Bloom filter that `mayHold` will test. */
  aimFilter(hash: number): void {
    const number = filterPageOf(hash, this.footer.filterPageCount);
    this.filterView = (this.cache.slabOf(this.filterPages[number]!) ?? this.loadFilterPage(number)).view;
    this.filterLine = startOf(this.filterPages[number]!) + lineInPage(hash);
  }

  prefetchFilter(): void {
    touchByte(this.filterView, this.filterLine);
  }

  mayHold(hash: number): boolean {
    return lineMayHold(this.filterView, this.filterLine, hash);
  }

  /** The first block whose bound is after `key`, or `blockCount`. */
  findBlock(key: Key): number {
    if (isBefore(key, this.firstKey)) return 0;
    if (isBefore(this.lastKey, key)) return this.blockCount;
    const first = this.root.find(key) * INDEX_FANOUT;
    const { dataBlocks } = this;
    touch(dataBlocks, 8 * first, Math.min(8 * (first + INDEX_FANOUT), dataBlocks.byteLength) - 1);
    return first + this.indexOf(first, SEARCHED_BYTES).find(key);
  }

  /** A block for a look-up. If the cache will not keep it, this is only its excerpt for the keys `from` and `to`. */
  block(number: number, stats: ReadStats, from: Key | undefined, to: Key | undefined): Block {
    return this.cachedBlock(number, stats) ?? this.loadBlock(number, from, to);
  }

  /** A block for a scan, which reads further ahead the longer it runs and would only flush the cache. */
  scanBlock(number: number, stats: ReadStats, ahead: ReadAhead, reverse: boolean): Block {
    const cached = this.cachedBlock(number, stats);
    if (cached) return cached;
    const handle = this.handleOf(number);
    const { position, size } = handle;
    if (position < ahead.position || position + size > ahead.position + ahead.size) {
      const wanted = Math.max(size, Math.min(2 * ahead.size, MAX_READ_AHEAD_BYTES));
      const length = Math.min(wanted, reverse ? position + size : this.info.bytes - position);
      if (length !== ahead.size) ahead.buffer = roomFor(length);
      ahead.size = length;
      ahead.position = reverse ? position + size - length : position;
      this.input.read(ahead.buffer.bytes.subarray(0, length), ahead.position, () => true);
    }
    const start = position - ahead.position;
    const isIntact = isIntactFrame(ahead.buffer.bytes.subarray(start, start + size), position);
    return (isIntact ? peekFrame(ahead.buffer, start, size) : this.peek(handle)).excerpt(excerpts);
  }

  private cachedBlock(number: number, stats: ReadStats): Block | undefined {
    const block = this.cache.blockAt(this.dataBlocks.getFloat64(8 * number, true));
    if (block) stats.blocksCached++;
    else stats.blocksRead++;
    return block;
  }

  private get footer(): Footer {
    return this.loadedFooter ?? this.loadFooter();
  }

  private loadFooter(): Footer {
    const position = this.info.bytes - FOOTER_FRAME_BYTES;
    const footer = decodeFooter(this.peek({ position, size: FOOTER_FRAME_BYTES }));
    this.dataBlocks = new DataView(new ArrayBuffer(8 * footer.blockCount));
    this.indexBlocks = new Float64Array(Math.ceil(footer.blockCount / INDEX_FANOUT));
    this.filterPages = new Float64Array(footer.filterPageCount);
    this.loadedFooter = footer;
    return footer;
  }

  private get root(): IndexBlock {
    return this.loadedRoot ?? this.loadRoot();
  }

  private loadRoot(): IndexBlock {
    const { view, start } = this.peek(this.footer.root).excerpt(new Arena(0));
    this.loadedRoot = new IndexBlock(view, start);
    return this.loadedRoot;
  }

  private loadBlock(number: number, from: Key | undefined, to: Key | undefined): Block {
    if (this.cache.wantsAnother()) return this.keepBlock(number);
    const furthest = from && to && isBefore(to, from) ? from : to;
    return this.peek(this.handleOf(number), furthest && reaches(furthest)).excerpt(excerpts, from, to);
  }

  private keepBlock(number: number): Block {
    const { cache } = this;
    const bound = this.boundOf(number);
    const shared = { before: number > 0 ? this.boundOf(number - 1).length - 1 : 0, after: bound.length - 1 };
    const address = cache.keep(this.peek(this.handleOf(number)), number + 1 < this.blockCount ? bound : undefined);
    this.dataBlocks.setFloat64(8 * number, address, true);
    addShortcuts(cache, address, shared, this.number, this.shape);
    return cache.blockAt(address)!;
  }

  /** The index block that leads to a data block, of which `touched` bytes start to load at once. */
  private indexOf(block: number, touched = 0): IndexBlock {
    const number = Math.floor(block / INDEX_FANOUT);
    const { view, end } = this.cache.slabOf(this.indexBlocks[number]!) ?? this.loadIndexBlock(number);
    const start = startOf(this.indexBlocks[number]!);
    touch(view, start, Math.min(start + touched, end - 1));
    return new IndexBlock(view, start);
  }

  private loadIndexBlock(number: number): Block {
    this.indexBlocks[number] = this.cache.keep(this.peek(this.root.handle(number)));
    return this.cache.slabOf(this.indexBlocks[number]!)!;
  }

  private loadFilterPage(number: number): Block {
    const { root } = this.footer;
    const size = FRAME_OVERHEAD_BYTES + FILTER_PAGE_BYTES;
    this.filterPages[number] = this.cache.keep(
      this.peek({ position: root.position + root.size + number * size, size }),
    );
    return this.cache.slabOf(this.filterPages[number]!)!;
  }

  private handleOf(block: number): Handle {
    return this.indexOf(block).handle(block % INDEX_FANOUT);
  }

  /** A block that is good only until the next is peeked at, and only as far as was enough. */
  private peek({ position, size }: Handle, isEnough?: IsEnough): Block {
    const fits = size + LZ4_SLACK_BYTES <= frames.end;
    const buffer = fits ? frames : roomFor(size);
    const frame = fits ? new Uint8Array(frameMemory, 0, size) : buffer.bytes.subarray(0, size);
    this.input.read(frame, position, () => isIntactFrame(frame, position));
    return peekFrame(buffer, 0, size, isEnough);
  }
}

function roomFor(frameBytes: number): Block {
  return new Block(Buffer.allocUnsafe(frameBytes + LZ4_SLACK_BYTES));
}

/** Says when a block has been decoded up to a key that is not before `key`. It compares only the last key so far. */
function reaches(key: Key): IsEnough {
  let next = 0;
  return (view, size) => {
    let last = -1;
    for (; next + ENTRY_HEADER_BYTES <= size && keyEndOf(view, next) <= size; next = entryEndOf(view, next))
      last = next;
    return last >= 0 && !isEntryBefore(view, last, key);
  };
}
