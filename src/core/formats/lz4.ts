// LZ4 for single blocks, with the raw length in front. The addon loads on first use, since that takes several ms.
import { createRequire } from 'node:module';

let addon: typeof import('lz4-napi') | undefined;

function lz4(): typeof import('lz4-napi') {
  addon ??= createRequire(import.meta.url)('lz4-napi') as typeof import('lz4-napi');
  return addon;
}

export const compressBlock = (raw: Buffer): Buffer => lz4().compressSync(raw);

export const decompressBlock = (packed: Buffer): Buffer => lz4().uncompressSync(packed);
