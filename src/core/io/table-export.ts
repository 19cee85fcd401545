// A table as a file, from one snapshot.
import { checkWritable, codecOfName, compress } from '../formats/compression.js';
import type { FormatName } from '../formats/format.js';
import { formatOfName } from '../formats/formats.js';
import type { ReadOptions, RowRange } from '../table/api.js';
import { encodeRecords, wideRecords } from '../table/record-lists.js';
import { CELL_COLUMNS, cellRecords } from '../table/records.js';
import type { OpenTable } from '../table/table.js';
import { TEXT_OR_ESCAPED } from '../table/text/spelling.js';
import { FileSystems } from './file-systems.js';
import { parseFileLocation } from './location.js';
import { findDestination, writeTo } from './shell/destination.js';
import { StoreFileSystem } from './store-file-system.js';

/** By default every version of every cell is saved. */
export interface ExportOptions extends RowRange, ReadOptions {
  /** Default: by the file's name, or else JSON Lines. */
  format?: Exclude<FormatName, 'text'> | undefined;
  /** A record for each row, with the newest value of each column as text, in place of one for each cell. */
  wide?: boolean | undefined;
  /** Replaces the file if it exists. */
  overwrite?: boolean | undefined;
  /** Told the size of each piece as it is written. */
  onProgress?: ((bytes: number) => void) | undefined;
}

/** `file` is local unless it begins with `hdfs://`. It appears whole or not at all. */
export async function exportTable(table: OpenTable, file: string, options: ExportOptions = {}): Promise<void> {
  const files = new FileSystems(async () => new StoreFileSystem(table.set.host.store));
  const destination = await findDestination(files, parseFileLocation(file, 'local'), 1);
  await withExport(table, file, options, (bytes) => writeTo(destination, bytes, { overwrite: options.overwrite }));
}

/** Hands `use` the bytes that a file of that name would get. */
export function withExport(
  table: OpenTable,
  name: string,
  options: ExportOptions,
  use: (bytes: AsyncIterable<Uint8Array>) => Promise<void>,
): Promise<void> {
  const named = formatOfName(name);
  const { format = named && named !== 'text' ? named : 'jsonl', wide, onProgress } = options;
  const codec = codecOfName(name);
  if (codec) checkWritable(codec);
  return table.scan({ ...options, versions: wide ? 1 : (options.versions ?? Infinity) }).repeatedly((read) => {
    async function* bytes(): AsyncGenerator<Uint8Array> {
      const list = wide ? wideRecords(read, TEXT_OR_ESCAPED) : { columns: CELL_COLUMNS, records: cellRecords(read()) };
      const plain = encodeRecords(format, list);
      for await (const piece of codec ? compress(codec, plain) : plain) {
        onProgress?.(piece.length);
        yield piece;
      }
    }
    return use(bytes());
  });
}
