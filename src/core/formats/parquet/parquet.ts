// Parquet, on hyparquet. A split holds the row groups that begin in it. Each column is read a page at a time, and
// only if it is asked for, so memory holds one page of each and not a whole row group.
import type { SchemaTree } from 'hyparquet';

import { MIB } from '../../base/units.js';
import { ColumnBatch } from '../column-batch.js';
import type { ByteRange, DataFile, Format, Layout, ReadOptions } from '../format.js';
import { type Cursor, FlatCursor } from './cursor.js';
import { asMalformed, readFooter, summarize } from './footer.js';
import { NestedCursor } from './nested.js';
import { PageReader } from './pages.js';
import { isNested, leavesOf, readingOf } from './parquet-types.js';
import type { RowGroup } from './row-group.js';

const AHEAD_BYTES = 8 * MIB;

/** So few stay in the processor's cache. */
const BATCH_VALUES = 100_000;
/** An array of more would be allocated apart from the young objects, which costs more. */
const MAX_BATCH_ROWS = 16_000;

export const parquet: Format = {
  async inspect(file, format) {
    const footer = await readFooter(file);
    try {
      const columns = footer.fields.map((field) => readingOf(field).column);
      return { format, columns, dataStart: 0, summary: summarize(footer) };
    } catch (error) {
      throw asMalformed(error, file, 'the footer');
    }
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
  const fields = footer.fields.filter(({ element }) => options.columns?.includes(element.name) ?? true);
  const columns = fields.map((field) => readingOf(field).column);
  const readers = fields.map((field) => pathsToLeaves(field).map((path) => new PageReader([footer.root, ...path])));
  let nextRow = 0;
  for (const [index, group] of footer.groups.entries()) {
    const firstRow = nextRow;
    nextRow += group.rows;
    if (group.start < split.start || group.start >= split.end) continue;
    try {
      if (!group.mayHold(fields, options.ranges)) continue;
      const cursors = openCursors(file, group, fields, readers, options);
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

const pathsToLeaves = (node: SchemaTree): SchemaTree[][] =>
  node.children.length > 0 ? node.children.flatMap(pathsToLeaves).map((path) => [node, ...path]) : [[node]];

/** `readers` has one for each leaf of each field. Each chunk reads ahead in proportion to its size. */
function openCursors(
  file: DataFile,
  group: RowGroup,
  fields: readonly SchemaTree[],
  readers: readonly PageReader[][],
  { aheadBytes = AHEAD_BYTES }: ReadOptions,
): Cursor[] {
  const chunks = fields.map((field) => leavesOf(field).map((leaf) => group.chunk(leaf)));
  const share = aheadBytes / chunks.flat().reduce((sum, { storedBytes }) => sum + storedBytes, 1);
  return fields.map((field, i) => {
    const { name } = field.element;
    const leaves = chunks[i]!.map((chunk, leaf) => {
      const reader = readers[i]![leaf]!;
      return { reader, pages: reader.pages(file, chunk, Math.ceil(share * chunk.storedBytes)) };
    });
    if (isNested(field)) return new NestedCursor(field, leaves);
    if (chunks[i]![0]!.values !== group.rows) throw new Error(`"${name}" has a wrong count of rows`);
    return new FlatCursor(name, leaves[0]!.pages);
  });
}
