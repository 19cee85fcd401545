// An append writes a new chunk. So that a file of many small appends does not become as many chunks, the new chunk
// starts with a copy of the file's small last extents, and replaces them.
import { KIB, MIB } from '../base/units.js';
import type { FileReader } from './api.js';
import { NO_RUN, type Run, readRun } from './defragment.js';
import { sizeOf } from './extents.js';

/** Copying this much costs little beside the syncs. */
const SMALL_BYTES = 16 * KIB;
const MAX_TAIL_BYTES = 4 * MIB;

/** Like the carries of a binary counter, the merges leave few extents and copy each byte few times. */
export function readTail(file: FileReader): Run {
  const { extents } = file.layout();
  const limit = Math.min(MAX_TAIL_BYTES, file.status.chunkBytes / 2);
  let first = extents.length;
  for (let total = 0; first > 0; total += extents[--first]!.length) {
    const { length } = extents[first - 1]!;
    if (total + length > limit || (total > 0 && length > Math.max(SMALL_BYTES, 1.5 * total))) break;
  }
  const tail = extents.slice(first);
  if (tail.length === 1 && tail[0]!.length > SMALL_BYTES) return NO_RUN;
  return readRun(file, tail, file.size - sizeOf(tail), file.size);
}
