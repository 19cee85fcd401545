// A Parquet file's footer, and what its statistics say.
import type { ColumnMetaData, FileMetaData, RowGroup } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { errorCode, errorMessage } from '../../base/errors.js';
import { malformed, readRange } from '../data-file.js';
import type { ColumnSummary, DataFile, Layout, ReadOptions } from '../format.js';
import type { Column, Value } from '../values.js';
import { readingOf } from './parquet-types.js';

/** Has statistics given in their stored form. */
const PARSERS = {
  dateFromDays: (days: number) => days,
  timestampFromMilliseconds: (ms: bigint) => ms * 1000n,
  timestampFromMicroseconds: (micros: bigint) => micros,
  timestampFromNanoseconds: () => undefined,
};

/** One task after another reads the same file, and a large footer takes longer to parse than a row group to read. */
let latest: { bytes: Buffer; size: number; footer: FileMetaData } | undefined;

export async function readFooter(file: DataFile): Promise<FileMetaData> {
  const tail = await readRange(file, Math.max(0, file.size - 8), file.size);
  if (file.size < 12 || tail.toString('latin1', 4) !== 'PAR1') {
    const isParquet = (await readRange(file, 0, 4)).toString('latin1') === 'PAR1';
    const reason = isParquet
      ? `it is truncated: there is no footer at byte ${file.size}`
      : 'this is not a Parquet file';
    throw malformed(file, undefined, reason, isParquet ? 'Fetch or write it again.' : 'Name its real format.');
  }
  try {
    const start = file.size - 8 - tail.readUInt32LE();
    if (start < 0) throw new Error('it is longer than the file');
    const bytes = await readRange(file, start, file.size);
    if (latest?.size === file.size && latest.bytes.equals(bytes)) return latest.footer;
    const footer = parquetMetadata(bytes.buffer, { geoparquet: false, parsers: PARSERS });
    for (const field of parquetSchema(footer).children) readingOf(field);
    for (const group of footer.row_groups) {
      if (group.num_rows !== 0n && !(groupStart(group) < file.size)) throw new Error('a row group lies past the end');
    }
    latest = { bytes, size: file.size, footer };
    return footer;
  } catch (error) {
    throw asMalformed(error, file, 'the footer');
  }
}

/** The library throws plain errors at bad bytes, while a failure to read the file has a code of its own. */
export function asMalformed(error: unknown, file: DataFile, place: string): unknown {
  const isReadFailure = /^(?!Z_|ERR_)/.test(errorCode(error) ?? 'ERR_');
  return isReadFailure ? error : malformed(file, place, errorMessage(error).replace(/^parquet /, ''));
}

export function chunkStart(chunk: ColumnMetaData): number {
  return Number(chunk.dictionary_page_offset || chunk.data_page_offset);
}

export function groupStart(group: RowGroup): number {
  return group.columns[0] ? chunkStart(group.columns[0].meta_data!) : 0;
}

export function chunksOf(group: RowGroup, name: string): ColumnMetaData[] {
  return group.columns.flatMap(({ meta_data: chunk }) => (chunk?.path_in_schema[0] === name ? [chunk] : []));
}

/** The least and the greatest stored value, if the statistics give them exactly and in an order that is JavaScript's. */
function limitsOf(group: RowGroup, { name, type }: Column): [Value, Value] | undefined {
  const { min_value: min, max_value: max } = chunksOf(group, name)[0]?.statistics ?? {};
  const isUsable = (value: unknown): boolean =>
    type === 'string'
      ? typeof value === 'string' && /^[ -~]*$/.test(value)
      : typeof value === 'bigint' || Number.isInteger(value);
  const isOrdered = ['int32', 'int64', 'date', 'timestamp', 'string'].includes(type!);
  return isOrdered && isUsable(min) && isUsable(max) ? [min as Value, max as Value] : undefined;
}

export function mayHold(group: RowGroup, columns: readonly Column[], ranges: ReadOptions['ranges'] = []): boolean {
  return ranges.every(({ column: name, min, max }) => {
    const column = columns.find((each) => each.name === name);
    const limits = column && limitsOf(group, column);
    return !limits || !((min !== undefined && limits[1]! < min!) || (max !== undefined && limits[0]! > max!));
  });
}

export function summarize(
  { num_rows, row_groups: groups }: FileMetaData,
  columns: readonly Column[],
): Layout['summary'] {
  const ends = [groups[0], groups[groups.length >> 1], groups.at(-1)].filter((group) => group !== undefined);
  const summaryOf = (column: Column): ColumnSummary => {
    const limits = column.type === 'string' ? [] : ends.flatMap((group) => limitsOf(group, column) ?? []).map(Number);
    const chunk = groups[0] && chunksOf(groups[0], column.name)[0];
    const [distinct, count] = [Number(chunk?.statistics?.distinct_count), Number(chunk?.num_values)];
    return {
      range: limits.length > 0 ? [Math.min(...limits), Math.max(...limits)] : undefined,
      distinct: 2 * distinct < count ? distinct : undefined,
      bytes: Math.max(8, Number(chunk?.total_uncompressed_size) / count) || undefined,
    };
  };
  return { rows: Number(num_rows), columns: new Map(columns.map((column) => [column.name, summaryOf(column)])) };
}
