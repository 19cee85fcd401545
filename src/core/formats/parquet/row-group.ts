// What a footer says of one row group. Each chunk's description is parsed when it is asked for.
import type { CompressionCodec, SchemaTree } from 'hyparquet';
import { CompressionCodecs } from 'hyparquet/src/constants.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { convertMetadata } from 'hyparquet/src/metadata.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import type { ReadOptions } from '../format.js';
import type { Value } from '../values.js';
import { isNested, readingOf } from './parquet-types.js';

/** Has statistics given in their stored form. */
const PARSERS = {
  ...DEFAULT_PARSERS,
  dateFromDays: (days: number) => days,
  timestampFromMilliseconds: (ms: bigint) => ms * 1000n,
  timestampFromMicroseconds: (micros: bigint) => micros,
  timestampFromNanoseconds: () => undefined,
};

export interface Chunk {
  codec: CompressionCodec;
  /** With the nulls. */
  values: number;
  start: number;
  storedBytes: number;
  plainBytes: number;
  statistics: { min?: Uint8Array; max?: Uint8Array; distinct: number };
}

export class RowGroup {
  readonly start: number;

  /** `offsets` are those in `footer` of the chunks, one for each of the schema's `leaves`. */
  constructor(
    readonly rows: number,
    private readonly footer: DataView,
    private readonly offsets: readonly number[],
    private readonly leaves: ReadonlyMap<SchemaTree, number>,
  ) {
    if (offsets.length !== leaves.size) throw new Error('a row group does not have a chunk for each column');
    const [first] = leaves.keys();
    this.start = first ? this.chunk(first).start : 0;
  }

  chunk(leaf: SchemaTree): Chunk {
    const offset = this.offsets[this.leaves.get(leaf)!]!;
    // The fields of ColumnMetaData and of Statistics, by their numbers in parquet.thrift.
    const found = deserializeTCompactProtocol({ view: this.footer, offset }).field_3;
    const chunk = {
      codec: CompressionCodecs[found?.field_4]!,
      values: Number(found?.field_5),
      start: Number(found?.field_11 || found?.field_9),
      storedBytes: Number(found?.field_7),
      plainBytes: Number(found?.field_6),
      statistics: {
        min: found?.field_12?.field_6,
        max: found?.field_12?.field_5,
        distinct: Number(found?.field_12?.field_4),
      },
    };
    const isSound = chunk.codec && chunk.start >= 0 && chunk.storedBytes >= 0;
    if (!isSound || String(found.field_3?.map(DEFAULT_PARSERS.stringFromBytes)) !== String(leaf.path))
      throw new Error(`the description of "${leaf.path.join('.')}" is damaged`);
    return chunk;
  }

  /** The least and the greatest stored value, if the statistics give them exactly and in an order that is JavaScript's. */
  limitsOf(field: SchemaTree): [Value, Value] | undefined {
    const { type } = readingOf(field).column;
    if (isNested(field) || !['int32', 'int64', 'date', 'timestamp', 'string'].includes(type!)) return undefined;
    const { statistics } = this.chunk(field);
    const [min, max] = [statistics.min, statistics.max].map((bytes) => convertMetadata(bytes, field.element, PARSERS));
    const isUsable = (value: unknown): boolean =>
      type === 'string'
        ? typeof value === 'string' && /^[ -~]*$/.test(value)
        : typeof value === 'bigint' || Number.isInteger(value);
    return isUsable(min) && isUsable(max) ? [min as Value, max as Value] : undefined;
  }

  mayHold(fields: readonly SchemaTree[], ranges: ReadOptions['ranges'] = []): boolean {
    return ranges.every(({ column, min, max }) => {
      const field = fields.find(({ element }) => element.name === column);
      const limits = field && this.limitsOf(field);
      return !limits || !((min !== undefined && limits[1]! < min!) || (max !== undefined && limits[0]! > max!));
    });
  }
}
