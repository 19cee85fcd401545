// Cells as lines: ROW <tab> FAMILY:QUALIFIER <tab> VALUE, and perhaps <tab> TIMESTAMP. It is what `table scan` writes
// to a pipe and what a job reads from a table, and `MutationLines` reads it back without loss.
import { KIB } from '../../base/units.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf } from '../../lsm/entry.js';
import { decodeField, fieldEnd, TIMESTAMP_BYTES, timestampOf } from '../cell-key.js';
import type { StoredRow } from '../row.js';
import type { RowReader } from '../row-reader.js';
import { DIGITS_ROOM, writeDigits } from './digits.js';
import { ESCAPED_BYTES, writeEscaped } from './escapes.js';

const TAB = 0x09;
const NEWLINE = 0x0a;
const COLON = 0x3a;
/** In a qualifier it would make the column look like an assignment. */
const EQUALS = 0x3d;
const PIECE_BYTES = 128 * KIB;

export interface CellLineOptions {
  timestamps?: boolean;
  /** Leaves the column out, for a reader that has asked for just one. */
  bare?: boolean;
}

/** Whole lines, in pieces that are good until the next is asked for. */
export function* cellLines(rows: RowReader, options: CellLineOptions): Generator<Buffer> {
  const writer = new LineWriter(options);
  for (let row = rows.next(); row; row = rows.next()) {
    for (let cell = 0; cell < row.cellCount; cell++) {
      writer.add(row, cell);
      if (writer.size >= PIECE_BYTES) yield writer.take();
    }
  }
  if (writer.size > 0) yield writer.take();
}

class LineWriter {
  size = 0;
  private bytes = Buffer.allocUnsafe(2 * PIECE_BYTES);

  constructor(private readonly options: CellLineOptions) {}

  add(row: StoredRow, cell: number): void {
    const { bytes: source, view } = row.blockOf(cell);
    const entry = row.entryOf(cell);
    const keyEnd = keyEndOf(view, entry);
    const end = entryEndOf(view, entry);
    const needed = this.size + ESCAPED_BYTES * (end - entry) + DIGITS_ROOM;
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.bytes], needed);
    const { bytes } = this;
    const familyStart = row.columnStartOf(cell);
    let at = writeKeyField(source, entry + ENTRY_HEADER_BYTES, familyStart - 1, bytes, this.size, -1);
    bytes[at++] = TAB;
    if (!this.options.bare) {
      const qualifierStart = fieldEnd(view, familyStart);
      at = writeEscaped(source, familyStart, qualifierStart - 1, bytes, at);
      bytes[at++] = COLON;
      at = writeKeyField(source, qualifierStart, keyEnd - TIMESTAMP_BYTES - 1, bytes, at, EQUALS);
      bytes[at++] = TAB;
    }
    at = writeEscaped(source, keyEnd, end, bytes, at);
    if (this.options.timestamps) {
      bytes[at++] = TAB;
      at = writeDigits(timestampOf(view, keyEnd), bytes, at);
    }
    bytes[at++] = NEWLINE;
    this.size = at;
  }

  take(): Buffer {
    const piece = this.bytes.subarray(0, this.size);
    this.size = 0;
    return piece;
  }
}

/** A field that needs no escape in a line has none in the key either. */
function writeKeyField(
  key: Uint8Array,
  start: number,
  end: number,
  target: Uint8Array,
  at: number,
  also: number,
): number {
  const to = writeEscaped(key, start, end, target, at, also);
  if (to - at === end - start) return to;
  const field = decodeField(key, start);
  return writeEscaped(field, 0, field.length, target, at, also);
}
