// Reads an SSTable. Nothing is read until it is needed, and no byte is used before its frame's checksum has passed.
import { KIB } from '../base/units.js';
import { Block } from './block.js';
import type { BlockCache, BlockSlots } from './block-cache.js';
import { FILTER_PAGE_BYTES, filterPageOf, pageMayHold } from './bloom.js';
import { ENTRY_HEADER_BYTES, keyEndOf } from './entry.js';
import { isBefore, type Key, keyOf } from './keys.js';
import {
  decodeFooter,
  decodeFrame,
  decodeHandle,
  FOOTER_FRAME_BYTES,
  type Footer,
  FRAME_HEADER_BYTES,
  type Handle,
  INDEX_FANOUT,
  isIntactFrame,
} from './sstable-format.js';
import type { SSTableInfo, SSTableInput } from './storage.js';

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
  bytes: Buffer = Buffer.alloc(0);
  position = 0;
}

const MAX_READ_AHEAD_BYTES = 256 * KIB;

/** A frame is decoded as soon as it is read, so one buffer serves all but the largest. */
const frameBuffer = Buffer.allocUnsafeSlow(64 * KIB);

export class SSTable {
  private readonly firstKey: Key;
  private readonly lastKey: Key;
  private loadedFooter: Footer | undefined;
  private loadedRoot: Block | undefined;
  private dataBlocks: BlockSlots = [];
  private indexBlocks: BlockSlots = [];
  private filterPages: BlockSlots = [];

  constructor(
    readonly info: SSTableInfo,
    private readonly input: SSTableInput,
    private readonly cache: BlockCache,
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

  lastKeyOf(block: number): Buffer {
    const { bytes, view, entries } = this.indexBlock(Math.floor(block / INDEX_FANOUT));
    const entry = entries[block % INDEX_FANOUT]!;
    return bytes.subarray(entry + ENTRY_HEADER_BYTES, keyEndOf(view, entry));
  }

  mayHold(hash: number): boolean {
    const number = filterPageOf(hash, this.footer.filterPageCount);
    const page = this.filterPages[number] ?? this.loadFilterPage(number);
    page.used = true;
    return pageMayHold(page.bytes, hash);
  }

  /** The first block whose last key is not before `key`, or `blockCount`. */
  findBlock(key: Key): number {
    const { root } = this;
    const index = root.lowerBound(key);
    if (index === root.entries.length) return this.blockCount;
    return index * INDEX_FANOUT + this.indexBlock(index).lowerBound(key);
  }

  /** A block for a look-up, which the cache may keep. */
  block(number: number, stats: ReadStats): Block {
    const cached = this.cachedBlock(number, stats);
    return cached ?? this.cache.offer(this.dataBlocks, number, new Block(this.readFrame(this.handleOf(number))));
  }

  /** A block for a scan, which reads further ahead the longer it runs and would only flush the cache. */
  scanBlock(number: number, stats: ReadStats, ahead: ReadAhead, reverse: boolean): Block {
    const cached = this.cachedBlock(number, stats);
    if (cached) return cached;
    const handle = this.handleOf(number);
    const { position, size } = handle;
    if (position < ahead.position || position + size > ahead.position + ahead.bytes.length) {
      const wanted = Math.max(size, Math.min(2 * ahead.bytes.length, MAX_READ_AHEAD_BYTES));
      const length = Math.min(wanted, reverse ? position + size : this.info.bytes - position);
      if (length !== ahead.bytes.length) ahead.bytes = Buffer.allocUnsafe(length);
      ahead.position = reverse ? position + size - length : position;
      this.input.read(ahead.bytes, ahead.position, () => true);
    }
    const frame = ahead.bytes.subarray(position - ahead.position, position - ahead.position + size);
    return new Block(isIntactFrame(frame, position) ? decodeFrame(frame) : this.readFrame(handle));
  }

  private cachedBlock(number: number, stats: ReadStats): Block | undefined {
    const block = this.dataBlocks[number];
    if (block) {
      block.used = true;
      stats.blocksCached++;
    } else stats.blocksRead++;
    return block;
  }

  private get footer(): Footer {
    return this.loadedFooter ?? this.loadFooter();
  }

  private loadFooter(): Footer {
    const position = this.info.bytes - FOOTER_FRAME_BYTES;
    const footer = decodeFooter(this.readFrame({ position, size: FOOTER_FRAME_BYTES }));
    this.dataBlocks = new Array(footer.blockCount);
    this.indexBlocks = new Array(Math.ceil(footer.blockCount / INDEX_FANOUT));
    this.filterPages = new Array(footer.filterPageCount);
    this.loadedFooter = footer;
    return footer;
  }

  private get root(): Block {
    this.loadedRoot ??= new Block(this.readFrame(this.footer.root));
    return this.loadedRoot;
  }

  private indexBlock(number: number): Block {
    const block =
      this.indexBlocks[number] ??
      this.cache.admit(this.indexBlocks, number, new Block(this.readFrame(handleIn(this.root, number))));
    block.used = true;
    return block;
  }

  private loadFilterPage(number: number): Block {
    const { root } = this.footer;
    const size = FRAME_HEADER_BYTES + FILTER_PAGE_BYTES;
    const page = this.readFrame({ position: root.position + root.size + number * size, size });
    return this.cache.admit(this.filterPages, number, new Block(page));
  }

  private handleOf(block: number): Handle {
    return handleIn(this.indexBlock(Math.floor(block / INDEX_FANOUT)), block % INDEX_FANOUT);
  }

  private readFrame({ position, size }: Handle): Buffer {
    const frame = size <= frameBuffer.length ? frameBuffer.subarray(0, size) : Buffer.allocUnsafe(size);
    this.input.read(frame, position, () => isIntactFrame(frame, position));
    return decodeFrame(frame);
  }
}

function handleIn(index: Block, number: number): Handle {
  return decodeHandle(index.bytes, keyEndOf(index.view, index.entries[number]!));
}
