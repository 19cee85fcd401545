import type { BadRow, RowBatch } from '../format.js';
import { type RowMaker, rowMaker } from '../row-maker.js';
import { StringCutter } from '../text/string-cutter.js';
import type { Row, Value } from '../values.js';
import { QUOTE } from './row-scanner.js';

/**
 * Rows of CSV or TSV as offsets into bytes, with no string made until one is asked for. Field `f` of row `r` is
 * `bytes[bounds[i] + gap .. bounds[i + 1])` for `i = r * stride + f * step`: valid UTF-8, with its quoting already undone.
 * A reader yields the same batch again and again, so take all these afresh each time.
 */
export class CsvBatch implements RowBatch {
  readonly width: number;
  length = 0;
  bytes: Buffer = Buffer.alloc(0);
  /** A start and an end for each field, or after `useMarks` only the offsets of the bytes between them. */
  bounds: Int32Array = new Int32Array(0);
  stride = 0;
  step = 2;
  gap = 0;
  /** A start and an end for each row, with its line end. Not used with marks. */
  rowBounds = new Int32Array(0);
  /** The position in the text of `bytes[0]`. */
  offset = 0;
  /** Every field ends by here. */
  usedBytes = 0;
  isAscii = false;
  private readonly names: readonly string[];
  private readonly makeRow: RowMaker;
  private pairs = this.bounds;
  private strings: StringCutter | undefined;

  constructor(names: readonly string[]) {
    this.names = names;
    this.width = names.length;
    this.makeRow = rowMaker(names);
  }

  clear(bytes: Buffer, offset: number): void {
    this.bytes = bytes;
    this.offset = offset;
    this.length = 0;
    this.strings = undefined;
    this.layOut(this.pairs, 2 * this.width, 0);
  }

  /** `marks` has the offset of the byte before the first row, and then `stride` offsets for each row. */
  useMarks(marks: Int32Array, stride: number, rows: number): void {
    this.layOut(marks, stride, 1);
    this.length = rows;
  }

  /** For one more row. */
  makeRoom(): void {
    if (2 * this.length < this.rowBounds.length) return;
    const rows = 2 * this.length + Math.ceil(4096 / this.width);
    const [bounds, rowBounds] = [new Int32Array(2 * rows * this.width), new Int32Array(2 * rows)];
    bounds.set(this.bounds);
    rowBounds.set(this.rowBounds);
    this.bounds = this.pairs = bounds;
    this.rowBounds = rowBounds;
  }

  /** Whether the field is empty and has no quotes, which is how CSV writes a null. */
  isNull(row: number, field: number): boolean {
    const i = row * this.stride + field * this.step;
    const start = this.bounds[i]! + this.gap;
    return start === this.bounds[i + 1] && (start === 0 || this.bytes[start - 1] !== QUOTE);
  }

  /** Whether the row is nothing but separators, which is how a spreadsheet saves an empty one. */
  isBlank(row: number): boolean {
    const { bounds, width, step, gap } = this;
    for (let field = 0, i = row * this.stride; field < width; field++, i += step)
      if (bounds[i]! + gap !== bounds[i + 1]) return false;
    return true;
  }

  text(row: number, field: number): string {
    const i = row * this.stride + field * this.step;
    return this.cut(this.bounds[i]! + this.gap, this.bounds[i + 1]!);
  }

  cut(start: number, end: number): string {
    this.strings ??= new StringCutter(this.bytes.subarray(0, this.usedBytes), this.isAscii);
    return this.strings.cut(start, end);
  }

  /** Strings, and null where `isNull`. */
  column(name: string): Value[] {
    const field = this.names.indexOf(name);
    const values = new Array<Value>(this.length);
    for (let row = 0; row < values.length; row++) {
      values[row] = field < 0 || this.isNull(row, field) ? null : this.text(row, field);
    }
    return values;
  }

  /** Every value is a string, the empty one included. */
  rows(): Row[] {
    const values = new Array<Value>(this.width).fill(null);
    const rows = new Array<Row>(this.length);
    for (let r = 0; r < rows.length; r++) {
      for (let field = 0; field < values.length; field++) values[field] = this.text(r, field);
      rows[r] = this.makeRow(values);
    }
    return rows;
  }

  reject(row: number, reason: string): BadRow {
    const { bounds, stride } = this;
    if (this.gap > 0) return this.rejectBytes(bounds[row * stride]! + 1, bounds[(row + 1) * stride]! + 1, reason);
    return this.rejectBytes(this.rowBounds[2 * row]!, this.rowBounds[2 * row + 1]!, reason);
  }

  rejectBytes(start: number, end: number, reason: string, remedy?: string): BadRow {
    return { position: this.offset + start, reason, remedy, source: Buffer.from(this.bytes.subarray(start, end)) };
  }

  private layOut(bounds: Int32Array, stride: number, gap: number): void {
    this.bounds = bounds;
    this.stride = stride;
    this.step = 2 - gap;
    this.gap = gap;
  }
}
