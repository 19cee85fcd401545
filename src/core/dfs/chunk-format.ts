// A replica is a file named by its chunk's id, which never changes once it is written.
//
// 0                     bytes
// | data: `bytes` bytes | crc32 u32, one for each block of the data |
// Little-endian. A block is `blockBytes` long, but for the last. Its checksum starts from that of the text
// `ID@OFFSET`, so bytes that are sound but lie in the wrong chunk or the wrong place fail too.
import { crc32 } from 'node:zlib';
import { KIB } from '../base/units.js';
import type { Chunk } from './api.js';

export const DEFAULT_BLOCK_BYTES = 64 * KIB;
const CHECKSUM_BYTES = 4;

export function checksumSeed(id: string, offset: number): number {
  return crc32(`${id}@${offset}`);
}

export function checksumTableBytes({ bytes, blockBytes }: Chunk): number {
  return Math.ceil(bytes / blockBytes) * CHECKSUM_BYTES;
}

export function replicaBytes(chunk: Chunk): number {
  return chunk.bytes + checksumTableBytes(chunk);
}

export function encodeChecksums(checksums: readonly number[]): Buffer {
  const table = Buffer.allocUnsafe(checksums.length * CHECKSUM_BYTES);
  for (const [i, checksum] of checksums.entries()) table.writeUInt32LE(checksum, i * CHECKSUM_BYTES);
  return table;
}

/** `block` is the whole block that starts at `offset`. */
export function isIntactBlock(chunk: Chunk, table: Buffer, offset: number, block: Uint8Array): boolean {
  const expected = table.readUInt32LE((offset / chunk.blockBytes) * CHECKSUM_BYTES);
  return crc32(block, checksumSeed(chunk.id, offset)) === expected;
}
