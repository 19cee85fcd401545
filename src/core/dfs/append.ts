// An append writes a new chunk. So that a file of many small appends does not become as many chunks, the new chunk
// starts with a copy of the file's small last extents, and replaces them.
import { errorCode } from '../base/errors.js';
import { KIB, MIB } from '../base/units.js';
import type { Extent, FileReader } from './api.js';
import { sizeOf } from './extents.js';

/** Copying this much costs little beside the syncs. */
const SMALL_BYTES = 16 * KIB;
const MAX_TAIL_BYTES = 4 * MIB;

export interface Tail {
  extents: Extent[];
  bytes: Buffer;
}

export const NO_TAIL: Tail = { extents: [], bytes: Buffer.alloc(0) };

/** Like the carries of a binary counter, the merges leave few extents and copy each byte few times. */
export function readTail(file: FileReader): Tail {
  const { extents } = file.layout();
  const limit = Math.min(MAX_TAIL_BYTES, file.status.chunkBytes / 2);
  let first = extents.length;
  for (let total = 0; first > 0; total += extents[--first]!.length) {
    const { length } = extents[first - 1]!;
    if (total + length > limit || (total > 0 && length > Math.max(SMALL_BYTES, 1.5 * total))) break;
  }
  const tail = extents.slice(first);
  if (tail.length === 1 && tail[0]!.length > SMALL_BYTES) return NO_TAIL;
  const bytes = Buffer.allocUnsafe(sizeOf(tail));
  try {
    file.read(bytes, file.size - bytes.length);
  } catch (error) {
    if (errorCode(error) === 'DATA_LOST') return NO_TAIL;
    throw error;
  }
  return { extents: tail, bytes };
}
