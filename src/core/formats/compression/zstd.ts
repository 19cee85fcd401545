// Node 20 has no zstd, so both directions use libzstd compiled to WebAssembly.
import { KIB, MIB } from '../../base/units.js';
import type { Pieces } from '../compression.js';
import { CorruptData, truncated } from './corrupt-data.js';

interface Libzstd {
  memory: { buffer: ArrayBuffer };
  malloc(bytes: number): number;
  free(pointer: number): void;
  /** The length of the output, or negative on an error. */
  ZSTD_decompress(target: number, capacity: number, source: number, length: number): number;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  /** Negative on an error, zero at the end of a frame, and otherwise positive. */
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const BUFFER_BYTES = 256 * KIB;
const FRAME_BYTES = 4 * MIB;

/** By `ZSTD_ErrorCode`, in zstd_errors.h. */
const FAULTS: Record<number, string> = {
  10: 'a frame does not begin as zstd does',
  16: 'it needs a window of more than 128 MiB (it was made with --long)',
  22: 'a checksum does not match',
  32: 'it needs a dictionary',
};

let libzstd: Promise<Libzstd> | undefined;

/** zstddec's own loop ignores libzstd's errors and takes no asynchronous input, so only its instance is used. */
async function loadLibzstd(): Promise<Libzstd> {
  const { ZSTDDecoder } = await import('zstddec/stream');
  const decoder = new ZSTDDecoder();
  const adopt = decoder._init;
  let exports: unknown;
  decoder._init = (result) => {
    exports = result.instance.exports;
    adopt(result);
  };
  await decoder.init();
  return exports as Libzstd;
}

export async function* decompressZstd(input: Pieces): AsyncGenerator<Buffer> {
  libzstd ??= loadLibzstd();
  const zstd = await libzstd;
  const context = zstd.ZSTD_createDCtx();
  // Two structs of (pointer, size, position), ZSTD_inBuffer and ZSTD_outBuffer, and then the bytes of each.
  const structs = zstd.malloc(24 + 2 * BUFFER_BYTES);
  const [source, target] = [structs + 24, structs + 24 + BUFFER_BYTES];
  const fields = (): Uint32Array => new Uint32Array(zstd.memory.buffer, structs, 6); // Growing detaches a view.
  let status = 1;
  try {
    for await (const piece of input) {
      for (let start = 0; start < piece.length; start += BUFFER_BYTES) {
        const part = piece.subarray(start, start + BUFFER_BYTES);
        new Uint8Array(zstd.memory.buffer).set(part, source);
        for (let consumed = 0, full = false; consumed < part.length || (full && status > 0); ) {
          fields().set([source, part.length, consumed, target, BUFFER_BYTES, 0]);
          status = zstd.ZSTD_decompressStream(context, structs + 12, structs);
          if (status < 0) throw faultOf(status);
          consumed = fields()[2]!;
          const produced = fields()[5]!;
          full = produced === BUFFER_BYTES;
          if (produced > 0) yield Buffer.from(zstd.memory.buffer.slice(target, target + produced));
        }
      }
    }
    if (status !== 0) throw truncated();
  } finally {
    zstd.free(structs);
    zstd.ZSTD_freeDCtx(context);
  }
}

/** For blocks whose length is known, such as Parquet's pages. */
export async function loadBlockDecompressor(): Promise<(block: Uint8Array, length: number) => Uint8Array> {
  libzstd ??= loadLibzstd();
  const zstd = await libzstd;
  return (block, length) => {
    const source = zstd.malloc(block.length + length);
    if (source === 0) throw new CorruptData(`a block claims to hold ${length} bytes`);
    const target = source + block.length;
    new Uint8Array(zstd.memory.buffer).set(block, source);
    const produced = zstd.ZSTD_decompress(target, length, source, block.length);
    const bytes = new Uint8Array(zstd.memory.buffer, target, Math.max(0, produced)).slice();
    zstd.free(source);
    if (produced < 0) throw faultOf(produced);
    return bytes;
  };
}

function faultOf(status: number): CorruptData {
  return new CorruptData(FAULTS[-status] ?? `the data is damaged (zstd error ${-status})`);
}

/** Writes a frame for every few MiB: the library has one streaming context, which two files could not share. */
export async function* compressZstd(input: Pieces): AsyncGenerator<Buffer> {
  const zstd = await (await import('@hpcc-js/wasm-zstd')).Zstd.load();
  // Its own copy of the result goes through an array of numbers, which takes three times as long as compressing.
  const heap = Reflect.get(zstd, '_mainModule');
  heap.heapToUint8Array = (block: unknown): Uint8Array => heap.heapView(block).slice();
  const frame = Buffer.allocUnsafe(FRAME_BYTES);
  let length = 0;
  for await (const piece of input) {
    for (let start = 0; start < piece.length; ) {
      if (length === FRAME_BYTES) {
        yield Buffer.from(zstd.compress(frame));
        length = 0;
      }
      const part = piece.subarray(start, start + FRAME_BYTES - length);
      frame.set(part, length);
      length += part.length;
      start += part.length;
    }
  }
  yield Buffer.from(zstd.compress(frame.subarray(0, length)));
}
