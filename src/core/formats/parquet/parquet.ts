// Parquet, on hyparquet. A split holds the row groups that begin in it. Each column is decoded a page at a time, and
// only if it is asked for, so memory holds a row group's compressed bytes but not all its values.
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { ColumnMetaData, Compressors, FileMetaData, RowGroup, SchemaTree } from 'hyparquet';
import { parquetMetadataAsync, parquetSchema } from 'hyparquet/src/metadata.js';
import { getSchemaPath } from 'hyparquet/src/schema.js';
import { errorCode, errorMessage } from '../../base/errors.js';
import { ColumnBatch } from '../column-batch.js';
import { malformed, readRange } from '../data-file.js';
import type { ByteRange, DataFile, Format, Layout, ReadOptions } from '../format.js';
import type { Value } from '../values.js';
import { assemble, type Leaf } from './nested.js';
import { readPages, withNulls } from './pages.js';
import { isNested, readingOf } from './parquet-types.js';

const BATCH_ROWS = 8192;

export const parquet: Format = {
  async inspect(file, format) {
    const columns = parquetSchema(await readFooter(file)).children.map((field) => readingOf(field).column);
    return { format, columns, dataStart: 0 };
  },
  splitPoints: async (file) => (await readFooter(file)).row_groups.map(groupStart),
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
  let nextRow = 0;
  for (const [index, group] of footer.row_groups.entries()) {
    const firstRow = nextRow;
    nextRow += Number(group.num_rows);
    if (nextRow === firstRow || groupStart(group) < split.start || groupStart(group) >= split.end) continue;
    try {
      const cursors: ColumnCursor[] = [];
      for (const field of fields) cursors.push(new ColumnCursor(field, await pagesOf(file, footer, group, field)));
      for (let row = firstRow; row < nextRow; row += BATCH_ROWS) {
        const length = Math.min(BATCH_ROWS, nextRow - row);
        const values = cursors.map((cursor) => cursor.take(length));
        yield new ColumnBatch(columns, values, length, (i) => row + i);
      }
    } catch (error) {
      throw asMalformed(error, file, `row group ${index + 1}`);
    }
  }
}

async function readFooter(file: DataFile): Promise<FileMetaData> {
  if (file.size < 12 || (await readRange(file, file.size - 4, file.size)).toString('latin1') !== 'PAR1') {
    const isParquet = (await readRange(file, 0, 4)).toString('latin1') === 'PAR1';
    const reason = isParquet
      ? `it is truncated: there is no footer at byte ${file.size}`
      : 'this is not a Parquet file';
    throw malformed(file, undefined, reason, isParquet ? 'Fetch or write it again.' : 'Name its real format.');
  }
  try {
    const footer = await parquetMetadataAsync(slicesOf(file), { geoparquet: false, initialFetchSize: 1 << 16 });
    for (const field of parquetSchema(footer).children) readingOf(field);
    for (const group of footer.row_groups) {
      if (group.num_rows !== 0n && !(groupStart(group) < file.size)) throw new Error('a row group lies past the end');
    }
    return footer;
  } catch (error) {
    throw asMalformed(error, file, 'the footer');
  }
}

function slicesOf(file: DataFile) {
  return {
    byteLength: file.size,
    slice: async (start: number, end = file.size) => (await readRange(file, start, end)).buffer,
  };
}

/** The library throws plain errors at bad bytes, while a failure to read the file has a code of its own. */
function asMalformed(error: unknown, file: DataFile, place: string): unknown {
  const isReadFailure = /^(?!Z_|ERR_)/.test(errorCode(error) ?? 'ERR_');
  return isReadFailure ? error : malformed(file, place, errorMessage(error).replace(/^parquet /, ''));
}

function chunkStart(chunk: ColumnMetaData): number {
  return Number(chunk.dictionary_page_offset || chunk.data_page_offset);
}

function groupStart(group: RowGroup): number {
  return group.columns[0] ? chunkStart(group.columns[0].meta_data!) : 0;
}

async function pagesOf(
  file: DataFile,
  footer: FileMetaData,
  group: RowGroup,
  field: SchemaTree,
): Promise<Iterator<Value[]>> {
  const { name } = field.element;
  const chunks = group.columns.map((column) => column.meta_data!).filter((chunk) => chunk.path_in_schema[0] === name);
  const compressors = await loadDecompressors(chunks);
  const leaves: Leaf[] = [];
  for (const chunk of chunks) {
    const bytes = await readRange(file, chunkStart(chunk), chunkStart(chunk) + Number(chunk.total_compressed_size));
    const path = getSchemaPath(footer.schema, chunk.path_in_schema);
    if (!isNested(field) && chunk.num_values !== group.num_rows) throw new Error(`"${name}" has a wrong count of rows`);
    leaves.push({ path, pages: readPages(bytes, chunk, path, compressors) });
  }
  return isNested(field) ? [assemble(field, leaves)].values() : flatPages(leaves[0]!);
}

function* flatPages({ pages }: Leaf): Generator<Value[]> {
  for (const page of pages) yield withNulls(page);
}

async function loadDecompressors(chunks: readonly ColumnMetaData[]): Promise<Compressors> {
  const uses = (prefix: string): boolean => chunks.some((chunk) => chunk.codec.startsWith(prefix));
  return {
    ...((uses('SNAPPY') || uses('LZ4')) && (await import('hyparquet-compressors')).compressors),
    ...(uses('ZSTD') && { ZSTD: await (await import('../compression/zstd.js')).loadBlockDecompressor() }),
    GZIP: (page, length) => gunzipSync(page, { maxOutputLength: length + 1 }),
    BROTLI: (page, length) => brotliDecompressSync(page, { maxOutputLength: length + 1 }),
  };
}

/** Pages of different columns end at different rows, and batches must not. */
class ColumnCursor {
  private readonly name: string;
  private readonly pages: Iterator<Value[]>;
  private page: Value[] = [];
  private taken = 0;

  constructor(field: SchemaTree, pages: Iterator<Value[]>) {
    this.name = field.element.name;
    this.pages = pages;
  }

  take(count: number): Value[] {
    let values = this.page.slice(this.taken, this.taken + count);
    this.taken += values.length;
    while (values.length < count) {
      const next = this.pages.next();
      if (next.done) throw new Error(`the column "${this.name}" ends early`);
      this.page = next.value;
      this.taken = Math.min(this.page.length, count - values.length);
      values = values.concat(this.page.slice(0, this.taken));
    }
    return values;
  }
}
