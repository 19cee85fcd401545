import { KIB } from '../../base/units.js';
import { Spare } from './spare.js';

export const PART_BYTES = 256 * KIB;

type Fill = (target: Uint8Array, position: number) => Promise<void>;

/** Slides over some bytes. It holds `aheadBytes` of them, or more if more are asked for at once. */
export class ByteWindow {
  private held: Uint8Array = new Uint8Array(0);

  /** `position` is that of what follows the bytes held. */
  constructor(
    private readonly fill: Fill,
    private position: number,
    private readonly end: number,
    private readonly aheadBytes = PART_BYTES,
    private readonly buffer = new Spare(Uint8Array),
  ) {}

  static of(bytes: Uint8Array): ByteWindow {
    const window = new ByteWindow(async () => {}, bytes.length, bytes.length);
    window.held = bytes;
    return window;
  }

  /** Over pieces that should come to `length` bytes. It can neither fork nor skip what it has not held. */
  static over(pieces: AsyncIterator<Uint8Array>, length: number): ByteWindow {
    let piece: Uint8Array | undefined = new Uint8Array(0);
    const fill: Fill = async (target, position) => {
      for (let filled = 0; filled < target.length; ) {
        if (piece?.length === 0) piece = (await pieces.next()).value;
        if (!piece) throw new Error('a page is shorter than it says');
        const part = piece.subarray(0, target.length - filled);
        target.set(part, filled);
        filled += part.length;
        piece = piece.subarray(part.length);
      }
      // A codec tests its checksum only at its end.
      for (; piece && position + target.length === length; piece = (await pieces.next()).value)
        if (piece.length > 0) throw new Error('a page is longer than it says');
    };
    return new ByteWindow(fill, 0, length);
  }

  get left(): number {
    return this.held.length + this.end - this.position;
  }

  get holdsAll(): boolean {
    return this.position >= this.end;
  }

  /** The next bytes, which are fewer than `count` only at the end. They are good until the next call. */
  async peek(count: number): Promise<Uint8Array> {
    const { held } = this;
    if (held.length < count && !this.holdsAll) {
      const bytes = this.buffer.take(Math.min(Math.max(count, this.aheadBytes), this.left));
      bytes.set(held);
      await this.fill(bytes.subarray(held.length), this.position);
      this.position += bytes.length - held.length;
      this.held = bytes;
    }
    return this.held.subarray(0, count);
  }

  skip(count: number): void {
    this.position += Math.max(0, count - this.held.length);
    this.held = this.held.subarray(count);
  }

  async take(count: number): Promise<Uint8Array> {
    const bytes = await this.peek(count);
    this.skip(bytes.length);
    return bytes;
  }

  /** Another window on the next bytes. It is good only until this one peeks again. */
  fork(count = this.left): ByteWindow {
    if (count <= this.held.length) return ByteWindow.of(this.held.subarray(0, count));
    const start = this.position - this.held.length;
    return new ByteWindow(this.fill, start, start + count);
  }

  async *parts(): AsyncGenerator<Uint8Array> {
    while (this.left > 0) yield this.take(PART_BYTES);
  }
}
