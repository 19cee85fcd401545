// Writes Avro with the deflate codec. Every field may be null, and nested values are strings of JSON.
import { createHash } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { KIB } from '../../base/units.js';
import { checkStored, toStored } from '../column-types.js';
import type { Emit, RowWriter, WriteOptions } from '../format.js';
import { type ColumnWriter, SampledWriter } from '../sampled-writer.js';
import type { Column, ColumnType, Integer, Value } from '../values.js';
import type { Schema } from './avro-schema.js';

export const MAGIC = Buffer.of(0x4f, 0x62, 0x6a, 1);
export const SYNC_BYTES = 16;

const BLOCK_BYTES = 128 * KIB;
const SAMPLE_ROWS = 100_000;

const SCHEMAS: Record<Exclude<ColumnType, 'decimal'>, Schema> = {
  boolean: 'boolean',
  int32: 'int',
  int64: 'long',
  double: 'double',
  string: 'string',
  binary: 'bytes',
  date: { type: 'int', logicalType: 'date' },
  timestamp: { type: 'long', logicalType: 'timestamp-micros' },
  json: { type: 'string', logicalType: 'json' },
};

export function createAvroWriter(emit: Emit, { columns }: WriteOptions): RowWriter {
  const sampling = { sampleRows: SAMPLE_ROWS, needsTypes: true };
  return new SampledWriter(columns, sampling, (typed) => new BlockWriter(emit, typed));
}

class BlockWriter implements ColumnWriter {
  private readonly emit: Emit;
  private readonly columns: readonly Column[];
  private readonly output = new AvroOutput();
  private sync: Buffer | undefined;
  private rows = 0;

  constructor(emit: Emit, columns: readonly Column[]) {
    this.emit = emit;
    this.columns = columns;
  }

  writePlain(values: readonly Value[]): void {
    this.writeStored(values.map((value, i) => toStored(value, this.columns[i]!)));
  }

  writeStored(values: readonly Value[]): void {
    const { columns, output } = this;
    for (let i = 0; i < columns.length; i++) {
      output.long(values[i] === null ? 0 : 1);
      if (values[i] !== null) writeValue(output, checkStored(values[i]!, columns[i]!), columns[i]!);
    }
    this.rows++;
    if (output.length >= BLOCK_BYTES) this.end();
  }

  /** Also ends each block, since the file has nothing after its last. */
  end(): void {
    const { output } = this;
    const data = deflateRawSync(output.take(), { level: 1 });
    this.sync ??= this.writeHeader(data);
    if (this.rows > 0) {
      output.long(this.rows);
      output.bytes(data);
      output.fixed(this.sync);
    }
    this.rows = 0;
    this.emit(output.take());
  }

  /** The marker is a hash rather than random, so that the same rows always make the same file. */
  private writeHeader(firstBlock: Buffer): Buffer {
    const { output } = this;
    const schema = JSON.stringify(schemaOf(this.columns));
    const sync = createHash('sha256').update(schema).update(firstBlock).digest().subarray(0, SYNC_BYTES);
    output.fixed(MAGIC);
    output.long(2);
    for (const text of ['avro.schema', schema, 'avro.codec', 'deflate']) output.string(text);
    output.long(0);
    output.fixed(sync);
    return sync;
  }
}

function schemaOf(columns: readonly Column[]): Schema {
  const taken = new Set(columns.map((column) => column.name));
  const fields = columns.map(({ name, type, precision, scale = 0 }) => {
    const schema =
      type === 'decimal' ? { type: 'bytes', logicalType: type, precision: precision!, scale } : SCHEMAS[type!];
    const field = { name, type: ['null', schema], default: null };
    if (/^[A-Za-z_]\w*$/.test(name)) return field;
    let allowed = name.replace(/\W|^(?=\d|$)/g, '_');
    while (taken.has(allowed)) allowed += '_';
    taken.add(allowed);
    return { ...field, name: allowed, sengiName: name };
  });
  return { type: 'record', name: 'Row', fields };
}

function writeValue(output: AvroOutput, value: NonNullable<Value>, { type }: Column): void {
  if (typeof value === 'string') output.string(value);
  else if (typeof value === 'boolean') output.fixed(Uint8Array.of(Number(value)));
  else if (value instanceof Uint8Array) output.bytes(value);
  else if (type === 'double') output.double(value as number);
  else if (type === 'decimal') output.bytes(bytesOfInteger(BigInt(value as Integer)));
  else output.long(value as Integer);
}

/** Big-endian two's complement, in as few bytes as hold it. */
function bytesOfInteger(value: bigint): Buffer {
  let bits = 8;
  while (BigInt.asIntN(bits, value) !== value) bits += 8;
  const hex = BigInt.asUintN(bits, value).toString(16);
  return Buffer.from(hex.padStart(bits / 4, '0'), 'hex');
}

/** The reverse of AvroInput. */
class AvroOutput {
  length = 0;
  private buffer = Buffer.allocUnsafe(2 * BLOCK_BYTES);

  long(value: Integer): void {
    this.reserve(10);
    if (typeof value === 'number' && Math.abs(value) < 2 ** 30) {
      let rest = (value << 1) ^ (value >> 31);
      for (; rest >= 0x80; rest >>= 7) this.buffer[this.length++] = rest | 0x80;
      this.buffer[this.length++] = rest;
    } else {
      let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
      for (; rest >= 0x80n; rest >>= 7n) this.buffer[this.length++] = Number(rest & 0x7fn) | 0x80;
      this.buffer[this.length++] = Number(rest);
    }
  }

  double(value: number): void {
    this.reserve(8);
    this.length = this.buffer.writeDoubleLE(value, this.length);
  }

  fixed(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  bytes(bytes: Uint8Array): void {
    this.long(bytes.length);
    this.fixed(bytes);
  }

  string(text: string): void {
    const length = Buffer.byteLength(text);
    this.long(length);
    this.reserve(length);
    this.length += this.buffer.write(text, this.length);
  }

  /** A copy of what has been written, which is then forgotten. */
  take(): Buffer {
    const bytes = Buffer.from(this.buffer.subarray(0, this.length));
    this.length = 0;
    return bytes;
  }

  private reserve(length: number): void {
    if (this.length + length > this.buffer.length)
      this.buffer = Buffer.concat([this.buffer], 2 * (this.length + length));
  }
}
