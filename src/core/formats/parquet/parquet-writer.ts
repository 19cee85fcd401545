// Writes Parquet with Snappy, a row group at a time. Every column is optional, and nested values are JSON.
import type { SchemaElement } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { MIB } from '../../base/units.js';
import { checkStored, toStored } from '../column-types.js';
import type { Emit, RowWriter, WriteOptions } from '../format.js';
import { type ColumnWriter, SampledWriter, sizeOf } from '../sampled-writer.js';
import type { Column, ColumnType, Integer, Value } from '../values.js';

const GROUP_ROWS = 100_000;
const GROUP_BYTES = 32 * MIB;

const ELEMENTS: Record<ColumnType, Omit<SchemaElement, 'name'>> = {
  boolean: { type: 'BOOLEAN' },
  int32: { type: 'INT32' },
  int64: { type: 'INT64' },
  double: { type: 'DOUBLE' },
  decimal: { type: 'INT64', converted_type: 'DECIMAL' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  binary: { type: 'BYTE_ARRAY' },
  date: { type: 'INT32', converted_type: 'DATE' },
  timestamp: { type: 'INT64', converted_type: 'TIMESTAMP_MICROS' },
  // Marked as JSON only in the footer. Told sooner, the library would write the JSON itself and round long integers.
  json: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
};

export function createParquetWriter(emit: Emit, { columns }: WriteOptions): RowWriter {
  const sampling = { sampleRows: GROUP_ROWS, needsTypes: true };
  return new SampledWriter(columns, sampling, (typed) => new GroupWriter(emit, typed));
}

class GroupWriter implements ColumnWriter {
  private readonly emit: Emit;
  private readonly columns: readonly Column[];
  private readonly elements: SchemaElement[];
  private readonly output = new ByteWriter();
  private readonly writer: ParquetWriter;
  private readonly group: Value[][];
  private groupRows = 0;
  private groupBytes = 0;

  constructor(emit: Emit, columns: readonly Column[]) {
    this.emit = emit;
    this.columns = columns;
    this.elements = columns.map(elementOf);
    this.group = columns.map(() => []);
    const schema = [{ name: 'schema', num_children: columns.length }, ...this.elements];
    this.writer = new ParquetWriter({ writer: this.output, schema });
  }

  writePlain(values: readonly Value[]): void {
    this.writeStored(values.map((value, i) => toStored(value, this.columns[i]!)));
  }

  writeStored(values: readonly Value[]): void {
    const { columns, group } = this;
    for (let i = 0; i < columns.length; i++) {
      const value = values[i] === null ? null : checkStored(values[i]!, columns[i]!);
      group[i]![this.groupRows] = value;
      this.groupBytes += sizeOf(value);
    }
    if (++this.groupRows >= GROUP_ROWS || this.groupBytes >= GROUP_BYTES) this.writeGroup();
  }

  end(): void {
    if (this.groupRows > 0) this.writeGroup();
    for (const [i, column] of this.columns.entries()) {
      if (column.type === 'json') this.elements[i]!.converted_type = 'JSON';
    }
    this.writer.finish();
    this.drain();
  }

  private writeGroup(): void {
    const columnData = this.columns.map(({ name, type }, i) => {
      const data = this.group[i]!.splice(0);
      const isBig = type === 'int64' || type === 'timestamp' || type === 'decimal';
      return { name, data: isBig ? data.map((value) => (value === null ? null : BigInt(value as Integer))) : data };
    });
    this.writer.write({ columnData, rowGroupSize: this.groupRows });
    this.groupRows = 0;
    this.groupBytes = 0;
    this.drain();
  }

  private drain(): void {
    this.emit(new Uint8Array(this.output.getBuffer()));
    this.output.index = 0;
  }
}

function elementOf({ name, type, precision, scale = 0 }: Column): SchemaElement {
  const element: SchemaElement = { name, repetition_type: 'OPTIONAL', ...ELEMENTS[type!] };
  if (type !== 'decimal') return element;
  const wide = precision! > 18 && ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 } as const);
  return { ...element, precision: precision!, scale, ...wide };
}
