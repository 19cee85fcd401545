// Sort fields, encoded so that byte order is the wanted order and the shuffle needs no comparator.
//
// text     | its bytes, with 00 as 01 02 and 01 as 01 03 | 00 |     The empty text is | 01 01 | 00 |.
// missing  | 00 |                                                   Only Hadoop tells this from empty or zero.
// zero     | 80 | 00 |
// positive | 81 + integer digits | all significant digits, two to a byte as 1 to 100 | 00 |
//          From 125 integer digits on, the first byte is fe and their count follows in five bytes of 1 to 128.
// negative | the positive with every bit flipped | ff | 00 |
//
// No byte but the last is 00, so fields can be skipped without being decoded. A reversed field has every bit flipped.
import type { RecordBuilder } from '../../shuffle/records.js';
import { Fields, type SortKey } from './fields.js';

export interface FieldOrder {
  separator: string;
  keys: SortKey[];
  /** A missing field sorts before any other, and blanks before a number make it no number. */
  asHadoop: boolean;
}

const ZERO = 0x80;
const LONG_NUMBER = 0xfe;
/** The most that a field's encoding takes, beyond two bytes for each of its own. */
const FRAME_BYTES = 10;

const TAB = 0x09;
const SPACE = 0x20;
const MINUS = 0x2d;
const POINT = 0x2e;
const DIGIT_0 = 0x30;

export class SortFieldWriter {
  private readonly fields: Fields;
  private readonly keys: SortKey[];
  private readonly asHadoop: boolean;

  constructor({ separator, keys, asHadoop }: FieldOrder) {
    this.fields = new Fields(separator, keys, asHadoop);
    this.keys = keys;
    this.asHadoop = asHadoop;
  }

  /** Appends the sort fields of the text from `start` to `end`. */
  write(view: DataView, start: number, end: number, builder: RecordBuilder): void {
    const { fields, keys, asHadoop } = this;
    fields.cut(view, start, end);
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i]!;
      const from = fields.startOf(key);
      const to = Math.max(from, fields.endOf(key));
      builder.reserve(2 * (to - from) + FRAME_BYTES);
      const { bytes, position: first } = builder;
      let position = first;
      if (from < end || !asHadoop) {
        position = key.numeric
          ? writeNumber(view, asHadoop ? from : skipBlanks(view, from, to), to, bytes, first)
          : writeText(view, from, to, bytes, first);
      }
      bytes[position++] = 0;
      if (key.reverse) flipBits(bytes, first, position);
      builder.position = position;
    }
  }
}

/** The byte that ends each key's field. */
export const terminatorsOf = (keys: readonly SortKey[]): Uint8Array =>
  Uint8Array.from(keys, ({ reverse }) => (reverse ? 0xff : 0));

/** Where the encoded fields that begin at `start` end, or `end` if they are cut short. */
export function skipFields(terminators: Uint8Array, view: DataView, start: number, end: number): number {
  let position = start;
  for (let i = 0; i < terminators.length; i++) {
    const terminator = terminators[i]!;
    while (position < end && view.getUint8(position++) !== terminator);
  }
  return position;
}

function writeText(view: DataView, start: number, end: number, to: Buffer, first: number): number {
  let position = first;
  if (start === end) {
    to[position++] = 1;
    to[position++] = 1;
  }
  for (let i = start; i < end; i++) {
    const byte = view.getUint8(i);
    if (byte > 1) {
      to[position++] = byte;
    } else {
      to[position++] = 1;
      to[position++] = byte + 2;
    }
  }
  return position;
}

/** The number is the longest prefix like `-12.50`, of any length. Without digits it is zero. */
function writeNumber(view: DataView, start: number, end: number, to: Buffer, first: number): number {
  const isNegative = start < end && view.getUint8(start) === MINUS;
  let from = isNegative ? start + 1 : start;
  while (from < end && view.getUint8(from) === DIGIT_0) from++;
  const point = skipDigits(view, from, end);
  let last = point < end && view.getUint8(point) === POINT ? skipDigits(view, point + 1, end) : point;
  while (last > from && view.getUint8(last - 1) <= DIGIT_0) last--; // Trailing zeros, and the point.
  if (last === from) {
    to[first] = ZERO;
    return first + 1;
  }
  let position = writeMagnitude(point - from, to, first);
  for (let i = from; i < last; ) {
    if (i === point) i++;
    const high = view.getUint8(i++) - DIGIT_0;
    if (i === point) i++;
    to[position++] = 1 + 10 * high + (i < last ? view.getUint8(i++) - DIGIT_0 : 0);
  }
  if (isNegative) {
    flipBits(to, first, position);
    to[position++] = 0xff;
  }
  return position;
}

function writeMagnitude(digits: number, to: Buffer, first: number): number {
  let position = first;
  to[position++] = Math.min(ZERO + 1 + digits, LONG_NUMBER);
  if (ZERO + 1 + digits < LONG_NUMBER) return position;
  for (let shift = 28; shift >= 0; shift -= 7) to[position++] = 1 + ((digits >> shift) & 0x7f);
  return position;
}

function skipDigits(view: DataView, start: number, end: number): number {
  let position = start;
  while (position < end && (view.getUint8(position) - DIGIT_0) >>> 0 < 10) position++;
  return position;
}

function skipBlanks(view: DataView, start: number, end: number): number {
  let position = start;
  while (position < end && (view.getUint8(position) === SPACE || view.getUint8(position) === TAB)) position++;
  return position;
}

function flipBits(bytes: Buffer, start: number, end: number): void {
  for (let i = start; i < end; i++) bytes[i] = ~bytes[i]!;
}
