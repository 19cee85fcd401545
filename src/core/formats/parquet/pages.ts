// Decodes a column that is not nested. hyparquet reads the encodings, but its own conversions round decimals and
// timestamps and pass over checksums, so the loop over pages is here.
import { crc32 } from 'node:zlib';
import type { ColumnMetaData, Compressors, DecodedArray, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { viewOf } from '../../base/bytes.js';
import type { Value } from '../values.js';
import { readingOf } from './parquet-types.js';

/** Yields the stored values of each data page in a column chunk, nulls included. */
export function* readPages(
  bytes: Uint8Array,
  chunk: ColumnMetaData,
  schemaPath: [root: SchemaTree, field: SchemaTree],
  compressors: Compressors,
): Generator<Value[]> {
  const { element } = schemaPath[1];
  const { convert } = readingOf(schemaPath[1]);
  const { type, codec, path_in_schema: pathInSchema } = chunk;
  const decoder = { type, codec, element, schemaPath, pathInSchema, compressors, parsers: DEFAULT_PARSERS };
  const reader = { view: viewOf(bytes), offset: 0 };
  let dictionary: Value[] = [];
  while (reader.offset < bytes.length) {
    const header = parquetHeader(reader);
    const body = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    if (body.length !== header.compressed_page_size || (header.crc !== undefined && (crc32(body) | 0) !== header.crc)) {
      throw new Error(`a page of the column "${element.name}" is damaged`);
    }
    reader.offset += body.length;
    const decompressed = (): Uint8Array => decompressPage(body, header.uncompressed_page_size, codec, compressors);
    const { dictionary_page_header: entries, data_page_header: v1, data_page_header_v2: v2 } = header;
    const data = v1 ?? v2;
    if (entries) {
      const entryReader = { view: viewOf(decompressed()), offset: 0 };
      dictionary = convert(readPlain(entryReader, type, entries.num_values, element.type_length));
    } else if (data) {
      if (!(data.num_values <= chunk.num_values)) throw new Error(`a page of "${element.name}" has too many values`);
      const page = v1 ? readDataPage(decompressed(), v1, decoder) : readDataPageV2(body, header, decoder);
      const values = data.encoding.endsWith('_DICTIONARY') ? lookUp(page.dataPage, dictionary) : convert(page.dataPage);
      yield values.length === data.num_values ? values : withNulls(values, page.definitionLevels!);
    }
  }
}

function lookUp(indexes: DecodedArray, dictionary: readonly Value[]): Value[] {
  const values = new Array<Value>(indexes.length);
  for (let i = 0; i < values.length; i++) {
    const value = dictionary[indexes[i]];
    if (value === undefined) throw new Error('a page refers to a value that its dictionary lacks');
    values[i] = value;
  }
  return values;
}

function withNulls(present: readonly Value[], levels: ArrayLike<number>): Value[] {
  const values = new Array<Value>(levels.length);
  let next = 0;
  for (let i = 0; i < values.length; i++) values[i] = levels[i] ? present[next++]! : null;
  if (next !== present.length) throw new Error('a page does not have as many values as it says');
  return values;
}
