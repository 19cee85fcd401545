// Parquet, on hyparquet. A split holds the row groups that begin in it. Each column is read a page at a time, and
// only if it is asked for, so memory holds one page of each and not a whole row group.
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { ColumnMetaData, Compressors, RowGroup, SchemaTree } from 'hyparquet';
import { parquetSchema } from 'hyparquet/src/metadata.js';
import { getSchemaPath } from 'hyparquet/src/schema.js';

import { MIB } from '../../base/units.js';
import { ColumnBatch } from '../column-batch.js';
import type { ByteRange, DataFile, Format, Layout, ReadOptions } from '../format.js';
import { type Cursor, FlatCursor } from './cursor.js';
import { asMalformed, chunksOf, groupStart, mayHold, readFooter, summarize } from './footer.js';
import { NestedCursor } from './nested.js';
import { PageReader } from './pages.js';
import { isNested, readingOf } from './parquet-types.js';

const AHEAD_BYTES = 8 * MIB;

/** So few stay in the processor's cache. */
const BATCH_VALUES = 100_000;
/** An array of more would be allocated apart from the young objects, which costs more. */
const MAX_BATCH_ROWS = 16_000;

export const parquet: Format = {
  async inspect(file, format) {
    const footer = await readFooter(file);
    const columns = parquetSchema(footer).children.map((field) => readingOf(field).column);
    return { format, columns, dataStart: 0, summary: summarize(footer, columns) };
  },
  readBatches,
  async loadWriter() {
    const { createParquetWriter } = await import('./parquet-writer.js');
    return (_format, emit, options) => createParquetWriter(emit, options);
  },
};

async function* readBatches(
  file: DataFile,
  _layout: Layout,
  split: ByteRange,
  options: ReadOptions,
): AsyncGenerator<ColumnBatch> {
  const footer = await readFooter(file);
  const fields = parquetSchema(footer).children.filter(
    ({ element }) => options.columns?.includes(element.name) ?? true,
  );
  const columns = fields.map((field) => readingOf(field).column);
  const readers = fields.map((field) =>
    leavesOf(field).map(({ path }) => new PageReader(getSchemaPath(footer.schema, path))),
  );
  let nextRow = 0;
  for (const [index, group] of footer.row_groups.entries()) {
    const firstRow = nextRow;
    nextRow += Number(group.num_rows);
    if (nextRow === firstRow || groupStart(group) < split.start || groupStart(group) >= split.end) continue;
    if (!mayHold(group, columns, options.ranges)) continue;
    try {
      const cursors = await openCursors(file, group, fields, readers, options);
      for (let row = firstRow; row < nextRow; ) {
        const start = row;
        let length = Math.min(nextRow - row, MAX_BATCH_ROWS, Math.ceil(BATCH_VALUES / cursors.length)) | 0;
        for (const cursor of cursors) length = Math.min(length, await cursor.available());
        row += length;
        yield new ColumnBatch(
          columns,
          Array.from(cursors, (cursor) => cursor.take(length)),
          length,
          (i) => start + i,
        );
      }
    } catch (error) {
      throw asMalformed(error, file, `row group ${index + 1}`);
    }
  }
}

const leavesOf = (field: SchemaTree): SchemaTree[] =>
  field.children.length > 0 ? field.children.flatMap(leavesOf) : [field];

/** `readers` has one for each leaf of each field. Each chunk reads ahead in proportion to its size. */
async function openCursors(
  file: DataFile,
  group: RowGroup,
  fields: readonly SchemaTree[],
  readers: readonly PageReader[][],
  { aheadBytes = AHEAD_BYTES }: ReadOptions,
): Promise<Cursor[]> {
  const chunks = fields.map(({ element }) => chunksOf(group, element.name));
  const codecs = await loadDecompressors(chunks.flat());
  const sizeOf = (chunk: ColumnMetaData): number => Number(chunk.total_compressed_size);
  const share = aheadBytes / chunks.flat().reduce((sum, chunk) => sum + sizeOf(chunk), 1);
  return fields.map((field, i) => {
    const { name } = field.element;
    if (chunks[i]!.length !== readers[i]!.length) throw new Error(`"${name}" does not have its chunks`);
    const leaves = chunks[i]!.map((chunk, leaf) => {
      const reader = readers[i]![leaf]!;
      return { reader, pages: reader.pages(file, chunk, Math.ceil(share * sizeOf(chunk)), codecs) };
    });
    if (isNested(field)) return new NestedCursor(field, leaves);
    if (chunks[i]![0]!.num_values !== group.num_rows) throw new Error(`"${name}" has a wrong count of rows`);
    return new FlatCursor(name, leaves[0]!.pages);
  });
}

let snappy: Promise<Compressors['SNAPPY']> | undefined;

async function loadDecompressors(chunks: readonly ColumnMetaData[]): Promise<Compressors> {
  const uses = (prefix: string): boolean => chunks.some((chunk) => chunk.codec.startsWith(prefix));
  if (uses('SNAPPY')) snappy ??= import('hysnappy').then((library) => library.snappyUncompressor());
  return {
    ...(uses('LZ4') && (await import('hyparquet-compressors')).compressors),
    ...(uses('SNAPPY') && {
      SNAPPY: await snappy,
    }),
    ...(uses('ZSTD') && { ZSTD: await (await import('../compression/zstd.js')).loadBlockDecompressor() }),
    GZIP: (page, length) => gunzipSync(page, { maxOutputLength: length + 1 }),
    BROTLI: (page, length) => brotliDecompressSync(page, { maxOutputLength: length + 1 }),
  };
}
