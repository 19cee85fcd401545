// Parquet's mix of repeated and bit-packed runs, in which levels and dictionary indexes are stored. hyparquet's decoder
// can loop for ever on damaged runs, whereas each run here moves on through the bytes or fails.
import { viewOf } from '../../base/bytes.js';
import { Spare } from './spare.js';

/** So that the number of each bit fits an int32. */
const MAX_BYTES = 0xfffffff;

/** Whether the bytes start with one run of at least `count` ones, as the levels of a page without nulls do. */
export function isAllOnes(bytes: Uint8Array, count: number): boolean {
  const [header, end] = headerAt(bytes, 0);
  return header % 2 === 0 && header / 2 >= count && bytes[end] === 1;
}

/** How many numbers are in the whole runs that the bytes start with, and where those end. */
export function wholeRuns(bytes: Uint8Array, width: number): { count: number; end: number } {
  for (let [count, end] = [0, 0]; ; ) {
    const [header, start] = headerAt(bytes, end);
    const length = Math.floor(header / 2);
    const next = start + (header % 2 ? length * width : (width + 7) >> 3);
    if (next > bytes.length) return { count, end };
    count += header % 2 ? 8 * length : length;
    end = next;
  }
}

/** A run's header and its end, which is past the bytes if they do not hold one. */
function headerAt(bytes: Uint8Array, start: number): [header: number, end: number] {
  for (let [at, header] = [start, 0]; at < Math.min(bytes.length, start + 5); at++) {
    header += (bytes[at]! & 0x7f) * 0x80 ** (at - start);
    if (bytes[at]! < 0x80) return [header, at + 1];
  }
  return [0, bytes.length + 1];
}

export function countOf(level: number, levels: Int32Array): number {
  let count = 0;
  for (let i = 0; i < levels.length; i++) count += Number(levels[i] === level);
  return count;
}

/** Decodes numbers of `width` bits, some at a time. */
export class RunReader {
  private readonly copy = new Spare(Uint8Array);
  private readonly output = new Spare(Int32Array);
  /** Zeros follow the runs, so that whole words can be read. */
  private view = viewOf(new Uint8Array(0));
  private length = 0;
  private width = 0;
  private most = 0;
  /** Where the next run starts. */
  private position = 0;
  /** Of the current run: how many numbers are left, and the bit at which the next starts, or -1 if all are `repeated`. */
  private left = 0;
  private bit = -1;
  private repeated = 0;

  /** Takes other runs. If they are indexes in a dictionary, `entries` is its size. */
  start(bytes: Uint8Array, width: number, entries = 2 ** 30): this {
    if (width > 31 || bytes.length > MAX_BYTES) throw damaged();
    const padded = this.copy.take(bytes.length + 8);
    padded.fill(0, bytes.length).set(bytes);
    this.view = viewOf(padded);
    this.length = bytes.length;
    this.width = width;
    this.most = (entries - 1) | 0;
    this.position = this.left = 0;
    return this;
  }

  /** The numbers are good until the next call. */
  read(count: number): Int32Array {
    const output = this.output.take(count);
    const room = this.width > 0 ? this.fill(output) : repeat(0, this.most, output, 0, count);
    if (room < 0 && count > 0) throw new Error('a page refers to a value that its dictionary lacks');
    return output;
  }

  /** Like the loops below, it returns a negative number if one of the numbers is more than `most`. */
  private fill(output: Int32Array): number {
    const { view, width, most } = this;
    let room = 0;
    for (let filled = 0; filled < output.length; ) {
      if (this.left === 0) this.startRun();
      const end = Math.min(output.length, filled + this.left);
      const first = this.bit;
      if (first < 0) room |= repeat(this.repeated, most, output, filled, end);
      else {
        this.bit += width * (end - filled);
        if (this.bit > 8 * this.length) throw damaged();
        room |= (width > 24 ? unpackWide : unpack)(view, first, width, most, output, filled, end);
      }
      this.left -= end - filled;
      filled = end;
    }
    return room;
  }

  private startRun(): void {
    const { view, width } = this;
    let header = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (this.position >= this.length || shift > 28) throw damaged();
      byte = view.getUint8(this.position++);
      header |= (byte & 0x7f) << shift;
    }
    const isPacked = (header & 1) === 1;
    const length = header >>> 1;
    this.left = isPacked ? 8 * length : length;
    this.bit = isPacked ? 8 * this.position : -1;
    this.repeated = view.getInt32(this.position, true) & maskOf(width);
    this.position += isPacked ? length * width : (width + 7) >> 3;
    if (!isPacked && this.position > this.length) throw damaged();
  }
}

const maskOf = (width: number): number => 0x7fffffff >> (31 - width);

/** Most runs are too short for `fill` to pay. */
function repeat(value: number, most: number, output: Int32Array, from: number, to: number): number {
  for (let i = from; i < to; i++) output[i] = value;
  return from < to ? most - value : 0;
}

function unpack(
  view: DataView,
  first: number,
  width: number,
  most: number,
  output: Int32Array,
  from: number,
  to: number,
): number {
  const mask = maskOf(width);
  let i = from | 0;
  let bit = first | 0;
  let room = 0;
  // A word holds at least 25 bits from any bit on.
  for (const last = width <= 6 ? to - 4 : -1; i <= last; i = (i + 4) | 0, bit = (bit + (width << 2)) | 0) {
    const word = view.getInt32(bit >> 3, true) >> (bit & 7);
    const a = word & mask;
    const b = (word >> width) & mask;
    const c = (word >> (width << 1)) & mask;
    const d = ((word >> width) >> (width << 1)) & mask;
    output[i] = a;
    output[(i + 1) | 0] = b;
    output[(i + 2) | 0] = c;
    output[(i + 3) | 0] = d;
    room |= (most - a) | (most - b) | (most - c) | (most - d);
  }
  for (; i < to; i++, bit = (bit + width) | 0) {
    const value = (view.getInt32(bit >> 3, true) >> (bit & 7)) & mask;
    output[i] = value;
    room |= most - value;
  }
  return room;
}

function unpackWide(
  view: DataView,
  first: number,
  width: number,
  most: number,
  output: Int32Array,
  from: number,
  to: number,
): number {
  let room = 0;
  for (let i = from, bit = first; i < to; i++, bit += width) {
    const fifth = (view.getUint8((bit >> 3) + 4) << 24) << (8 - (bit & 7));
    output[i] = ((view.getInt32(bit >> 3, true) >>> (bit & 7)) | fifth) & maskOf(width);
    room |= most - output[i]!;
  }
  return room;
}

const damaged = (): Error => new Error('a page has damaged runs');
