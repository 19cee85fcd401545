// A table as a file, from one snapshot.
import { SengiError } from '../base/errors.js';
import { checkWritable, codecOfName, compress } from '../formats/compression.js';
import type { FormatName } from '../formats/format.js';
import { formatOfName } from '../formats/formats.js';
import type { ReadOptions, RowRange } from '../table/api.js';
import { encodeCells, encodeRecords, type RecordList, wideRecords } from '../table/record-lists.js';
import { ROW_FIELD } from '../table/records.js';
import { familyNamed, type Schema } from '../table/schema.js';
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
  /** The name of the field that holds the row key, by default `row`. It implies `wide`. */
  key?: string | undefined;
  /** Saves only this family, unless `columns` says otherwise, and leaves it off the fields' names. It implies `wide`. */
  family?: string | undefined;
  /** In CSV, puts no apostrophe before text that a spreadsheet would run. */
  exactText?: boolean | undefined;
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
  const { format = named && named !== 'text' ? named : 'jsonl', key, family, onProgress } = options;
  if (!options.format && /\.(xlsx?|ods)$/i.test(name)) {
    throw new SengiError('USAGE', `sengi cannot write a workbook, such as ${name}`, {
      remedy: 'Name a .csv file and add --wide: spreadsheets open that.',
    });
  }
  const wide = options.wide || key !== undefined || family !== undefined;
  if (family !== undefined) familyNamed(table.set.table, family);
  const columns = options.columns?.length || family === undefined ? options.columns : [family];
  const codec = codecOfName(name);
  if (codec) checkWritable(codec);
  return table.scan({ ...options, columns, versions: wide ? 1 : (options.versions ?? Infinity) }).repeatedly((read) => {
    async function* bytes(): AsyncGenerator<Uint8Array> {
      const plain = wide
        ? encodeRecords(
            format,
            renamed(wideRecords(read, TEXT_OR_ESCAPED), options, table.set.table),
            options.exactText,
          )
        : encodeCells(format, read(), options.exactText);
      for await (const piece of codec ? compress(codec, plain) : plain) {
        onProgress?.(piece.length);
        yield piece;
      }
    }
    return use(bytes());
  });
}

/** Names the fields so that an import with the same `key` and `family` reads them back into the same columns. */
function renamed(list: RecordList, { key = ROW_FIELD, family }: ExportOptions, { families }: Schema): RecordList {
  const bare = (name: string): string => {
    const qualifier = family !== undefined && name.startsWith(`${family}:`) ? name.slice(family.length + 1) : '';
    const isClear =
      qualifier !== '' && qualifier !== key && !families.some((each) => qualifier.startsWith(`${each.name}:`));
    return isClear ? qualifier : name;
  };
  return {
    ...list,
    columns: list.columns.map((column, i) => ({ ...column, name: i === 0 ? key : bare(column.name) })),
  };
}
