// A Parquet file's footer, and what its statistics say.
import type { SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { viewOf } from '../../base/bytes.js';
import { errorCode, errorMessage } from '../../base/errors.js';
import { malformed, readRange } from '../data-file.js';
import type { ColumnSummary, DataFile, Layout } from '../format.js';
import { indexFooter } from './footer-index.js';
import { leavesOf, readingOf } from './parquet-types.js';
import { RowGroup } from './row-group.js';

export interface Footer {
  root: SchemaTree;
  fields: SchemaTree[];
  /** Those that have rows. */
  groups: RowGroup[];
}

/** One task after another reads the same file. */
let latest: { bytes: Buffer; size: number; footer: Footer } | undefined;

export async function readFooter(file: DataFile): Promise<Footer> {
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
    const footer = parseFooter(bytes);
    if (footer.groups.some((group) => group.start >= file.size)) throw new Error('a row group lies past the end');
    latest = { bytes, size: file.size, footer };
    return footer;
  } catch (error) {
    throw asMalformed(error, file, 'the footer');
  }
}

function parseFooter(bytes: Buffer): Footer {
  const { rest, groups } = indexFooter(bytes);
  const metadata = parquetMetadata(new Uint8Array(rest).buffer, { geoparquet: false });
  const root = parquetSchema(metadata);
  const fields = root.children;
  for (const field of fields) readingOf(field);
  const [view, leaves] = [viewOf(bytes), new Map(fields.flatMap(leavesOf).map((leaf, i) => [leaf, i]))];
  return {
    root,
    fields,
    groups: groups.filter(({ rows }) => rows > 0).map(({ rows, chunks }) => new RowGroup(rows, view, chunks, leaves)),
  };
}

/** The library throws plain errors at bad bytes, while a failure to read the file has a code of its own. */
export function asMalformed(error: unknown, file: DataFile, place: string): unknown {
  const isReadFailure = /^(?!Z_|ERR_)/.test(errorCode(error) ?? 'ERR_');
  return isReadFailure ? error : malformed(file, place, errorMessage(error).replace(/^parquet /, ''));
}

export function summarize({ fields, groups }: Footer): NonNullable<Layout['summary']> {
  const ends = new Set([groups[0], groups[groups.length >> 1], groups.at(-1)].filter((group) => group !== undefined));
  const summaryOf = (field: SchemaTree): ColumnSummary => {
    const isText = readingOf(field).column.type === 'string';
    const limits = isText ? [] : [...ends].flatMap((group) => group.limitsOf(field) ?? []).map(Number);
    const chunk = groups[0]?.chunk(leavesOf(field)[0]!);
    return {
      range: limits.length > 0 ? [Math.min(...limits), Math.max(...limits)] : undefined,
      distinct: chunk && 2 * chunk.statistics.distinct < chunk.values ? chunk.statistics.distinct : undefined,
      bytes: (chunk && Math.max(8, chunk.plainBytes / chunk.values)) || undefined,
    };
  };
  return {
    rows: groups.reduce((sum, { rows }) => sum + rows, 0),
    columns: new Map(fields.map((field) => [field.element.name, summaryOf(field)])),
  };
}
