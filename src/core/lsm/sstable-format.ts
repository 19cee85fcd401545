// An SSTable is a sequence of frames:
//
// | data block… | index block… | root block | filter page… | footer |
//
// A data block is entries in key order. An index block leads to 64 data blocks, and the root to all index blocks.
//
// frame:   | codec u8 | payload | crc32 u32 |
// footer:  | root's position u48 | root's size u32 | data blocks u32 | filter pages u32 | version u16 |, uncompressed
//
// Little-endian. The checksum covers the codec and payload and starts from the frame's position, so a frame that was
// written to the wrong place fails too. Codec 0 is none; 1 is the payload's size as a u32 and then an LZ4 block.
import { crc32 } from 'node:zlib';
import { SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';
import {
  compressBlock,
  decompressBlock,
  decompressInto,
  type IsEnough,
  LZ4_SLACK_BYTES,
  rawSizeOf,
} from '../formats/lz4.js';
import { Block } from './block.js';
import type { WriteBatch } from './entry.js';

const PAYLOAD_AT = 1;
const CHECKSUM_BYTES = 4;
export const FRAME_OVERHEAD_BYTES = PAYLOAD_AT + CHECKSUM_BYTES;
const FOOTER_BYTES = 20;
export const FOOTER_FRAME_BYTES = FRAME_OVERHEAD_BYTES + FOOTER_BYTES;
const VERSION = 1;
const PLAIN = 0;
const LZ4 = 1;
/** The CRC-32 of any bytes that are followed by their own. */
const RESIDUE = 0x2144df1c;

export interface Handle {
  position: number;
  size: number;
}

export interface Footer {
  root: Handle;
  blockCount: number;
  filterPageCount: number;
}

/** The addon decompresses larger blocks faster. */
const SMALL_BLOCK_BYTES = 16 * KIB;
/** A payload that compression leaves larger than this share of itself is stored as it is, and read faster. */
const WORTHWHILE_SHARE = 0.875;

/** Adds a frame to the end of `target`, and says whether it is compressed. */
export function encodeFrame(payload: Buffer, position: number, compress: boolean, target: WriteBatch): boolean {
  const packed = compress ? compressBlock(payload) : payload;
  const isPacked = packed.length < payload.length * WORTHWHILE_SHARE;
  const stored = isPacked ? packed : payload;
  target.begin(FRAME_OVERHEAD_BYTES + stored.length);
  const { buffer, view, size: start } = target;
  const end = start + PAYLOAD_AT + stored.length;
  view.setUint8(start, isPacked ? LZ4 : PLAIN);
  buffer.set(stored, start + PAYLOAD_AT);
  view.setUint32(end, crc32(buffer.subarray(start, end), position >>> 0), true);
  target.size = end + CHECKSUM_BYTES;
  return isPacked;
}

export function isIntactFrame(frame: Uint8Array, position: number): boolean {
  return crc32(frame, position >>> 0) === RESIDUE;
}

const scratch = new Block(Buffer.allocUnsafeSlow(SMALL_BLOCK_BYTES + LZ4_SLACK_BYTES));

/**
 * The payload of the frame at `start` of `source`, which has LZ4_SLACK_BYTES after it. It is good only while `source`
 * is, until the next is peeked at, and as far as was enough.
 */
export function peekFrame({ bytes, view }: Block, start: number, size: number, isEnough?: IsEnough): Block {
  const from = start + PAYLOAD_AT;
  const to = start + size - CHECKSUM_BYTES;
  if (view.getUint8(start) === PLAIN) return new Block(bytes, view, from, to);
  const rawSize = rawSizeOf(view, from);
  if (rawSize > SMALL_BLOCK_BYTES) return new Block(decompressBlock(bytes.subarray(from, to)));
  decompressInto(view, from, to, scratch.view, isEnough);
  return new Block(scratch.bytes, scratch.view, 0, rawSize);
}

export function encodeFooter({ root, blockCount, filterPageCount }: Footer): Buffer {
  const bytes = Buffer.alloc(FOOTER_BYTES);
  bytes.writeUIntLE(root.position, 0, 6);
  bytes.writeUInt32LE(root.size, 6);
  bytes.writeUInt32LE(blockCount, 10);
  bytes.writeUInt32LE(filterPageCount, 14);
  bytes.writeUInt16LE(VERSION, 18);
  return bytes;
}

export function decodeFooter({ bytes, start }: Block): Footer {
  const version = bytes.readUInt16LE(start + 18);
  if (version > VERSION) {
    throw new SengiError('NEWER_FORMAT', `an SSTable has format ${version}, and this sengi reads up to ${VERSION}`, {
      remedy: 'Upgrade sengi.',
    });
  }
  return {
    root: { position: bytes.readUIntLE(start, 6), size: bytes.readUInt32LE(start + 6) },
    blockCount: bytes.readUInt32LE(start + 10),
    filterPageCount: bytes.readUInt32LE(start + 14),
  };
}
