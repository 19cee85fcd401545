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
import { StringCutter } from '../text/string-cutter.js';
import type { Value } from '../values.js';
import { readingOf, strings, type Values } from './parquet-types.js';
import { isAllOnes, readRuns } from './run-lengths.js';

export interface Page {
  /** Values and nulls. */
  length: number;
  /** How many are not null. */
  count: number;
  /** The next so many of those. They are made only when asked for, so that they die young. */
  take(count: number): Values;
  /** For each value or null, how much of its path is there and at what depth it repeats, unless there is no choice. */
  definitions: Int32Array | undefined;
  repetitions: Int32Array | undefined;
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
  let dictionary: Values = [];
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
      const runs = body.subarray(start, end);
      const levels =
        max === 0 || (kind === 1 && max === 1 && isAllOnes(runs, data.num_values))
          ? undefined
          : readRuns(runs, 32 - Math.clz32(max), data.num_values);
      body = body.subarray(end);
      return levels;
    });
    if (v2 && v2.is_compressed !== false && body.length > 0) {
      body = decompressPage(body, header.uncompressed_page_size - lengths[0]! - lengths[1]!, chunk.codec, compressors);
    }
    const count = definitions ? countOf(maxLevels[1]!, definitions) : data.num_values;
    let take: Page['take'];
    if (data.encoding.endsWith('_DICTIONARY'))
      take = inSteps(readRuns(body.subarray(1), body[0] ?? 0, count), lookUpIn(dictionary));
    else if (data.encoding === 'PLAIN' && convert === strings) take = plainStrings(body);
    else take = inSteps(decode(body, data.encoding, element, count), convert);
    yield { length: data.num_values, count, take, definitions, repetitions };
  }
}

/** Some rows of a page of a column that is not nested, which follow those taken before. */
export function takeRows({ definitions, take }: Page, start: number, end: number): Values {
  const count = definitions ? countOf(1, definitions.subarray(start, end)) : end - start;
  const present = take(count);
  if (count === end - start) return present;
  const values = new Array<Value>(end - start);
  for (let i = 0, next = 0; i < values.length; i++) values[i] = definitions![start + i] === 1 ? present[next++]! : null;
  return values;
}

export function inSteps<T extends DecodedArray>(data: T, convert: (part: T) => Values): Page['take'] {
  let taken = 0;
  return (count) => {
    taken += count;
    if (taken > data.length) throw tooFew();
    return convert((Array.isArray(data) ? data.slice(taken - count, taken) : data.subarray(taken - count, taken)) as T);
  };
}

/** Each is a u32 length and that many bytes. */
function plainStrings(bytes: Uint8Array): Page['take'] {
  const view = viewOf(bytes);
  let position = 0;
  return (count) => {
    let end = position;
    for (let i = 0; i < count; i++) end += 4 + view.getUint32(end, true);
    if (end > bytes.length) throw tooFew();
    const cutter = new StringCutter(Buffer.from(bytes.buffer, bytes.byteOffset + position, end - position));
    const values = new Array<Value>(count);
    for (let i = 0, at = 0; i < count; i++) {
      const start = at + 4;
      at = start + view.getInt32(position + at, true);
      values[i] = cutter.cut(start, at);
    }
    position = end;
    return values;
  };
}

const tooFew = (): Error => new Error('a page does not have as many values as it says');

function decode(bytes: Uint8Array, encoding: Encoding, element: SchemaElement, count: number): DecodedArray {
  const reader = { view: viewOf(bytes), offset: 0 };
  if (count === 0) return [];
  switch (encoding) {
    case 'PLAIN':
      if (count > 8 * bytes.length) throw tooFew();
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

// One loop for each kind of array, since a loop that has seen several kinds is slow for all of them.
function lookUpIn(dictionary: Values): (indexes: Int32Array) => Values {
  return (indexes) => {
    let outside = 0;
    for (let i = 0, last = dictionary.length - 1; i < indexes.length; i++) outside |= last - indexes[i]!;
    if (outside < 0) throw new Error('a page refers to a value that its dictionary lacks');
    if (dictionary instanceof Int32Array) return lookUpIntegers(indexes, dictionary);
    return dictionary instanceof Float64Array ? lookUpDoubles(indexes, dictionary) : lookUpOthers(indexes, dictionary);
  };
}

/** In place, as each index is used once. */
function lookUpIntegers(indexes: Int32Array, dictionary: Int32Array): Int32Array {
  for (let i = 0; i < indexes.length; i++) indexes[i] = dictionary[indexes[i]!]!;
  return indexes;
}

function lookUpDoubles(indexes: Int32Array, dictionary: Float64Array): Float64Array {
  const values = new Float64Array(indexes.length);
  for (let i = 0; i < indexes.length; i++) values[i] = dictionary[indexes[i]!]!;
  return values;
}

function lookUpOthers(indexes: Int32Array, dictionary: readonly Value[]): Value[] {
  const values = new Array<Value>(indexes.length);
  for (let i = 0; i < indexes.length; i++) values[i] = dictionary[indexes[i]!]!;
  return values;
}
