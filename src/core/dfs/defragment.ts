// Each write at an offset cuts a file into more extents, and every change rewrites the whole list. So where extents
// have become dense, their bytes are copied into one new chunk, which keeps the list in proportion to the file's size.
import { errorCode } from '../base/errors.js';
import { MIB } from '../base/units.js';
import type { Extent, FileReader } from './api.js';

const WINDOW_BYTES = 4 * MIB;
const DENSE_EXTENTS = 64;

/** Neighbouring extents of a file, with their bytes. */
export interface Run {
  extents: Extent[];
  bytes: Buffer;
}

export const NO_RUN: Run = { extents: [], bytes: Buffer.alloc(0) };

/** The most extents that fit in one window, if they are enough to be worth merging. */
export function readDenseRun(file: FileReader): Run {
  const { extents } = file.layout();
  const limit = Math.min(WINDOW_BYTES, file.status.chunkBytes);
  let best = { first: 0, count: 0, start: 0, end: 0 };
  for (let first = 0, last = 0, start = 0, end = 0; last < extents.length; last++) {
    end += extents[last]!.length;
    while (end - start > limit) start += extents[first++]!.length;
    if (last + 1 - first > best.count) best = { first, count: last + 1 - first, start, end };
  }
  if (best.count < DENSE_EXTENTS) return NO_RUN;
  return readRun(file, extents.slice(best.first, best.first + best.count), best.start, best.end);
}

/** Bytes that are lost stay where they are, and do not stop a write. */
export function readRun(file: FileReader, extents: Extent[], start: number, end: number): Run {
  const bytes = Buffer.allocUnsafe(end - start);
  try {
    file.read(bytes, start);
  } catch (error) {
    if (errorCode(error) === 'DATA_LOST') return NO_RUN;
    throw error;
  }
  return { extents, bytes };
}
