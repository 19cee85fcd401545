// Hadoop's choice of a key's reducer.
import { isUtf8 } from 'node:buffer';
import { viewOf } from '../../base/bytes.js';
import type { Partitioner } from '../../shuffle/partitioner.js';
import { type FieldRange, Fields } from '../keys/fields.js';
import type { Partitioning } from './spec.js';

type Hash = (view: DataView, start: number, end: number) => number;

export function partitionerOf(partitioning: Partitioning, buckets: number): Partitioner {
  if (buckets === 1) return { buckets, bucketOf: () => 0 };
  const hash =
    partitioning.kind === 'fields'
      ? fieldsHash(partitioning.separator, partitioning.ranges)
      : HASHES[partitioning.kind];
  return { buckets, bucketOf: (view, start, end) => (hash(view, start, end) & 0x7fffffff) % buckets };
}

const HASHES: Record<'bytes' | 'offset' | 'string', Hash> = {
  bytes: (view, start, end) => hashBytes(1, view, start, end),
  offset(view, start, end) {
    let offset = 0;
    for (let i = start; i < end; i++) offset = (Math.imul(offset, 10) + view.getUint8(i) - 0x30) | 0;
    return offset;
  },
  string(view, start, end) {
    if (isAscii(view, start, end)) return hashBytes(0, view, start, end);
    const text = bytesOf(view, start, end).toString();
    let hash = 0;
    for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
    return hash;
  },
};

function fieldsHash(separator: string, ranges: readonly FieldRange[]): Hash {
  const fields = new Fields(separator, ranges, true);
  const hashFields: Hash = (view, start, end) => {
    fields.cut(view, start, end);
    let hash = 0;
    for (const range of ranges) hash = hashBytes(hash, view, fields.startOf(range), fields.endOf(range));
    return hash;
  };
  return (view, start, end) => {
    if (isAscii(view, start, end) || isUtf8(bytesOf(view, start, end))) return hashFields(view, start, end);
    const mended = Buffer.from(bytesOf(view, start, end).toString()); // Hadoop takes the key through a Java string.
    return hashFields(viewOf(mended), 0, mended.length);
  };
}

function hashBytes(seed: number, view: DataView, start: number, end: number): number {
  let hash = seed;
  for (let i = start; i < end; i++) hash = (Math.imul(hash, 31) + view.getInt8(i)) | 0;
  return hash;
}

function isAscii(view: DataView, start: number, end: number): boolean {
  for (let i = start; i < end; i++) if (view.getInt8(i) < 0) return false;
  return true;
}

const bytesOf = (view: DataView, start: number, end: number): Buffer =>
  Buffer.from(view.buffer, view.byteOffset + start, end - start);
