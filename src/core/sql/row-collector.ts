import { rowMaker } from '../formats/row-maker.js';
import { type Row, toPlain, type Value } from '../formats/values.js';
import { toJson } from './functions/casts.js';
import { storedRowReader } from './run/stored-rows.js';
import { distinctNames, type Printer } from './statements.js';
import { type Field, toFileColumn } from './types.js';

/** Makes objects of a result's rows, with values in their plain form. It keeps them unless `onRows` takes them. */
export class RowCollector implements Printer {
  readonly format = 'stored';
  rows: Row[] = [];
  canRestart = true;
  private read!: (piece: Uint8Array) => Row[];

  constructor(private readonly onRows?: (rows: Row[]) => void | Promise<void>) {}

  begin(fields: readonly Field[]): void {
    const [names, readValues] = [distinctNames(fields), storedRowReader(fields)];
    const makeRow = rowMaker(names);
    const converts = fields.map((field) => {
      const column = toFileColumn(field);
      return field.type.kind === 'array' || field.type.kind === 'interval'
        ? toJson(field.type)
        : (value: Value) => toPlain(value, column);
    });
    this.rows = [];
    this.read = (piece) =>
      readValues(piece).map((values) =>
        makeRow(values.map((value, i) => (value === null ? null : converts[i]!(value)!))),
      );
  }

  write(bytes: Uint8Array): Promise<void> {
    return this.take(this.read(bytes));
  }

  async end(): Promise<void> {
    this.canRestart = true;
  }

  async lines(name: string, lines: readonly string[]): Promise<void> {
    this.rows = [];
    await this.take(lines.map((line) => ({ [name]: line })));
    await this.end();
  }

  private async take(rows: Row[]): Promise<void> {
    if (rows.length === 0) return;
    this.canRestart = !this.onRows;
    if (this.onRows) await this.onRows(rows);
    else for (const row of rows) this.rows.push(row);
  }
}
