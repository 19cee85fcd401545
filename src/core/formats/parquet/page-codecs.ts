// Decompresses pages: most at once, and a large one as it is read. DuckDB writes pages of up to 100 MB.
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { CompressionCodec, Compressors } from 'hyparquet';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { KIB } from '../../base/units.js';
import { decompress } from '../compression.js';
import { ByteWindow, PART_BYTES } from './byte-window.js';

/** Snappy's own compressor refers no farther back than this, although its format allows it. */
const HISTORY_BYTES = 64 * KIB;

type Expand = (stored: Uint8Array, size: number) => Uint8Array;

/** Takes the bytes of a page that are to come to `size`. */
export type Decompressor = (stored: ByteWindow, size: number, isLarge: boolean) => Promise<ByteWindow>;

let snappy: Promise<Expand> | undefined;

export async function loadDecompressor(codec: CompressionCodec, fileName: string): Promise<Decompressor> {
  const compressors = await loadCompressors(codec);
  const expand: Expand = (stored, size) => decompressPage(stored, size, codec, compressors);
  return async (stored, size, isLarge) => {
    if (isLarge && codec === 'UNCOMPRESSED') return stored;
    if (isLarge && codec === 'SNAPPY') return ByteWindow.over(snappyParts(stored, size, expand), size);
    if (isLarge && (codec === 'GZIP' || codec === 'ZSTD'))
      return ByteWindow.over(decompress(codec === 'GZIP' ? 'gzip' : 'zstd', stored.parts(), fileName), size);
    return ByteWindow.of(expand(await stored.take(stored.left), size));
  };
}

async function loadCompressors(codec: CompressionCodec): Promise<Compressors> {
  if (codec.startsWith('LZ4')) return (await import('hyparquet-compressors')).compressors;
  if (codec === 'ZSTD') return { ZSTD: await (await import('../compression/zstd.js')).loadBlockDecompressor() };
  if (codec === 'SNAPPY') {
    snappy ??= import('hysnappy').then((library) => library.snappyUncompressor());
    return { SNAPPY: await snappy };
  }
  return {
    GZIP: (page, length) => gunzipSync(page, { maxOutputLength: length + 1 }),
    BROTLI: (page, length) => brotliDecompressSync(page, { maxOutputLength: length + 1 }),
  };
}

/**
 * Snappy is a varint of its size and then elements, each a literal or a copy of earlier output. Some whole elements are
 * made a block of their own, by putting before them a literal of the output that they may refer to.
 */
async function* snappyParts(stored: ByteWindow, size: number, expand: Expand): AsyncGenerator<Uint8Array> {
  const again = stored.fork();
  stored.skip((await stored.peek(5)).findIndex((byte) => byte < 0x80) + 1);
  let history: Uint8Array = Uint8Array.of(0);
  for (let [given, wanted] = [0, PART_BYTES]; stored.left > 0; ) {
    const bytes = await stored.peek(wanted);
    const { end, output, reach } = wholeElements(bytes);
    if (reach > Math.min(given, HISTORY_BYTES) || given + output > size || (end === 0 && wanted >= stored.left)) {
      yield expand(await again.take(again.left), size).subarray(given);
      return;
    }
    wanted = end === 0 ? 2 * wanted : PART_BYTES;
    const total = history.length + output;
    const head = Uint8Array.of(...varint(total), 61 << 2, history.length - 1, (history.length - 1) >> 8);
    const plain = expand(Buffer.concat([head, history, bytes.subarray(0, end)]), total);
    stored.skip(end);
    yield plain.subarray(history.length);
    history = plain.subarray(-HISTORY_BYTES);
    given += output;
  }
}

const varint = (value: number): number[] => (value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)]);

/** Where about a part's worth of elements ends, how much they give, and how far before that they refer. */
function wholeElements(bytes: Uint8Array): { end: number; output: number; reach: number } {
  let [end, output, reach] = [0, 0, 0];
  while (end < bytes.length && output < PART_BYTES) {
    const kind = bytes[end]! & 3;
    const high = bytes[end]! >> 2;
    const extra = kind === 0 ? Math.max(0, high - 59) : kind === 3 ? 4 : kind;
    if (end + extra >= bytes.length) break;
    let number = 0;
    for (let i = extra; i > 0; i--) number = 256 * number + bytes[end + i]!;
    const length = kind === 1 ? (high & 7) + 4 : (kind === 0 && extra > 0 ? number : high) + 1;
    const next = end + 1 + extra + (kind === 0 ? length : 0);
    if (next > bytes.length) break;
    if (kind > 0) reach = Math.max(reach, (kind === 1 ? ((high >> 3) << 8) | number : number) - output);
    end = next;
    output += length;
  }
  return { end, output, reach };
}
