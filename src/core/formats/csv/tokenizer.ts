// Turns a window of text into a CsvBatch. If its rows are regular and have no quotes, their marks are the batch. Otherwise
// a fast path steps from mark to mark, and leaves any row that it is unsure of to the RowScanner, which defines the grammar.
import { isAscii, isUtf8 } from 'node:buffer';
import { formatSize, plural } from '../../base/units.js';
import type { BadRow, Dialect } from '../format.js';
import { CR, LF, NOT_UTF8 } from '../text/text-file.js';
import { PADDING_BYTES, type TextWindow } from '../text/text-window.js';
import { CsvBatch } from './csv-batch.js';
import { GUARD_BYTE, isGuarded } from './formula-guard.js';
import { findMarks, MAX_MARKED_BYTES } from './marks.js';
import { INCOMPLETE, MAX_QUOTED_BYTES, QUOTE, RowScanner, SPACE } from './row-scanner.js';

type Fault = Pick<BadRow, 'reason' | 'remedy'>;

export class Tokenizer {
  readonly batch: CsvBatch;
  /** The malformed rows of the last window. */
  badRows: BadRow[] = [];
  /** After such a row, nobody can tell where the next begins. */
  fatalRow: BadRow | undefined;
  private readonly dialect: Dialect;
  private readonly scanner: RowScanner;
  private marks = new Int32Array(0);
  private nextMark = 0;

  constructor(names: readonly string[], dialect: Dialect) {
    this.batch = new CsvBatch(names);
    this.dialect = dialect;
    this.scanner = new RowScanner(dialect);
  }

  /** Takes the whole rows that begin from `start` to before `limit`, and returns where the first row left begins. */
  tokenize(window: TextWindow, start: number, limit: number): number {
    const { batch, dialect } = this;
    const { bytes, length, isLast } = window;
    batch.clear(bytes, window.offset);
    batch.usedBytes = length + PADDING_BYTES;
    batch.isAscii = isAscii(bytes.subarray(0, length));
    this.badRows = [];
    const allUtf8 = batch.isAscii || isUtf8(bytes.subarray(0, isLast ? length : lastAsciiEnd(bytes, length)));
    const hasMarks = allUtf8 && !dialect.trim && length <= MAX_MARKED_BYTES;
    if (hasMarks) {
      const hasQuotes = dialect.quotes && bytes.subarray(0, length).includes(QUOTE);
      if (this.marks.length < length + PADDING_BYTES) this.marks = new Int32Array(length + PADDING_BYTES);
      findMarks(bytes, length, batch.isAscii, hasQuotes ? [dialect.separator, QUOTE] : [dialect.separator], this.marks);
      this.nextMark = 1;
      const end = hasQuotes ? undefined : this.takeMarks(window, start, limit);
      if (end !== undefined) return end;
    }

    let position = start;
    while (position < limit && !this.fatalRow) {
      batch.makeRoom();
      const next = hasMarks ? this.takeRegularRows(position, limit, length) : position;
      if (next > position) {
        position = next;
        continue;
      }
      const end = this.scanner.scan(bytes, position, length, isLast);
      if (end === INCOMPLETE) break;
      const fault = allUtf8 || isUtf8(bytes.subarray(position, end)) ? this.takeScannedRow(position, end) : NOT_UTF8;
      if (fault) {
        const row = batch.rejectBytes(position, end, fault.reason, fault.remedy);
        if (this.scanner.fault === 'unclosed quote') this.fatalRow = row;
        else this.badRows.push(row);
      }
      position = end;
    }
    return position;
  }

  /** Returns where the rows end, unless one of them is not regular. */
  private takeMarks({ bytes, length, isLast }: TextWindow, start: number, limit: number): number | undefined {
    const { marks, batch } = this;
    const first = marks.findIndex((mark, i) => i > 0 && mark >= start) - 1;
    marks[first] = start - 1;
    const stride = bytes[marks[first + batch.width]!] === CR ? batch.width + 1 : batch.width;
    const rows = countRegularRows(bytes, marks.subarray(first), batch.width, stride, this.dialect.separator, limit);
    const end = marks[first + rows * stride]! + 1;
    if (end < limit && this.scanner.scan(bytes, end, length, isLast) !== INCOMPLETE) return undefined;
    batch.useMarks(marks.subarray(first), stride, rows);
    return end;
  }

  /**
   * The fast path: rows of the right width whose fields are plain, or quoted without a guard. It needs no test for
   * the end of the window, where the padding's zeros are marks that end no field.
   */
  private takeRegularRows(position: number, limit: number, length: number): number {
    const { marks, batch } = this;
    const { bytes, bounds, rowBounds, width } = batch;
    const { separator, quotes } = this.dialect;
    let mark = this.nextMark;
    while (marks[mark]! < position) mark++;
    this.nextMark = mark;
    let rowStart = position;
    let { length: row, usedBytes } = batch;
    rows: for (; rowStart < limit && 2 * row < rowBounds.length; row++) {
      let start = rowStart;
      const last = 2 * (row * width + width - 1);
      for (let i = 2 * row * width; ; i += 2) {
        let at = marks[mark++]!;
        let byte = bytes[at]!;
        let end = at;
        let pairs = 0;
        if (byte === QUOTE && at === start && quotes) {
          for (; byte === QUOTE && (pairs === 0 || at === end + 1); pairs++) {
            do end = marks[mark++]!;
            while (bytes[end] !== QUOTE && end < length);
            at = marks[mark++]!;
            byte = bytes[at]!;
          }
          if (at !== end + 1 || bytes[start + 1] === GUARD_BYTE) break rows;
          start++;
        }
        bounds[i] = start;
        bounds[i + 1] = end;
        if (pairs > 1) this.undoubleQuotes(i);
        start = at + 1;
        if (i < last) {
          if (byte === separator) continue;
          break rows;
        }
        if (byte === CR && bytes[start] === LF) start = marks[mark++]! + 1;
        else if (byte !== LF) break rows;
        break;
      }
      rowBounds[2 * row] = rowStart;
      rowBounds[2 * row + 1] = start;
      rowStart = start;
      usedBytes = batch.usedBytes;
      this.nextMark = mark;
    }
    batch.usedBytes = usedBytes;
    batch.length = row;
    return rowStart;
  }

  /** Adds the row that the scanner has just read, passes over it if it is blank, or says what is wrong with it. */
  private takeScannedRow(start: number, end: number): Fault | undefined {
    const { batch, scanner, dialect } = this;
    const { width } = batch;
    const fields = scanner.bounds.length / 2;
    if (scanner.fault) return quoteFault(scanner.fault);
    if (fields !== width) {
      if (batch.bytes.subarray(start, end).every(isBlankByte)) return undefined;
      if (fields < width || fields > dialect.paddedWidth || !this.isEmptyFrom(width)) {
        return widthFault(fields, width, dialect.separator);
      }
    }
    const first = 2 * batch.length * width;
    for (let i = 0; i < 2 * width; i++) batch.bounds[first + i] = scanner.bounds[i]!;
    if (!dialect.exactText) for (let i = first; i < first + 2 * width; i += 2) this.dropGuard(i);
    for (const field of scanner.escaped) if (field < width) this.undoubleQuotes(first + 2 * field);
    batch.rowBounds[2 * batch.length] = start;
    batch.rowBounds[2 * batch.length + 1] = end;
    batch.length++;
    return undefined;
  }

  private isEmptyFrom(field: number): boolean {
    const { bounds } = this.scanner;
    for (let i = 2 * field; i < bounds.length; i += 2) if (bounds[i] !== bounds[i + 1]) return false;
    return true;
  }

  private dropGuard(i: number): void {
    const { bytes, bounds } = this.batch;
    const start = bounds[i]!;
    if (bytes[start] !== GUARD_BYTE || bytes[start - 1] !== QUOTE) return;
    if (isGuarded(bytes.toString('utf8', start, bounds[i + 1]))) bounds[i]!++;
  }

  /** Copies the field to the room after the window, so that the row stays as the file has it, should it be rejected. */
  private undoubleQuotes(i: number): void {
    const { bytes, bounds } = this.batch;
    const end = bounds[i + 1]!;
    let target = this.batch.usedBytes;
    let at = bounds[i]!;
    bounds[i] = target;
    for (; at < end; at += bytes[at] === QUOTE ? 2 : 1) bytes[target++] = bytes[at]!;
    bounds[i + 1] = target;
    this.batch.usedBytes = target;
  }
}

/** `marks` start with the end of the row before. A `stride` beyond the width is for rows that end in CRLF. */
function countRegularRows(
  bytes: Buffer,
  marks: Int32Array,
  width: number,
  stride: number,
  separator: number,
  limit: number,
): number {
  let rows = 0;
  for (let mark = 0; marks[mark]! + 1 < limit; rows++) {
    const last = (mark + width) | 0;
    while (++mark < last) if (bytes[marks[mark]!] !== separator) return rows;
    const end = marks[mark]!;
    if (stride === width ? bytes[end] !== LF : bytes[end] !== CR || bytes[end + 1] !== LF) return rows;
    mark += stride - width;
  }
  return rows;
}

/** A window may end within a character, but no row does. */
function lastAsciiEnd(bytes: Uint8Array, length: number): number {
  let end = length;
  while (end > 0 && bytes[end - 1]! >= 0x80) end--;
  return end;
}

function isBlankByte(byte: number): boolean {
  return byte === SPACE || byte === 0x09 || byte === LF || byte === CR;
}

function quoteFault(fault: NonNullable<RowScanner['fault']>): Fault {
  const remedy = 'Within a quoted field, write each quote twice. If quotes mean nothing in this file, turn them off.';
  if (fault === 'text after quote') return { reason: 'text follows the quote that closes a field', remedy };
  return { reason: `a quote is never closed, or not within ${formatSize(MAX_QUOTED_BYTES)}`, remedy };
}

function widthFault(fields: number, width: number, separator: number): Fault {
  const shown = JSON.stringify(String.fromCharCode(separator));
  return {
    reason: `the row has ${plural(fields, 'field')}, but the file has ${plural(width, 'column')}`,
    remedy:
      width === 1
        ? 'If the file is not CSV, read it as text, as read_text does in SQL. Otherwise name its separator.'
        : fields > width
          ? `Put quotes around a field that holds ${shown}.`
          : `Give every row all its fields, with ${shown} between them, even those that are empty.`,
  };
}
