/**
 * Orders two byte ranges as unsigned bytes, with a prefix first. It runs for every comparison of a sort or merge, so
 * it takes offsets: a subarray would allocate each time.
 */
export function compareBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  let i = aStart;
  let j = bStart;
  for (; i < aEnd && j < bEnd; i++, j++) {
    if (a[i] !== b[j]) return a[i]! - b[j]!;
  }
  return aEnd - i - (bEnd - j);
}

/** A view for reading and writing words at the same offsets as `bytes`. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
