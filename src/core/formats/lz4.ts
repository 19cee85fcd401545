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

/** Copies at least `size` bytes, in order. */
function copyAhead(source: DataView, from: number, target: DataView, to: number, size: number): void {
  for (let i = 0; i < size; i += 16) {
    copyWord(source, from + i, target, to + i);
    copyWord(source, from + i + 8, target, to + i + 8);
  }
}
