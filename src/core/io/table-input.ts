// A table as a job's input. Each tablet stands as one file, of which any range of bytes is a split, and a piece of it
// can be read as lines or as rows.
import { SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';
import { openLayout } from '../dfs/content-reader.js';
import { nodeDisk } from '../disk/node-disk.js';
import type { RowBatch } from '../formats/format.js';
import { stringifyJson } from '../formats/json.js';
import { fieldOf } from '../formats/values.js';
import type { ReadOptions, RowRange } from '../table/api.js';
import { CellFilter } from '../table/cell-filter.js';
import { fieldsOf } from '../table/records.js';
import type { Scanner } from '../table/scan.js';
import { narrowImage, scanImage, type TabletImage, takeImages } from '../table/tablet-image.js';
import { cellLines } from '../table/text/cell-lines.js';
import { textOr } from '../table/text/spelling.js';
import type { InputFile } from './inputs.js';
import type { PieceReader, ReadContext } from './read-input.js';
import { type Piece, wholeFile } from './splits.js';
import type { Storage } from './storage.js';
import { parseTablePath, tablesOf } from './table-path.js';

export interface TableSource {
  kind: 'table';
  image: TabletImage;
  /** The `family` or `family:qualifier` that the path names. */
  column: string | undefined;
}

const BATCH_ROWS = KIB;
const TEXT_OR_BYTES = textOr((bytes) => bytes);

/** The tablets as they are now. They stay readable until `storage` closes. */
export async function findTablets(storage: Storage, path: string): Promise<InputFile[]> {
  const { name, column } = parseTablePath(path);
  const { set } = await (await tablesOf(storage)).open(name);
  new CellFilter(set.table, selecting(column), Date.now); // Refuses a family that the table lacks.
  const { images } = storage.hold(takeImages(set));
  set.close();
  return images.map((image, i) => ({
    shown: `table:${path}${images.length > 1 ? `, tablet ${i + 1}` : ''}`,
    uri: `table:${path}`,
    size: image.bytes,
    modifiedMs: image.nowMs,
    codec: undefined,
    source: { kind: 'table', image, column },
  }));
}

/** A line for each cell, as `table scan` prints it. If the path names one column, the lines leave it out. */
export function openTableLines(piece: Piece, context: ReadContext): PieceReader {
  const { column } = sourceOf(piece);
  const scanner = scan(piece, context, selecting(column));
  const blocks = cellLines(scanner, { bare: column?.includes(':') });
  let rest: Buffer = Buffer.alloc(0);
  return {
    start: piece.start,
    async read(target) {
      if (rest.length === 0) rest = blocks.next().value ?? rest;
      const count = rest.copy(target);
      rest = rest.subarray(count);
      return count;
    },
    close: () => scanner.close(),
  };
}

/**
 * Rows with their key under `row`, and the newest value of each column under `family:qualifier`, or under the qualifier
 * alone if the path names a family. Values are strings, or bytes where they are not UTF-8.
 */
export async function* readTableBatches(piece: Piece, context: ReadContext): AsyncGenerator<RowBatch> {
  const { column } = sourceOf(piece);
  const scanner = scan(piece, context, selecting(column));
  const prefix = column === undefined ? '' : `${column.split(':')[0]}:`;
  try {
    for (let stored = scanner.take(BATCH_ROWS); stored.length > 0; stored = scanner.take(BATCH_ROWS)) {
      const rows = stored.map((row) => fieldsOf(row, TEXT_OR_BYTES, prefix));
      yield {
        length: rows.length,
        rows: () => rows,
        column: (name) => rows.map((row) => fieldOf(row, name)),
        reject: (row, reason) => ({ position: row, reason, source: Buffer.from(`${stringifyJson(rows[row])}\n`) }),
      };
    }
  } finally {
    scanner.close();
  }
}

/** The tablets cut down to a range of rows. Those that hold none of it are left out. */
export function narrowTablets(tablets: readonly InputFile[], rows: RowRange): InputFile[] {
  return tablets.flatMap((file) => {
    const source = sourceOf(wholeFile(file));
    const image = narrowImage(source.image, rows);
    return image ? [{ ...file, size: image.bytes, source: { ...source, image } }] : [];
  });
}

const selecting = (column: string | undefined): ReadOptions => ({ columns: column === undefined ? [] : [column] });

function sourceOf({ file }: Piece): TableSource {
  if (file.source.kind === 'table') return file.source;
  throw new SengiError('USAGE', `${file.shown} is not a table`);
}

function scan(piece: Piece, context: ReadContext, options: ReadOptions): Scanner {
  return scanImage(sourceOf(piece).image, piece, options, {
    open: (layout) => openLayout(nodeDisk, layout, { spread: context.index, onWarning: (text) => context.warn(text) }),
    progress: (bytes) => context.progress(bytes),
  });
}
