import type { BadRow, RowBatch } from '../format.js';
import { fieldOf, type Row, type Value } from '../values.js';
import { type Lines, lineStarts } from './lines.js';

/** Rows that were each made from one line. */
export class RowList implements RowBatch {
  private readonly lines: Lines;
  private readonly list: Row[] = [];
  private readonly lineIndexes: number[] = [];
  private starts: number[] | undefined;

  constructor(lines: Lines) {
    this.lines = lines;
  }

  get length(): number {
    return this.list.length;
  }

  add(row: Row, lineIndex: number): void {
    this.list.push(row);
    this.lineIndexes.push(lineIndex);
  }

  rows(): Row[] {
    return this.list;
  }

  column(name: string): Value[] {
    return this.list.map((row) => fieldOf(row, name));
  }

  reject(row: number, reason: string): BadRow {
    return this.rejectLine(this.lineIndexes[row]!, reason);
  }

  rejectLine(lineIndex: number, reason: string, remedy?: string): BadRow {
    const source = Buffer.from(this.bytesOfLine(lineIndex));
    return { position: this.lines.offset + this.starts![lineIndex]!, reason, remedy, source };
  }

  bytesOfLine(lineIndex: number): Buffer {
    this.starts ??= lineStarts(this.lines.bytes);
    return this.lines.bytes.subarray(this.starts[lineIndex], this.starts[lineIndex + 1]);
  }
}
