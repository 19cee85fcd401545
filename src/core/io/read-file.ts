import { MIB } from '../base/units.js';
import { readInOrder } from '../disk/user-files.js';
import type { Entry } from './place.js';

export const PIECE_BYTES = MIB;

export interface ReadOptions {
  start?: number;
  /** One past the last byte. */
  end?: number;
  /** Read into this, so that many files can share one buffer. */
  buffer?: Uint8Array;
}

/** A file's bytes in pieces, each good only until the next is asked for. A local pipe or device is read whole. */
export async function* readFile(
  { fs, path, status }: Entry,
  { start = 0, end = Infinity, buffer = Buffer.allocUnsafeSlow(PIECE_BYTES) }: ReadOptions = {},
): AsyncGenerator<Uint8Array> {
  if (status.kind === 'other') return yield* readInOrder(path);
  const reader = await fs.open(path);
  try {
    // A file that grows meanwhile is read as far as it went when it was opened. Files in /proc claim to be empty.
    const stop = Math.min(end, reader.size || Infinity);
    for (let position = start; position < stop; ) {
      const count = await reader.read(buffer.subarray(0, Math.min(buffer.length, stop - position)), position);
      if (count === 0) return;
      position += count;
      yield buffer.subarray(0, count);
    }
  } finally {
    reader.close();
  }
}
