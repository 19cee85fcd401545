import { viewOf } from '../base/bytes.js';

/** Hands out room in slabs, since a Buffer and a view for each small piece would cost more than filling it. */
export class Arena {
  /** The slab in which room was last taken. No room is ever used twice, so a slab lives as long as any of its pieces. */
  memory = new ArrayBuffer(0);
  bytes = Buffer.from(this.memory);
  view = viewOf(this.bytes);
  private used = 0;

  constructor(private readonly slabBytes: number) {}

  /** Returns where the room starts, which is a multiple of 16. */
  take(size: number): number {
    if (this.used + size >= this.bytes.length) {
      this.bytes = Buffer.allocUnsafeSlow(Math.max(size, this.slabBytes));
      this.memory = this.bytes.buffer;
      this.view = viewOf(this.bytes);
      this.used = 0;
    }
    const start = this.used;
    this.used += (size + 15) & ~15;
    return start;
  }
}
