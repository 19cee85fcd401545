// Reads integers of 64 bits and more as numbers, where those hold them exactly. To make a bigint of each would cost more
// than all the rest of reading.
import { viewOf } from '../../base/bytes.js';
import { Spare } from './spare.js';

const HALF = 2 ** 32;

/** The Julian day of 1 January 1970. */
export const EPOCH_DAY = 2_440_588;
export const MICROS_PER_DAY = 86_400_000_000;

/** How values are stored. What `read` gives is exact if it is a safe integer. */
export interface Whole {
  width: number;
  read(view: DataView, at: number): number;
}

export const INT64: Whole = {
  width: 8,
  read: (view, at) => view.getInt32(at + 4, true) * HALF + view.getUint32(at, true),
};

// These three give microseconds, rounded down.
export const MILLIS: Whole = { width: 8, read: (view, at) => INT64.read(view, at) * 1000 };

export const NANOS: Whole = {
  width: 8,
  read(view, at) {
    const high = view.getInt32(at + 4, true);
    const thousands = Math.floor(high / 1000);
    return thousands * HALF + Math.floor(((high - 1000 * thousands) * HALF + view.getUint32(at, true)) / 1000);
  },
};

/** The nanoseconds of a day, and then its Julian number. */
export const INT96: Whole = {
  width: 12,
  read(view, at) {
    const midnight = (view.getInt32(at + 8, true) - EPOCH_DAY) * MICROS_PER_DAY;
    const micros = NANOS.read(view, at);
    return Number.isSafeInteger(midnight) && micros >= 0 && micros < MICROS_PER_DAY ? midnight + micros : Number.NaN;
  },
};

/** In two's complement, as decimals are. A sum that is once past 2^53 stays there. */
export const bigEndian = (width: number): Whole => ({
  width,
  read(view, at) {
    let value = view.getInt8(at);
    for (let i = 1; i < width; i++) value = 256 * value + view.getUint8(at + i);
    return value;
  },
});

export class WholeNumbers {
  private readonly narrow = new Spare(Int32Array);
  private readonly wide = new Spare(Float64Array);

  /** Undefined if one is too large for a number. They are good until the next call. */
  read(bytes: Uint8Array, whole: Whole): Int32Array | Float64Array | undefined {
    const [view, count] = [viewOf(bytes), bytes.length / whole.width];
    return (
      (whole === INT64 ? narrowed(view, this.narrow.take(count)) : undefined) ??
      widened(view, whole, this.wide.take(count))
    );
  }
}

function narrowed(view: DataView, values: Int32Array): Int32Array | undefined {
  for (let i = 0, count = values.length; i < count; i++) {
    const low = view.getInt32(i << 3, true);
    if (view.getInt32((i << 3) | 4, true) !== low >> 31) return undefined;
    values[i] = low;
  }
  return values;
}

function widened(view: DataView, { width, read }: Whole, values: Float64Array): Float64Array | undefined {
  for (let i = 0; i < values.length; i++) {
    const value = read(view, i * width);
    if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return undefined;
    values[i] = value;
  }
  return values;
}
