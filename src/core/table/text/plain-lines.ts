// Turns the usual line of a scan straight into an entry: ROW <tab> FAMILY:QUALIFIER <tab> VALUE [<tab> TIMESTAMP], with
// no escape or control character in it. Every other line, and every refusal, is left to `MutationLines`.

import type { WriteBatch } from '../../lsm/entry.js';
import { copyWords } from '../../lsm/keys.js';
import { MAX_QUALIFIER_BYTES, MAX_ROW_BYTES, MAX_VALUE_BYTES, TIMESTAMP_BYTES, writeTimestamp } from '../cell-key.js';
import type { Schema } from '../schema.js';
import { hasByte, hasControl } from './plain-words.js';

const TAB = 0x09;
const NEWLINE = 0x0a;
const COLON = 0x3a;
const EQUALS = 0x3d;
const BACKSLASH = 0x5c;

export interface EntryTarget {
  readonly schema: Schema;
  readonly batch: WriteBatch;
  /** For a cell that has none of its own. */
  readonly timestamp: number;
  /** Told when an entry has been added. */
  end?(): void;
}

/** Returns where the next line starts, or `start` if this one is not plain. It must end in a newline. */
export function addPlainLine(view: DataView, start: number, into: EntryTarget): number {
  const rowEnd = plainEnd(view, start);
  if (view.getUint8(rowEnd) !== TAB || rowEnd === start || rowEnd - start > MAX_ROW_BYTES) return start;
  const colon = familyEnd(view, rowEnd + 1, into.schema);
  if (colon < 0) return start;
  const columnEnd = plainEnd(view, colon);
  if (view.getUint8(columnEnd) !== TAB || columnEnd - colon > MAX_QUALIFIER_BYTES) return start;
  for (let i = colon; i < columnEnd; i++) if (view.getUint8(i) === EQUALS) return start;
  const valueEnd = plainEnd(view, columnEnd + 1);
  const valueSize = valueEnd - columnEnd - 1;

  let end = valueEnd;
  let { timestamp } = into;
  if (view.getUint8(end) === TAB) {
    timestamp = 0;
    for (let digit = view.getUint8(++end) - 0x30; digit >= 0 && digit <= 9; digit = view.getUint8(++end) - 0x30) {
      timestamp = 10 * timestamp + digit;
    }
    if (end === valueEnd + 1 || timestamp > Number.MAX_SAFE_INTEGER) return start;
  }
  if (view.getUint8(end) !== NEWLINE || valueSize > MAX_VALUE_BYTES) return start;

  const { batch } = into;
  const keySize = columnEnd + 1 - start + TIMESTAMP_BYTES;
  const keyStart = batch.begin(keySize + valueSize);
  const target = batch.view;
  copyWords(view, start, target, keyStart, columnEnd - start);
  target.setUint8(keyStart + rowEnd - start, 0);
  target.setUint8(keyStart + colon - start, 0);
  target.setUint8(keyStart + columnEnd - start, 0);
  writeTimestamp(target, keyStart + keySize - TIMESTAMP_BYTES, timestamp);
  copyWords(view, columnEnd + 1, target, keyStart + keySize, valueSize);
  batch.end(keySize, valueSize);
  into.end?.();
  return end + 1;
}

/** Where the next backslash or control character is. */
function plainEnd(view: DataView, start: number): number {
  let end = start;
  for (const last = view.byteLength - 4; end <= last; end += 4) {
    const word = view.getInt32(end, true);
    if ((hasControl(word) | hasByte(word, BACKSLASH)) !== 0) break;
  }
  while (view.getUint8(end) >= 0x20 && view.getUint8(end) !== BACKSLASH) end++;
  return end;
}

/** The colon after one of the table's families, or -1. */
function familyEnd(view: DataView, start: number, { families }: Schema): number {
  for (const { name } of families) {
    let size = 0;
    while (size < name.length && view.getUint8(start + size) === name.charCodeAt(size)) size++;
    if (size === name.length && view.getUint8(start + size) === COLON) return start + size;
  }
  return -1;
}
