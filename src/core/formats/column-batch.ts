import type { BadRow, RowBatch } from './format.js';
import { stringifyJson } from './json.js';
import { rowMaker } from './row-maker.js';
import { type Column, type Row, toPlain, type Value } from './values.js';

/**
 * The stored values of a column, in one of three ways: all of them, a dictionary and each row's index in it, or what makes
 * a row's value when it is needed. All three have one shape, for the sake of the loops that read them.
 */
export interface Vector {
  values: ArrayLike<Value>;
  indexes: Int32Array | undefined;
  valueAt: ((row: number) => Value) | undefined;
}

export const listed = (values: ArrayLike<Value>, indexes?: Int32Array): Vector => ({
  values,
  indexes,
  valueAt: undefined,
});
export const deferred = (valueAt: (row: number) => Value): Vector => ({ values: [], indexes: undefined, valueAt });

const valueIn = ({ values, indexes, valueAt }: Vector, row: number): Value =>
  valueAt ? valueAt(row) : values[indexes ? indexes[row]! : row]!;

/** Each row's value, in an array of its own. */
export function expand(vector: Vector, rows: number): Value[] {
  const values = new Array<Value>(rows);
  for (let row = 0; row < rows; row++) values[row] = valueIn(vector, row);
  return values;
}

/** Rows of a typed format, held as a vector for each column. */
export class ColumnBatch implements RowBatch {
  readonly length: number;
  private readonly columns: readonly Column[];
  private readonly vectors: readonly Vector[];
  private readonly positionOf: (row: number) => number;

  constructor(columns: readonly Column[], vectors: Vector[], length: number, positionOf: (row: number) => number) {
    this.columns = columns;
    this.vectors = vectors;
    this.length = length;
    this.positionOf = positionOf;
  }

  /** Unlike a `column`, it is good only as long as the batch. */
  vector(name: string): Vector {
    const vector = this.vectors[this.columns.findIndex((column) => column.name === name)];
    return vector ?? deferred(() => null);
  }

  column(name: string): Value[] {
    return expand(this.vector(name), this.length);
  }

  rows(): Row[] {
    return this.rowsBetween(0, this.length);
  }

  reject(row: number, reason: string): BadRow {
    const source = Buffer.from(`${stringifyJson(this.rowsBetween(row, row + 1)[0])}\n`);
    return { position: this.positionOf(row), reason, source };
  }

  private rowsBetween(start: number, end: number): Row[] {
    const { columns, vectors } = this;
    const makeRow = rowMaker(columns.map((column) => column.name));
    const fields = new Array<Value>(columns.length).fill(null);
    const rows = new Array<Row>(end - start);
    for (let r = start; r < end; r++) {
      for (let i = 0; i < fields.length; i++) fields[i] = toPlain(valueIn(vectors[i]!, r), columns[i]!);
      rows[r - start] = makeRow(fields);
    }
    return rows;
  }
}
