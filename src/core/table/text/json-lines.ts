// Rows as JSON Lines, written straight from the stored bytes. A line with anything unusual in it, such as bytes that
// are not text, is instead made from the record that records.ts gives, which takes four times as long.
import { isUtf8 } from 'node:buffer';
import { viewOf } from '../../base/bytes.js';
import { KIB } from '../../base/units.js';
import type { Block } from '../../lsm/block.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf } from '../../lsm/entry.js';
import { copyWords, type Key, keyOf } from '../../lsm/keys.js';
import { fieldEnd, TIMESTAMP_BYTES } from '../cell-key.js';
import { CELL_COLUMNS, cellRecord, fieldsOf, rowJson } from '../records.js';
import type { StoredRow } from '../row.js';
import type { RowReader } from '../row-reader.js';
import { DIGITS_ROOM, writeDigits } from './digits.js';
import { safeJson } from './escapes.js';
import { hasByte, hasControl } from './plain-words.js';
import { TEXT_OR_BASE64 } from './spelling.js';

const PIECE_BYTES = 128 * KIB;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LETTERS: Record<number, string> = { 9: 't', 10: 'n', 13: 'r', [QUOTE]: '"', [BACKSLASH]: '\\' };

const literal = (text: string): Key => keyOf(Buffer.from(text));
const ROW = literal('{"row":"');
const COLON = literal(':');
const FIRST_CELL = literal('","cells":[{"column":"');
const NEXT_CELL = literal('"},{"column":"');
const COLUMN = literal('","column":"');
const TIMESTAMP = literal('","timestamp":');
const VALUE = literal(',"value":"');
const NEXT_FIELD = literal('","');
const FIELD_VALUE = literal('":"');
const END_OF_CELLS = literal('"}]}\n');
const END_OF_CELL = literal('","encoding":null}\n');
const END_OF_FIELDS = literal('"}\n');

/** Whole lines, in pieces, with records of one of the three shapes. */
export function* jsonLines(rows: RowReader, shape: 'cell' | 'row' | 'fields'): Generator<Buffer> {
  const writer = new JsonWriter();
  for (let row = rows.next(); row; row = rows.next()) {
    for (let cell = 0; cell < (shape === 'cell' ? row.cellCount : 1); cell++) {
      if (shape === 'cell') writer.addCell(row, cell);
      else if (shape === 'row') writer.addRow(row);
      else writer.addFields(row);
      if (writer.size >= PIECE_BYTES) yield writer.take();
    }
  }
  if (writer.size > 0) yield writer.take();
}

class JsonWriter {
  /** Of the whole lines. */
  size = 0;
  private bytes = Buffer.allocUnsafe(2 * PIECE_BYTES);
  private view = viewOf(this.bytes);
  private at = 0;
  private isUsual = true;

  addCell(row: StoredRow, cell: number): void {
    this.key(row).put(COLUMN).version(row, cell);
    if (this.end(END_OF_CELL)) return;
    const values = cellRecord(row, cell);
    this.replaceLine(Object.fromEntries(CELL_COLUMNS.map(({ name }, i) => [name, values[i]])));
  }

  addRow(row: StoredRow): void {
    this.key(row);
    for (let cell = 0; cell < row.cellCount; cell++) this.put(cell > 0 ? NEXT_CELL : FIRST_CELL).version(row, cell);
    if (!this.end(END_OF_CELLS)) this.replaceLine(rowJson(row));
  }

  addFields(row: StoredRow): void {
    this.key(row);
    for (let cell = 0; cell < row.cellCount; cell++) {
      this.put(NEXT_FIELD).column(row, cell).put(FIELD_VALUE).value(row, cell);
    }
    if (!this.end(END_OF_FIELDS)) this.replaceLine(fieldsOf(row, TEXT_OR_BASE64));
  }

  take(): Buffer {
    const piece = Buffer.from(this.bytes.subarray(0, this.size));
    this.size = this.at = 0;
    return piece;
  }

  private end(closing: Key): boolean {
    if (this.isUsual) this.size = this.put(closing).at;
    return this.isUsual;
  }

  private replaceLine(record: unknown): void {
    this.at = this.size;
    this.isUsual = true;
    this.end(literal(`${safeJson(record)}\n`));
  }

  private key(row: StoredRow): this {
    return this.put(ROW).text(row.blockOf(0), row.entryOf(0) + ENTRY_HEADER_BYTES, row.columnStartOf(0) - 1);
  }

  private version(row: StoredRow, cell: number): this {
    return this.column(row, cell).put(TIMESTAMP).number(row.timestampAt(cell)).put(VALUE).value(row, cell);
  }

  private column(row: StoredRow, cell: number): this {
    const block = row.blockOf(cell);
    const familyStart = row.columnStartOf(cell);
    const qualifierStart = fieldEnd(block.view, familyStart);
    const end = keyEndOf(block.view, row.entryOf(cell)) - TIMESTAMP_BYTES - 1;
    return this.text(block, familyStart, qualifierStart - 1)
      .put(COLON)
      .text(block, qualifierStart, end);
  }

  private value(row: StoredRow, cell: number): this {
    const block = row.blockOf(cell);
    const entry = row.entryOf(cell);
    return this.text(block, keyEndOf(block.view, entry), entryEndOf(block.view, entry));
  }

  /** The escapes of a key are control characters, so a field that has any is unusual. */
  private text({ bytes, view }: Block, start: number, end: number): this {
    if (!this.isUsual) return this;
    this.makeRoom(2 * (end - start));
    const target = this.view;
    let to = this.at;
    let seen = 0;
    for (let i = start; i < end; ) {
      const word = i + 4 <= end ? view.getInt32(i, true) : 0;
      if (
        (hasControl(word) |
          hasByte(word, QUOTE) |
          hasByte(word, BACKSLASH) |
          hasByte(word, 0x7f) |
          hasByte(word, 0xc2)) ===
        0
      ) {
        target.setInt32(to, word, true);
        seen |= word;
        i += 4;
        to += 4;
        continue;
      }
      let byte = bytes[i++]!;
      seen |= byte;
      // C2 80 to C2 9F are the second set of control characters.
      if (byte < 0x20 || byte === QUOTE || byte === BACKSLASH || byte === 0x7f || (byte === 0xc2 && bytes[i]! < 0xa0)) {
        const letter = LETTERS[byte];
        this.isUsual = letter !== undefined;
        if (!letter) return this;
        target.setUint8(to++, BACKSLASH);
        byte = letter.charCodeAt(0);
      }
      target.setUint8(to++, byte);
    }
    this.isUsual = (seen & 0x80808080) === 0 || isUtf8(bytes.subarray(start, end));
    this.at = to;
    return this;
  }

  private number(value: number): this {
    this.makeRoom(DIGITS_ROOM);
    this.at = writeDigits(value, this.bytes, this.at);
    return this;
  }

  private put({ view, size }: Key): this {
    this.makeRoom(size);
    copyWords(view, 0, this.view, this.at, size);
    this.at += size;
    return this;
  }

  private makeRoom(size: number): void {
    if (this.at + size <= this.bytes.length) return;
    this.bytes = Buffer.concat([this.bytes], 2 * this.at + size);
    this.view = viewOf(this.bytes);
  }
}
