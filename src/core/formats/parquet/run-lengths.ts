// Parquet's mix of repeated and bit-packed runs, in which levels and dictionary indexes are stored. hyparquet's decoder
// can loop for ever on damaged runs, whereas each run here moves on through the bytes or fails.

/** Decodes `count` numbers of `width` bits from the start of `bytes`. */
export function readRuns(bytes: Uint8Array, width: number, count: number): Int32Array {
  const output = new Int32Array(count);
  if (width === 0) return output;
  if (width > 31) throw damaged();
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
    unpack(bytes, position, width, output, filled, isPacked ? end : filled + 1);
    if (!isPacked) output.fill(output[filled]!, filled, end);
    position += isPacked ? length * width : Math.ceil(width / 8);
    filled = end;
  }
  return output;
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
