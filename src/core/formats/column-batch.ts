import type { BadRow, RowBatch } from './format.js';
import { stringifyJson } from './json.js';
import { blankRow, type Column, type Row, toPlain, type Value } from './values.js';

/** Rows of a typed format, held as an array of stored values for each column. */
export class ColumnBatch implements RowBatch {
  readonly length: number;
  private readonly columns: readonly Column[];
  private readonly values: readonly ArrayLike<Value>[];
  private readonly positionOf: (row: number) => number;

  constructor(
    columns: readonly Column[],
    values: ArrayLike<Value>[],
    length: number,
    positionOf: (row: number) => number,
  ) {
    this.columns = columns;
    this.values = values;
    this.length = length;
    this.positionOf = positionOf;
  }

  column(name: string): ArrayLike<Value> {
    return this.values[this.columns.findIndex((column) => column.name === name)] ?? Array(this.length).fill(null);
  }

  rows(): Row[] {
    return this.rowsBetween(0, this.length);
  }

  reject(row: number, reason: string): BadRow {
    const source = Buffer.from(`${stringifyJson(this.rowsBetween(row, row + 1)[0])}\n`);
    return { position: this.positionOf(row), reason, source };
  }

  private rowsBetween(start: number, end: number): Row[] {
    const blank = blankRow(this.columns.map((column) => column.name));
    const rows = new Array<Row>(end - start);
    for (let r = 0; r < rows.length; r++) rows[r] = { ...blank };
    for (const [i, column] of this.columns.entries()) {
      const values = this.values[i]!;
      for (let r = 0; r < rows.length; r++) rows[r]![column.name] = toPlain(values[start + r]!, column);
    }
    return rows;
  }
}
