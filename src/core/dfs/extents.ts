// A file's contents are a list of extents. Every change to a file is a new list, made by slicing and joining.
import { SengiError } from '../base/errors.js';
import type { ByteRange, Extent } from './api.js';

export function sizeOf(extents: readonly Extent[]): number {
  return extents.reduce((size, { length }) => size + length, 0);
}

/** The extents of the bytes from `start` up to `end`. */
export function sliceExtents(extents: readonly Extent[], start: number, end = Number.POSITIVE_INFINITY): Extent[] {
  const slice: Extent[] = [];
  let position = 0;
  for (const { chunk, offset, length } of extents) {
    if (position >= end) break;
    const from = Math.max(0, start - position);
    const to = Math.min(length, end - position);
    if (from < to) slice.push({ chunk, offset: offset + from, length: to - from });
    position += length;
  }
  return slice;
}

/** Puts lists end to end, making one extent of two that are neighbours in a chunk. */
export function joinExtents(...lists: (readonly Extent[])[]): Extent[] {
  const joined: Extent[] = [];
  for (const extent of lists.flat()) {
    const last = joined.at(-1);
    if (last?.chunk.id === extent.chunk.id && last.offset + last.length === extent.offset) {
      joined[joined.length - 1] = { ...last, length: last.length + extent.length };
    } else joined.push(extent);
  }
  return joined;
}

/** Puts `copy`, which holds the same bytes as `run`, in its place. If `run` is no longer there, nothing changes. */
export function replaceRun(
  extents: readonly Extent[],
  run: readonly Extent[],
  copy: readonly Extent[],
): readonly Extent[] {
  const at = extents.findLastIndex((_, i) => run.every((each, j) => isSameExtent(each, extents[i + j])));
  return at < 0 ? extents : extents.toSpliced(at, run.length, ...copy);
}

function isSameExtent(a: Extent, b: Extent | undefined): boolean {
  return a.chunk.id === b?.chunk.id && a.offset === b.offset && a.length === b.length;
}

export function clampRange(range: ByteRange, size: number): { start: number; end: number } {
  const start = Math.min(checkOffset(range.start ?? 0), size);
  return { start, end: Math.max(start, checkOffset(Math.min(range.end ?? size, size))) };
}

export function checkOffset(offset: number): number {
  if (Number.isSafeInteger(offset) && offset >= 0) return offset;
  throw new SengiError('USAGE', `an offset or size must be a whole number that is not negative, not ${offset}`);
}
