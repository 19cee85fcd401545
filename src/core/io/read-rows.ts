// A worker's side of structured input: the rows that some pieces of files hold.
import type { DataFile, FormatOptions, Layout, ReadOptions, RowBatch } from '../formats/format.js';
import { inspect, readBatches } from '../formats/formats.js';
import type { InputFile } from './inputs.js';
import { openInput, type ReadContext } from './read-input.js';
import type { Piece } from './splits.js';

export interface FileBatch {
  file: InputFile;
  /** Each file is inspected by itself, so the columns of two may differ. A table has no layout. */
  layout: Layout | undefined;
  batch: RowBatch;
}

export async function* readRows(
  pieces: readonly Piece[],
  context: ReadContext,
  options: FormatOptions & ReadOptions = {},
): AsyncGenerator<FileBatch> {
  for (const piece of pieces) {
    const { file } = piece;
    if (file.source.kind === 'table') {
      const { readTableBatches } = await import('./table-input.js');
      for await (const batch of readTableBatches(piece, context)) yield { file, layout: undefined, batch };
      continue;
    }
    yield* withLayout(piece, context, options, 'columns', async function* (data, layout) {
      for await (const batch of readBatches(data, layout, piece, options)) yield { file, layout, batch };
    });
  }
}

/** Opens a file, and inspects it unless its layout is `known`, for as long as `read` runs.
 * A file of no bytes holds nothing, whatever its format. */
export async function* withLayout<T>(
  { file, end }: Piece,
  context: ReadContext,
  options: FormatOptions,
  wants: 'lines' | 'columns',
  read: (data: DataFile, layout: Layout) => AsyncIterable<T>,
  known?: Layout,
): AsyncGenerator<T> {
  if (file.size === 0) return;
  const data = await openDataFile(file, context, end);
  try {
    yield* read(data, known ?? (await inspect(data, options, wants)));
  } finally {
    data.close();
  }
}

export async function openDataFile(
  file: InputFile,
  context: ReadContext,
  likelyEnd?: number,
): Promise<DataFile & { close(): void }> {
  const input = await openInput(file, context, likelyEnd);
  return {
    name: file.shown,
    size: file.size,
    async read(target, position) {
      const count = await input.read(target, position);
      context.progress(count);
      return count;
    },
    warn: (message) => context.warn(message),
    close: () => input.close(),
  };
}
