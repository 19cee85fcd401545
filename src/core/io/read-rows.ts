// A worker's side of structured input: the rows that some pieces of files hold.
import type { DataFile, FormatOptions, Layout, ReadOptions, RowBatch } from '../formats/format.js';
import { inspect, readBatches } from '../formats/formats.js';
import type { InputFile } from './inputs.js';
import { openInput, type ReadContext } from './read-input.js';
import type { Piece } from './splits.js';

export interface FileBatch {
  file: InputFile;
  /** Each file is inspected by itself, so the columns of two may differ. */
  layout: Layout;
  batch: RowBatch;
}

/** A file of no bytes has no rows, whatever its format. */
export async function* readRows(
  pieces: readonly Piece[],
  context: ReadContext,
  options: FormatOptions & ReadOptions = {},
): AsyncGenerator<FileBatch> {
  for (const piece of pieces) {
    const { file } = piece;
    if (file.size === 0) continue;
    const data = await openDataFile(file, context);
    try {
      const layout = await inspect(data, options);
      for await (const batch of readBatches(data, layout, piece, options)) yield { file, layout, batch };
    } finally {
      data.close();
    }
  }
}

export async function openDataFile(file: InputFile, context: ReadContext): Promise<DataFile & { close(): void }> {
  const input = await openInput(file, context);
  return {
    name: file.shown,
    size: file.size,
    async read(target, position) {
      const count = await input.read(target, position);
      context.progress(count);
      return count;
    },
    close: () => input.close(),
  };
}
