// Finds where the bytes of a large page can be cut without cutting a value.
import type { Encoding, SchemaElement } from 'hyparquet';
import { viewOf } from '../../base/bytes.js';
import { wholeRuns } from './run-lengths.js';

/** Says how many whole values some bytes start with, and where those end. */
export type Measure = (bytes: Uint8Array) => { count: number; end: number };

const WIDTHS: Record<string, number> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 };

/** Undefined for the encodings that can only be read whole. */
export function measureOf(encoding: Encoding, element: SchemaElement, indexBits: number): Measure | undefined {
  if (encoding.endsWith('_DICTIONARY')) return (bytes) => wholeRuns(bytes, indexBits);
  if (encoding !== 'PLAIN' || element.type === 'BOOLEAN') return undefined;
  if (element.type === 'BYTE_ARRAY') return wholeStrings;
  const width = WIDTHS[element.type!] ?? element.type_length!;
  return ({ length }) => ({ count: Math.floor(length / width), end: length - (length % width) });
}

function wholeStrings(bytes: Uint8Array): ReturnType<Measure> {
  const view = viewOf(bytes);
  let [count, end] = [0, 0];
  for (; end + 4 <= bytes.length && end + 4 + view.getUint32(end, true) <= bytes.length; count++)
    end += 4 + view.getUint32(end, true);
  return { count, end };
}
