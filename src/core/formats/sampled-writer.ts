// For formats that must know their columns before the first row. When the caller names none, or no types, rows are held
// back until there are enough to tell. A later row that does not fit is an error, never a value left out.
import { SengiError } from '../base/errors.js';
import { MIB } from '../base/units.js';
import { inferType } from './column-types.js';
import type { RowWriter } from './format.js';
import { type Column, checkIsRow, type Row, type Value } from './values.js';

/** A format's writer once the columns are settled. The caller may reuse the arrays. */
export interface ColumnWriter {
  writePlain(values: readonly Value[]): void;
  writeStored(values: readonly Value[]): void;
  end(): void;
}

export interface Sampling {
  sampleRows: number;
  needsTypes: boolean;
}

const MAX_SAMPLE_BYTES = 16 * MIB;

export class SampledWriter implements RowWriter {
  private readonly given: readonly Column[] | undefined;
  private readonly sampling: Sampling;
  private readonly open: (columns: readonly Column[]) => ColumnWriter;
  private writer: ColumnWriter | undefined;
  private names: string[] = [];
  private sample: (Row | Value[])[] = [];
  private sampleBytes = 0;

  constructor(given: readonly Column[] | undefined, sampling: Sampling, open: SampledWriter['open']) {
    this.given = given;
    this.sampling = sampling;
    this.open = open;
    if (given?.every((column) => column.type || !sampling.needsTypes)) this.settle();
  }

  writeRow(row: Row): void {
    checkIsRow(row);
    if (this.writer) this.writer.writePlain(this.valuesOf(row));
    else this.hold({ ...row });
  }

  writeValues(values: readonly Value[]): void {
    if (this.writer) this.writer.writeStored(values);
    else this.hold([...values]);
  }

  end(): void {
    (this.writer ?? this.settle()).end();
  }

  private hold(row: Row | Value[]): void {
    this.sample.push(row);
    for (const value of Object.values(row)) this.sampleBytes += sizeOf(value);
    if (this.sample.length >= this.sampling.sampleRows || this.sampleBytes >= MAX_SAMPLE_BYTES) this.settle();
  }

  private settle(): ColumnWriter {
    const { sample } = this;
    const keys = new Set<string>();
    if (!this.given) for (const row of sample) for (const key of Object.keys(row)) keys.add(key);
    const named: readonly Column[] = this.given ?? [...keys].map((name) => ({ name }));
    this.names = named.map((column) => column.name);
    const rows = sample.map((row) => (Array.isArray(row) ? row : this.valuesOf(row)));
    const columns = named.map((column, i) =>
      column.type || !this.sampling.needsTypes ? column : { ...column, type: inferType(rows.map((row) => row[i]!)) },
    );
    const writer = this.open(columns);
    this.writer = writer;
    this.sample = [];
    for (const [i, values] of rows.entries()) {
      if (Array.isArray(sample[i])) writer.writeStored(values);
      else writer.writePlain(values);
    }
    return writer;
  }

  private valuesOf(row: Row): Value[] {
    const { names } = this;
    const values = new Array<Value>(names.length).fill(null);
    const keys = Object.keys(row);
    const given = Object.values(row);
    for (let field = 0, next = 0; field < keys.length; field++) {
      const key = keys[field]!;
      const value = given[field];
      const i = names[next] === key ? next : names.indexOf(key);
      if (i >= 0) values[i] = value ?? null;
      else if (value !== undefined && value !== null) throw this.unknownField(key);
      next = i + 1;
    }
    return values;
  }

  private unknownField(name: string): SengiError {
    const known = this.given ? 'is not among the columns' : 'none of the first rows had';
    return new SengiError('BAD_VALUE', `a row has the field "${name}", which ${known}`, {
      remedy: 'List all the columns when you save, or give every row every field, with null where it has no value.',
    });
  }
}

/** Roughly the memory that a value takes. */
export function sizeOf(value: Value | undefined): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return 24 + value.length;
  if (typeof value !== 'object' || value === null) return 8;
  return Object.values(value).reduce((sum: number, member) => sum + sizeOf(member), 32);
}
