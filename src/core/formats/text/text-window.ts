import { formatSize, KIB } from '../../base/units.js';
import { badRowError } from '../bad-rows.js';
import type { DataFile, Layout } from '../format.js';
import { isSeekable, MAX_ROW_BYTES, textPieces } from './text-file.js';

/** Small enough that the bytes, and the offsets made from them, are still in the processor's cache when they are used. */
export const STEP_BYTES = 64 * KIB;

/** This many zeros follow the text, so that a scan can read whole words and needs no test for the end. */
export const PADDING_BYTES = 64;

/**
 * Slides over a file's text. It always begins where the reader stopped, and grows until a whole row fits. `bytes` is
 * aligned to a word, and after the padding has room for as many bytes again, which the reader may use.
 */
export class TextWindow {
  bytes = Buffer.alloc(0);
  length = 0;
  /** The position in the text of `bytes[0]`. */
  offset: number;
  /** Whether the text ends where the window does. */
  isLast = false;
  private readonly file: DataFile;
  private readonly layout: Layout;
  private readonly pieces: AsyncGenerator<Uint8Array>;
  private readonly stepBytes: number;
  private piece: Uint8Array = new Uint8Array(0);
  private bytesToSkip: number;

  constructor(file: DataFile, layout: Layout, start: number, likelyEnd: number, stepBytes = STEP_BYTES) {
    this.file = file;
    this.layout = layout;
    this.stepBytes = stepBytes;
    this.offset = start;
    this.bytesToSkip = isSeekable(layout) ? 0 : start;
    this.pieces = textPieces(file, layout, start - this.bytesToSkip, likelyEnd);
  }

  /** Drops the first `consumed` bytes and reads more. */
  async advance(consumed: number): Promise<void> {
    const kept = this.bytes.subarray(consumed, this.length);
    this.offset += consumed;
    if (kept.length >= MAX_ROW_BYTES) {
      const reason = `the row is longer than ${formatSize(MAX_ROW_BYTES)}`;
      throw await badRowError(this.file, this.layout, { position: this.offset, reason });
    }
    // Doubling keeps the cost of scanning a long row again and again in proportion to its length.
    // A small file gets a small buffer, with one byte more so that its end is seen.
    const left = isSeekable(this.layout) ? Math.max(0, this.file.size - this.offset) + 1 : Infinity;
    const wanted = Math.min(Math.max(this.stepBytes, 2 * kept.length), MAX_ROW_BYTES, left);
    const capacity = 2 * wanted + PADDING_BYTES;
    if (capacity > this.bytes.length) this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.length = kept.copy(this.bytes);
    while (this.length < wanted && !this.isLast) {
      if (this.piece.length === 0) await this.nextPiece();
      const part = this.piece.subarray(0, wanted - this.length);
      this.bytes.set(part, this.length);
      this.length += part.length;
      this.piece = this.piece.subarray(part.length);
    }
    this.bytes.fill(0, this.length, this.length + PADDING_BYTES);
  }

  async close(): Promise<void> {
    await this.pieces.return(undefined);
  }

  private async nextPiece(): Promise<void> {
    const next = await this.pieces.next();
    if (next.done) {
      this.isLast = true;
      return;
    }
    this.piece = next.value.subarray(this.bytesToSkip);
    this.bytesToSkip -= next.value.length - this.piece.length;
  }
}
