// Keys are ordered as unsigned bytes, with a prefix first. These run once or more for every entry that is sorted,
// merged or found, so they take offsets and work a word at a time.
import { copyWord, viewOf } from '../base/bytes.js';

/** The first `size` bytes of `view`, so that one buffer can hold key after key. */
export interface Key {
  view: DataView;
  size: number;
}

export function keyOf(bytes: Uint8Array): Key {
  return { view: viewOf(bytes), size: bytes.length };
}

export function isBefore(a: Key, b: Key): boolean {
  return compareKeys(a.view, 0, a.size, b.view, 0, b.size) < 0;
}

export function compareKeys(a: DataView, aStart: number, aEnd: number, b: DataView, bStart: number, bEnd: number) {
  const size = Math.min(aEnd - aStart, bEnd - bStart);
  const shared = sharedBytes(a, aStart, b, bStart, size);
  return shared < size ? a.getUint8(aStart + shared) - b.getUint8(bStart + shared) : aEnd - aStart - (bEnd - bStart);
}

/** How many of the first `size` bytes are the same in both. */
export function sharedBytes(a: DataView, aStart: number, b: DataView, bStart: number, size: number): number {
  let i = 0;
  for (; i + 4 <= size; i += 4) {
    const difference = a.getInt32(aStart + i) ^ b.getInt32(bStart + i);
    if (difference !== 0) return i + (Math.clz32(difference) >> 3);
  }
  while (i < size && a.getUint8(aStart + i) === b.getUint8(bStart + i)) i++;
  return i;
}

/** Four bytes from `start` as a number that orders as they do, with zeros in place of those past `end`. */
export function wordAt(view: DataView, start: number, end: number): number {
  if (start + 4 <= end) return view.getUint32(start);
  let word = 0;
  for (let i = start; i < start + 4; i++) word = word * 256 + (i < end ? view.getUint8(i) : 0);
  return word;
}

/** The first key after all that start with `prefix`, or undefined when there is none. */
export function prefixEnd(prefix: Uint8Array): Buffer | undefined {
  const last = prefix.findLastIndex((byte) => byte < 0xff);
  if (last < 0) return undefined;
  const end = Buffer.from(prefix.subarray(0, last + 1));
  end[last]!++;
  return end;
}

/** Past this, one call to memcpy beats a loop. */
const LOOP_COPY_BYTES = 256;

/** For short ranges this is several times faster than `Buffer.copy`. They must not overlap. */
export function copyWords(source: DataView, from: number, target: DataView, to: number, size: number): void {
  if (size < 8) {
    for (let i = 0; i < size; i++) target.setUint8(to + i, source.getUint8(from + i));
    return;
  }
  for (let i = 0, last = size - 8; size <= LOOP_COPY_BYTES; i = Math.min(i + 8, last)) {
    copyWord(source, from + i, target, to + i);
    if (i === last) return;
  }
  copyLong(source, from, target, to, size);
}

function copyLong(source: DataView, from: number, target: DataView, to: number, size: number): void {
  const bytes = new Uint8Array(source.buffer, source.byteOffset + from, size);
  new Uint8Array(target.buffer, target.byteOffset + to, size).set(bytes);
}
