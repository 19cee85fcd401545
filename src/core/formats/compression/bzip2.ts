// Drives unbzip2-stream's decoder one block at a time. Its own stream decodes all that it holds without waiting for the
// reader, and a megabyte of bzip2 can hold gigabytes.
import { MIB } from '../../base/units.js';
import type { Pieces } from '../compression.js';
import { CorruptData, truncated } from './corrupt-data.js';

/** The decoder cannot wait for input, so it runs only with a whole block in hand: 900,000 codes of up to 20 bits. */
const MAX_BLOCK_BYTES = 2.5 * MIB;

export async function* decompressBzip2(input: Pieces): AsyncGenerator<Buffer> {
  const { default: bzip2 } = await import('unbzip2-stream/lib/bzip2.js');
  const bits = new BitReader();
  const read = (count: number | null): number => bits.read(count ?? bits.spareBits);
  const work = new Int32Array(900_000);
  let output = Buffer.allocUnsafe(MIB);
  let length = 0;
  let blockSize = 0;
  /** Null between streams. */
  let streamCrc: number | null = null;

  const emit = (byte: number): void => {
    if (length === output.length) output = Buffer.concat([output], 2 * length);
    output[length++] = byte;
  };

  function* decodeWhileOver(reserveBytes: number): Generator<Buffer> {
    while (bits.unreadBytes > reserveBytes) {
      length = 0;
      try {
        if (streamCrc === null) blockSize = 100_000 * bzip2.header(read);
        streamCrc = bzip2.decompress(read, emit, work, blockSize, streamCrc ?? 0);
      } catch (error) {
        throw error instanceof CorruptData ? error : new CorruptData(`the data before byte ${bits.offset} is damaged`);
      }
      if (length > 0) yield Buffer.from(output.subarray(0, length));
    }
  }

  for await (const piece of input) {
    bits.add(piece);
    yield* decodeWhileOver(MAX_BLOCK_BYTES);
  }
  yield* decodeWhileOver(0);
  if (streamCrc !== null || blockSize === 0) throw truncated();
}

class BitReader {
  /** How many of the low bits of `word` are unread. Always under 8 between calls. */
  spareBits = 0;
  private word = 0;
  private bytes = Buffer.alloc(0);
  private position = 0;
  private end = 0;
  private dropped = 0;

  get unreadBytes(): number {
    return this.end - this.position;
  }

  get offset(): number {
    return this.dropped + this.position;
  }

  add(piece: Uint8Array): void {
    if (this.end + piece.length > this.bytes.length) {
      const unread = this.bytes.subarray(this.position, this.end);
      this.bytes = Buffer.concat([unread, piece], 2 * (unread.length + piece.length));
      this.dropped += this.position;
      this.position = 0;
      this.end = unread.length;
    }
    this.bytes.set(piece, this.end);
    this.end += piece.length;
  }

  read(count: number): number {
    if (count > 24) return (this.read(count - 16) << 16) | this.read(16);
    for (; this.spareBits < count; this.spareBits += 8) {
      if (this.position === this.end) throw truncated();
      this.word = (this.word << 8) | this.bytes[this.position++]!;
    }
    this.spareBits -= count;
    return (this.word >>> this.spareBits) & ((1 << count) - 1);
  }
}
