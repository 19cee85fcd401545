import assert from 'node:assert';
import { KIB, MIB } from '../base/units.js';
import { buildFilter, FILTER_PAGE_BYTES, hashEntry, type PrefixEnd, wholeKey } from './bloom.js';
import { ENTRY_HEADER_BYTES, keyEndOf, TOMBSTONE, valueSizeOf, WriteBatch } from './entry.js';
import { encodeIndex, INDEX_FANOUT } from './index-block.js';
import { compareKeys, sharedBytes } from './keys.js';
import { encodeFooter, encodeFrame } from './sstable-format.js';
import type { SSTableInfo, SSTableOutput } from './storage.js';

export interface SSTableOptions {
  /** The size, before compression, past which a block ends: between two groups of keys, or else at twice this. */
  blockBytes?: number;
  compress?: boolean;
  /** Where the part of a key that the Bloom filter holds ends. By default it holds whole keys. */
  filteredEnd?: PrefixEnd;
}

export const DEFAULT_BLOCK_BYTES = 2 * KIB;
const DRAIN_BYTES = MIB;
/** Each time that this many blocks in a row have not compressed, one more goes untried after each that does not. */
const FAILURES_PER_SKIP = 4;
const MAX_SKIPS = 16;

/** Takes entries in rising order of key, without waiting. The caller awaits `drain()` whenever `full` is set. */
export class SSTableWriter {
  full = false;
  private entries = 0;
  private tombstones = 0;
  private readonly blockBytes: number;
  private readonly block = new WriteBatch(16 * KIB);
  private lastEntry = 0;
  private firstKey: Buffer | undefined;
  /** Of the data blocks that no index block has yet. */
  private bounds: Buffer[] = [];
  private positions = [0];
  private readonly indexBlocks: { bytes: Buffer; bound: Buffer }[] = [];
  private failures = 0;
  private skips = 0;
  private blockCount = 0;
  private hashes = new Int32Array(KIB);
  private hashCount = 0;
  private readonly frames = new WriteBatch(64 * KIB);
  /** The bytes of the blocks that have ended. */
  position = 0;

  constructor(
    private readonly output: SSTableOutput,
    private readonly options: SSTableOptions,
  ) {
    this.blockBytes = options.blockBytes ?? DEFAULT_BLOCK_BYTES;
  }

  add(source: DataView, entry: number): void {
    const { block, lastEntry } = this;
    const keyStart = entry + ENTRY_HEADER_BYTES;
    const keyEnd = keyEndOf(source, entry);
    const lastStart = lastEntry + ENTRY_HEADER_BYTES;
    const lastEnd = keyEndOf(block.view, lastEntry);
    if (this.entries++ > 0) assert(compareKeys(block.view, lastStart, lastEnd, source, keyStart, keyEnd) < 0);
    const beginsGroup = this.addHash(hashEntry(source, entry, this.options.filteredEnd ?? wholeKey));
    if (block.size >= (beginsGroup ? 1 : 2) * this.blockBytes) {
      const shared = sharedBytes(
        block.view,
        lastStart,
        source,
        keyStart,
        Math.min(lastEnd - lastStart, keyEnd - keyStart),
      );
      const bound = Buffer.allocUnsafe(shared + 1);
      for (let i = 0; i <= shared; i++) bound[i] = source.getUint8(keyStart + i);
      this.endBlock(bound);
    }
    if (valueSizeOf(source, entry) === TOMBSTONE) this.tombstones++;
    this.lastEntry = block.size;
    block.copy(source, entry);
  }

  async drain(): Promise<void> {
    await this.output.write(this.frames.bytes());
    this.frames.size = 0;
    this.full = false;
  }

  /** Needs at least one entry. */
  async finish(): Promise<SSTableInfo> {
    const lastKey = keyAt(this.block, this.lastEntry);
    this.endBlock(Buffer.concat([lastKey], lastKey.length + 1));
    if (this.bounds.length > 0) this.endIndexBlock();
    const positions = [this.position, ...this.indexBlocks.map(({ bytes }) => this.addFrame(bytes))];
    const position = this.position;
    const bounds = this.indexBlocks.map(({ bound }) => bound);
    const root = { position, size: this.addFrame(encodeIndex(this.firstKey!, bounds, positions)) - position };
    const filter = buildFilter(this.hashes.subarray(0, this.hashCount));
    for (let at = 0; at < filter.length; at += FILTER_PAGE_BYTES) {
      this.addFrame(filter.subarray(at, at + FILTER_PAGE_BYTES), false);
    }
    const filterPageCount = filter.length / FILTER_PAGE_BYTES;
    this.addFrame(encodeFooter({ root, blockCount: this.blockCount, filterPageCount }), false);
    await this.drain();
    const file = await this.output.finish();
    return {
      file,
      bytes: this.position,
      entries: this.entries,
      tombstones: this.tombstones,
      firstKey: this.firstKey!,
      lastKey,
    };
  }

  /** False if it is the same as the last. */
  private addHash(hash: number): boolean {
    if (this.hashCount > 0 && this.hashes[this.hashCount - 1] === hash) return false;
    if (this.hashCount === this.hashes.length) {
      const larger = new Int32Array(2 * this.hashCount);
      larger.set(this.hashes);
      this.hashes = larger;
    }
    this.hashes[this.hashCount++] = hash;
    return true;
  }

  private endBlock(bound: Buffer): void {
    this.firstKey ??= keyAt(this.block, 0);
    this.positions.push(this.addFrame(this.block.bytes()));
    this.block.size = 0;
    this.blockCount++;
    if (this.bounds.push(bound) === INDEX_FANOUT) this.endIndexBlock();
  }

  private endIndexBlock(): void {
    const { bounds, indexBlocks } = this;
    const bytes = encodeIndex(indexBlocks.at(-1)?.bound ?? this.firstKey!, bounds, this.positions);
    indexBlocks.push({ bytes, bound: Buffer.copyBytesFrom(bounds.at(-1)!) });
    this.bounds = [];
    this.positions = [this.position];
  }

  /** Returns where it ends. */
  private addFrame(payload: Buffer, compress = this.options.compress ?? false): number {
    const { frames } = this;
    const start = frames.size;
    const isTried = compress && this.skips-- <= 0;
    const isPacked = encodeFrame(payload, this.position, isTried, frames);
    if (isTried) {
      this.failures = isPacked ? 0 : this.failures + 1;
      this.skips = Math.min(MAX_SKIPS, Math.floor(this.failures / FAILURES_PER_SKIP));
    }
    this.position += frames.size - start;
    this.full = frames.size >= DRAIN_BYTES;
    return this.position;
  }
}

function keyAt({ buffer, view }: WriteBatch, entry: number): Buffer {
  return Buffer.from(buffer.subarray(entry + ENTRY_HEADER_BYTES, keyEndOf(view, entry)));
}
