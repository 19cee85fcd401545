// LZ4 for single blocks, with the raw length in front. The addon loads on first use, since that takes several ms.
import { createRequire } from 'node:module';
import { copyWord } from '../base/bytes.js';

let addon: typeof import('lz4-napi') | undefined;

function lz4(): typeof import('lz4-napi') {
  addon ??= createRequire(import.meta.url)('lz4-napi') as typeof import('lz4-napi');
  return addon;
}

export const compressBlock = (raw: Buffer): Buffer => lz4().compressSync(raw);

export const decompressBlock = (packed: Buffer): Buffer => lz4().uncompressSync(packed);

/** How far `decompressInto` may read past the end of its input, and write past that of its output. */
export const LZ4_SLACK_BYTES = 16;
const SIZE_BYTES = 4;
const MIN_MATCH_BYTES = 4;
const BYTES_PER_QUESTION = 384;

/** Whether the output so far will do. */
export type IsEnough = (output: DataView, size: number) => boolean;

export const rawSizeOf = (packed: DataView, start: number): number => packed.getUint32(start, true);

/**
 * Decompresses a block to the start of `target`. The addon can only return a new Buffer, and for a small block making
 * and collecting that costs twice as much as this.
 */
export function decompressInto(
  packed: DataView,
  start: number,
  end: number,
  target: DataView,
  isEnough?: IsEnough,
): void {
  for (let from = start + SIZE_BYTES, to = 0, asked = 0; ; ) {
    if (to > asked + BYTES_PER_QUESTION) {
      if (isEnough?.(target, to)) return;
      asked = to;
    }
    const token = packed.getUint8(from++);
    let size = token >> 4;
    for (let more = size === 15 ? 255 : 0; more === 255; size += more) more = packed.getUint8(from++);
    copyAhead(packed, from, target, to, size);
    from += size;
    to += size;
    if (from >= end) return;

    const distance = packed.getUint16(from, true);
    from += 2;
    size = token & 15;
    for (let more = size === 15 ? 255 : 0; more === 255; size += more) more = packed.getUint8(from++);
    size += MIN_MATCH_BYTES;
    if (distance >= 8) copyAhead(target, to - distance, target, to, size);
    else for (let i = to; i < to + size; i++) target.setUint8(i, target.getUint8(i - distance));
    to += size;
  }
}

const HASH_BITS = 12;
/** The format wants a block to end in literals: no match starts in its last 12 bytes, or reaches into its last 5. */
const UNMATCHED_BYTES = 12;
const LAST_LITERALS = 5;
/** The search takes longer strides for each 32 places in a row at which it has found nothing. */
const STRIDE_SHIFT = 5;

/** Where each hash of four bytes was last seen. */
const seen = new Uint16Array(1 << HASH_BITS);

/** The most room that `compressInto` needs. */
export const packedRoomFor = (size: number): number => size + (size >> 7) + 2 * LZ4_SLACK_BYTES;

/**
 * Compresses the first `size` bytes of `raw`, at most 64 KiB, to `start` of `target`, and returns where they end. For a
 * block of 2 KiB that takes half as long as a call to the addon.
 */
export function compressInto(raw: DataView, size: number, target: DataView, start: number): number {
  seen.fill(0);
  target.setUint32(start, size, true);
  let to = start + SIZE_BYTES;
  let done = 0;
  for (let at = 1, misses = 0; at < size - UNMATCHED_BYTES; ) {
    const word = raw.getInt32(at, true);
    const hash = Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS);
    const distance = at - seen[hash]!;
    seen[hash] = at;
    if (raw.getInt32(at - distance, true) !== word) {
      at += 1 + (misses++ >> STRIDE_SHIFT);
      continue;
    }
    const end = matchEnd(raw, at + MIN_MATCH_BYTES, distance, size - LAST_LITERALS);
    while (at > done && at > distance && raw.getUint8(at - 1) === raw.getUint8(at - 1 - distance)) at--;
    const extra = end - at - MIN_MATCH_BYTES;
    to = writeToken(target, to, at - done, extra);
    for (; done < at; done += 8, to += 8) copyWord(raw, done, target, to);
    to -= done - at;
    target.setUint16(to, distance, true);
    to = writeLongSize(target, to + 2, extra);
    at = done = end;
    misses = 0;
  }
  to = writeToken(target, to, size - done, 0);
  for (; done + 8 <= size; done += 8, to += 8) copyWord(raw, done, target, to);
  while (done < size) target.setUint8(to++, raw.getUint8(done++));
  return to;
}

function matchEnd(raw: DataView, from: number, distance: number, limit: number): number {
  let end = from;
  for (; end + 4 <= limit; end += 4) {
    const difference = raw.getInt32(end) ^ raw.getInt32(end - distance);
    if (difference !== 0) return end + (Math.clz32(difference) >> 3);
  }
  return end;
}

function writeToken(target: DataView, at: number, literals: number, extra: number): number {
  target.setUint8(at, (Math.min(literals, 15) << 4) | Math.min(extra, 15));
  return writeLongSize(target, at + 1, literals);
}

/** Writes what a token's four bits cannot hold of a size. */
function writeLongSize(target: DataView, start: number, size: number): number {
  let at = start;
  for (let rest = size - 15; rest >= 0; rest -= 255) target.setUint8(at++, Math.min(rest, 255));
  return at;
}

/** Copies at least `size` bytes, in order. */
function copyAhead(source: DataView, from: number, target: DataView, to: number, size: number): void {
  for (let i = 0; i < size; i += 16) {
    copyWord(source, from + i, target, to + i);
    copyWord(source, from + i + 8, target, to + i + 8);
  }
}
