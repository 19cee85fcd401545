import { StringCutter } from '../text/string-cutter.js';
import { type Integer, toInteger } from '../values.js';

/** Items that take no bytes, such as nulls, could otherwise be claimed without end. */
const MAX_EMPTY_ITEMS = 1 << 20;

/** Reads Avro's binary encoding, and throws rather than read past the end. */
export class AvroInput {
  position = 0;
  private readonly bytes: Buffer;
  private strings: StringCutter | undefined;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  /** Seven bits to a byte, the lowest first, with the top bit set on all but the last. */
  unsigned(): Integer {
    let value = 0;
    for (let weight = 1; weight < 2 ** 49; weight *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    let wide = BigInt(value);
    for (let shift = 49n, byte = 0x80; byte >= 0x80 && shift < 70n; shift += 7n) {
      byte = this.byte();
      wide |= BigInt(byte & 0x7f) << shift;
    }
    return wide;
  }

  /** Zigzag: 0, -1, 1, -2… Ints are written the same way. */
  long(): Integer {
    const value = this.unsigned();
    if (typeof value === 'bigint') return toInteger((value >> 1n) ^ -(value & 1n));
    return (value & 1) === 0 ? value / 2 : -(value + 1) / 2;
  }

  byte(): number {
    return this.bytes[this.take(1)]!;
  }

  float(): number {
    return this.bytes.readFloatLE(this.take(4));
  }

  double(): number {
    return this.bytes.readDoubleLE(this.take(8));
  }

  fixed(length: number): Buffer {
    return Buffer.from(this.bytes.subarray(this.take(length), this.position));
  }

  string(): string {
    this.strings ??= new StringCutter(this.bytes);
    return this.strings.cut(this.take(Number(this.long())), this.position);
  }

  /** Arrays and maps come in runs, each with its count. A negative count is followed by the run's length in bytes. */
  items(readItem: () => void): void {
    for (let count = Number(this.long()); count !== 0; count = Number(this.long())) {
      if (count < 0) this.long();
      if (Math.abs(count) > this.remaining + MAX_EMPTY_ITEMS) throw new Error('a list has more items than fit');
      for (let i = Math.abs(count); i > 0; i--) readItem();
    }
  }

  private take(length: number): number {
    const start = this.position;
    if (!(length >= 0 && length <= this.bytes.length - start)) throw new Error('it ends within a row');
    this.position = start + length;
    return start;
  }
}
