// Byte operations that move several bytes at a step. They read, and `copyBytes` writes, a little past the end of their
// range, so every buffer of the shuffle ends in SLACK_BYTES that hold no data.

export const SLACK_BYTES = 32;

/** Bytes of a key that one key word holds. */
export const WORD_BYTES = 6;

/** Past this, one call to memcpy beats a loop. */
const LOOP_COPY_BYTES = 400;

const HIGH_MASKS = Int32Array.of(0, 0xff000000, 0xffff0000, 0xffffff00, -1, -1, -1, -1);
const LOW_MASKS = Int32Array.of(0, 0, 0, 0, 0, 0xff00, 0xffff, 0xffff);

/** A buffer of its own with room for `size` bytes and the slack. Its contents are undefined. */
export function allocate(size: number): Buffer {
  return Buffer.allocUnsafeSlow(size + SLACK_BYTES);
}

/**
 * The next six bytes of a key, of which `length` remain, as a number that sorts as they do: the bytes padded with
 * zeros, then three bits for how many there are, with 7 for "more follow". Equal words mean equal keys unless more
 * follow.
 */
export function keyWord(view: DataView, start: number, length: number): number {
  const count = Math.min(length, WORD_BYTES + 1);
  const high = (view.getInt32(start) & HIGH_MASKS[count]!) >>> 0;
  return high * 0x80000 + (((view.getUint16(start + 4) & LOW_MASKS[count]!) << 3) | count);
}

/** Negative, zero or positive as key `a` sorts before, with or after key `b`, in unsigned byte order. */
export function compareKeys(
  a: DataView,
  aStart: number,
  aEnd: number,
  b: DataView,
  bStart: number,
  bEnd: number,
): number {
  const length = Math.min(aEnd - aStart, bEnd - bStart);
  for (let i = 0; i < length; i += 4) {
    const x = a.getInt32(aStart + i);
    const y = b.getInt32(bStart + i);
    if (x === y) continue;
    if (i + (Math.clz32(x ^ y) >> 3) >= length) break; // They differ only past the end of one.
    return x >>> 0 < y >>> 0 ? -1 : 1;
  }
  return aEnd - aStart - (bEnd - bStart);
}

/** Copies `length` bytes, and may overwrite up to 15 more after them. */
export function copyBytes(from: DataView, start: number, length: number, to: DataView, position: number): void {
  if (length > LOOP_COPY_BYTES) {
    copyLong(from, start, length, to, position);
    return;
  }
  for (let i = 0; i < length; i += 16) {
    const first = from.getFloat64(start + i, true);
    const second = from.getFloat64(start + i + 8, true);
    // Every double keeps its bits on the way through, except a NaN.
    if (Number.isNaN(first) || Number.isNaN(second)) {
      copyLong(from, start, length, to, position);
      return;
    }
    to.setFloat64(position + i, first, true);
    to.setFloat64(position + i + 8, second, true);
  }
}

function copyLong(from: DataView, start: number, length: number, to: DataView, position: number): void {
  const source = new Uint8Array(from.buffer, from.byteOffset + start, length);
  new Uint8Array(to.buffer, to.byteOffset + position, length).set(source);
}
