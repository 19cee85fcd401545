// Parquet's mix of repeated and bit-packed runs, in which levels and dictionary indexes are stored. hyparquet's decoder
// can loop for ever on damaged runs, whereas each run here moves on through the bytes or fails.
import { viewOf } from '../../base/bytes.js';

/** Whether the bytes start with one run of at least `count` ones, as the levels of a page without nulls do. */
export function isAllOnes(bytes: Uint8Array, count: number): boolean {
  const end = bytes.subarray(0, 5).findIndex((byte) => byte < 0x80) + 1;
  const header = bytes.subarray(0, end).reduceRight((sum, byte) => sum * 0x80 + (byte & 0x7f), 0);
  return header % 2 === 0 && header / 2 >= count && bytes[end] === 1;
}

/** Decodes `count` numbers of `width` bits from the start of `bytes`. */
export function readRuns(bytes: Uint8Array, width: number, count: number): Int32Array {
  const output = new Int32Array(count);
  if (width === 0) return output;
  if (width > 31) throw damaged();
  const view = viewOf(bytes);
  for (let position = 0, filled = 0; filled < count; ) {
    let header = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      if (position >= bytes.length || scale > 2 ** 28) throw damaged();
      byte = bytes[position++]!;
      header += (byte & 0x7f) * scale;
    }
    const isPacked = header % 2 === 1;
    const length = Math.floor(header / 2);
    const end = Math.min(count, filled + (isPacked ? 8 * length : length));
    if (position + Math.ceil((width * (isPacked ? end - filled : 1)) / 8) > bytes.length) throw damaged();
    // Whole words are read for as many groups of eight as end well before the bytes do.
    const groups =
      isPacked && width <= 24
        ? Math.max(0, Math.min((end - filled) >> 3, Math.floor((bytes.length - position - 3) / width)))
        : 0;
    unpackWords(view, position, width, output, filled, filled + 8 * groups);
    unpack(bytes, position + groups * width, width, output, filled + 8 * groups, isPacked ? end : filled + 1);
    if (!isPacked) output.fill(output[filled]!, filled, end);
    position += isPacked ? length * width : Math.ceil(width / 8);
    filled = end;
  }
  return output;
}

function unpackWords(view: DataView, start: number, width: number, output: Int32Array, from: number, to: number): void {
  const mask = (1 << width) - 1;
  for (let i = from, bit = 0; i < to; i++, bit += width)
    output[i] = (view.getInt32(start + (bit >>> 3), true) >> (bit & 7)) & mask;
}

function unpack(bytes: Uint8Array, start: number, width: number, output: Int32Array, from: number, to: number): void {
  const mask = 0x7fffffff >>> (31 - width);
  let position = start;
  let bits = 0;
  let held = 0;
  for (let i = from; i < to; i++) {
    let value = bits;
    while (held < width) {
      bits = bytes[position++]!;
      value |= bits << held;
      held += 8;
    }
    output[i] = value & mask;
    held -= width;
    bits = bytes[position - 1]! >>> (8 - held);
  }
}

const damaged = (): Error => new Error('a page has damaged runs');
