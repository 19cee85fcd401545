import { readExactly } from '../data-file.js';
import type { DataFile } from '../format.js';
import type { Chunk } from './row-group.js';
import type { Spare } from './spare.js';

/** Slides over the stored bytes of a column chunk. It holds `aheadBytes` of them, or more if a page is longer. */
export class ChunkBytes {
  private held: Uint8Array = new Uint8Array(0);
  /** Of what follows `held`. */
  private position: number;
  private readonly end: number;

  constructor(
    private readonly file: DataFile,
    chunk: Chunk,
    private readonly aheadBytes: number,
    private readonly buffer: Spare<Uint8Array>,
  ) {
    this.position = chunk.start;
    this.end = Math.min(file.size, this.position + chunk.storedBytes);
  }

  get left(): number {
    return this.held.length + this.end - this.position;
  }

  /** The next bytes, which are fewer than `count` only at the end. They are good until the next call. */
  async peek(count: number): Promise<Uint8Array> {
    const { held } = this;
    if (held.length < Math.min(count, this.left)) {
      const bytes = this.buffer.take(Math.min(Math.max(count, this.aheadBytes), this.left));
      bytes.set(held);
      await readExactly(this.file, bytes.subarray(held.length), this.position);
      this.position += bytes.length - held.length;
      this.held = bytes;
    }
    return this.held.subarray(0, count);
  }

  /** Passes over bytes that have been peeked at. */
  skip(count: number): void {
    this.held = this.held.subarray(count);
  }
}
