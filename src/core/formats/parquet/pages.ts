// Decodes the pages of a column chunk. hyparquet reads the encodings, but its own conversions round decimals and
// timestamps and pass over checksums, so the loop over pages is here.
import { crc32 } from 'node:zlib';
import type { ColumnMetaData, Compressors, DecodedArray, Encoding, SchemaElement, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js';
import { byteStreamSplit } from 'hyparquet/src/encoding.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from 'hyparquet/src/schema.js';
import { viewOf } from '../../base/bytes.js';
import type { Value } from '../values.js';
import { readingOf } from './parquet-types.js';
import { readRuns } from './run-lengths.js';

export interface Page {
  /** Stored values, without the nulls. */
  values: Value[];
  /** For each value or null, how much of its path is there, and at what depth it repeats. */
  definitions: Int32Array;
  repetitions: Int32Array;
}

/** `path` leads from the schema's root to the chunk's column. */
export function* readPages(
  bytes: Uint8Array,
  chunk: ColumnMetaData,
  path: SchemaTree[],
  compressors: Compressors,
): Generator<Page> {
  const { element } = path.at(-1)!;
  const { convert } = readingOf(path.at(-1)!, { asLeaf: true });
  const maxLevels = [getMaxRepetitionLevel(path), getMaxDefinitionLevel(path)];
  const reader = { view: viewOf(bytes), offset: 0 };
  let dictionary: Value[] = [];
  while (reader.offset < bytes.length) {
    const header = parquetHeader(reader);
    let body = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    if (body.length !== header.compressed_page_size || (header.crc !== undefined && (crc32(body) | 0) !== header.crc)) {
      throw new Error(`a page of the column "${element.name}" is damaged`);
    }
    reader.offset += body.length;
    const { dictionary_page_header: entries, data_page_header: v1, data_page_header_v2: v2 } = header;
    const data = v1 ?? v2;
    if (entries || v1) body = decompressPage(body, header.uncompressed_page_size, chunk.codec, compressors);
    if (entries) dictionary = convert(decode(body, 'PLAIN', element, entries.num_values));
    if (!data) continue;
    if (!(data.num_values <= chunk.num_values)) throw new Error(`a page of "${element.name}" has too many values`);

    // Version 1 puts a length before each kind of level that there is. Version 2 has them in its header.
    const lengths = [v2?.repetition_levels_byte_length ?? 0, v2?.definition_levels_byte_length ?? 0];
    const [repetitions, definitions] = maxLevels.map((max, kind) => {
      const start = v1 && max > 0 ? 4 : 0;
      const end = start > 0 ? start + viewOf(body).getUint32(0, true) : lengths[kind]!;
      const levels = readRuns(body.subarray(start, end), 32 - Math.clz32(max), data.num_values);
      body = body.subarray(end);
      return levels;
    }) as [Int32Array, Int32Array];
    if (v2 && v2.is_compressed !== false && body.length > 0) {
      body = decompressPage(body, header.uncompressed_page_size - lengths[0]! - lengths[1]!, chunk.codec, compressors);
    }
    const count = countOf(maxLevels[1]!, definitions);
    const values = data.encoding.endsWith('_DICTIONARY')
      ? lookUp(readRuns(body.subarray(1), body[0] ?? 0, count), dictionary)
      : convert(decode(body, data.encoding, element, count));
    yield { values, definitions, repetitions };
  }
}

/** A page of a column that is not nested, as one value or null for each row. */
export function withNulls({ values: present, definitions }: Page): Value[] {
  if (present.length === definitions.length) return present;
  const values = new Array<Value>(definitions.length);
  for (let i = 0, next = 0; i < values.length; i++) values[i] = definitions[i] === 1 ? present[next++]! : null;
  return values;
}

function decode(bytes: Uint8Array, encoding: Encoding, element: SchemaElement, count: number): DecodedArray {
  const reader = { view: viewOf(bytes), offset: 0 };
  if (count === 0) return [];
  switch (encoding) {
    case 'PLAIN':
      if (count > 8 * bytes.length) throw new Error('a page does not have as many values as it says');
      return readPlain(reader, element.type!, count, element.type_length);
    case 'RLE':
      return Array.from(readRuns(bytes.subarray(4), 1, count), Boolean);
    case 'BYTE_STREAM_SPLIT':
      return byteStreamSplit(reader, count, element.type!, element.type_length);
    case 'DELTA_BINARY_PACKED': {
      const integers = element.type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count);
      deltaBinaryUnpack(reader, count, integers);
      return integers;
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY': {
      const arrays = new Array<Uint8Array>(count);
      (encoding === 'DELTA_BYTE_ARRAY' ? deltaByteArray : deltaLengthByteArray)(reader, count, arrays);
      return arrays;
    }
    default:
      throw new Error(`the encoding ${encoding} is not supported`);
  }
}

function countOf(level: number, levels: Int32Array): number {
  let count = 0;
  for (let i = 0; i < levels.length; i++) if (levels[i] === level) count++;
  return count;
}

function lookUp(indexes: Int32Array, dictionary: readonly Value[]): Value[] {
  const values = new Array<Value>(indexes.length);
  for (let i = 0; i < values.length; i++) {
    const value = dictionary[indexes[i]!];
    if (value === undefined) throw new Error('a page refers to a value that its dictionary lacks');
    values[i] = value;
  }
  return values;
}
