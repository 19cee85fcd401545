// The one way in to files of rows. For any splits that cover a file, their batches hold each row once and in order, and
// a malformed file fails with its name and the place. A format's code loads on first use.
import { extname } from 'node:path';
import { SengiError } from '../base/errors.js';
import { CODEC_EXTENSIONS, codecOfName } from './compression.js';
import { readRange } from './data-file.js';
import {
  type ByteRange,
  type DataFile,
  type Emit,
  FORMATS,
  type Format,
  type FormatName,
  type FormatOptions,
  type Layout,
  type ReadOptions,
  type RowBatch,
  type RowWriter,
  type WriteOptions,
} from './format.js';
import { isSeekable, readHead } from './text/text-file.js';

const OTHER_EXTENSIONS = new Map<string, FormatName>([
  ['tab', 'tsv'],
  ['json', 'jsonl'],
  ['ndjson', 'jsonl'],
]);

/** As in `access.log`, `error_log.2.gz` and `syslog`. Read as CSV, a log would lose its first line to the header. */
const LOG_NAME = /(?:^|[/._-]|sys)log(?:[.-][\d-]+)?(?:\.\w+)?$/i;

async function load(format: FormatName): Promise<Format> {
  switch (format) {
    case 'csv':
    case 'tsv':
      return (await import('./csv/csv.js')).csv;
    case 'text':
      return (await import('./text/text-lines.js')).textLines;
    case 'jsonl':
      return (await import('./text/json-lines.js')).jsonLines;
    case 'parquet':
      return (await import('./parquet/parquet.js')).parquet;
    case 'avro':
      return (await import('./avro/avro.js')).avro;
    default:
      throw new SengiError('USAGE', `"${format}" is not a format`, { remedy: `Use one of: ${FORMATS.join(', ')}.` });
  }
}

/** Looks past a compression's extension, so `a.csv.gz` is CSV. */
export function formatOfName(path: string): FormatName | undefined {
  const codec = codecOfName(path);
  const extension = extname(codec ? path.slice(0, -CODEC_EXTENSIONS[codec].length) : path)
    .slice(1)
    .toLowerCase();
  return FORMATS.find((format) => format === extension) ?? OTHER_EXTENSIONS.get(extension);
}

export function formatOfMagic(head: Uint8Array): 'parquet' | 'avro' | undefined {
  const magic = String.fromCharCode(...head.subarray(0, 5));
  if (magic === 'PAR1\x15') return 'parquet';
  return magic.startsWith('Obj\x01') ? 'avro' : undefined;
}

/**
 * Reads a file's head or footer. When neither the options, the name nor the magic bytes give a format, the file is
 * lines of text, or for a caller that `wants` columns, JSON Lines if it begins with a brace, and otherwise CSV unless
 * it is named as a log.
 */
export async function inspect(
  file: DataFile,
  options: FormatOptions = {},
  wants: 'lines' | 'columns' = 'columns',
): Promise<Layout> {
  let format = options.format ?? formatOfName(file.name) ?? formatOfMagic(await readRange(file, 0, 5));
  if (format === undefined && wants === 'columns') {
    const { bytes, dataStart } = await readHead(file, options);
    format = /^\s*\{/.test(bytes.toString('latin1', dataStart, 1024))
      ? 'jsonl'
      : LOG_NAME.test(file.name)
        ? 'text'
        : 'csv';
  }
  format ??= 'text';
  return (await load(format)).inspect(file, format, options);
}

/** Any range is a split. Of a file that can only be read from its start, the range that starts at 0 holds it all. */
export async function* readBatches(
  file: DataFile,
  layout: Layout,
  split: ByteRange = { start: 0, end: file.size },
  options: ReadOptions = {},
): AsyncGenerator<RowBatch> {
  const range = rangeToRead(layout, split);
  if (range) yield* (await load(layout.format)).readBatches(file, layout, range, options);
}

/** A split in the positions that readers count in. Undefined if it holds nothing. */
export function rangeToRead(layout: Layout, split: ByteRange): ByteRange | undefined {
  if (isSeekable(layout)) return split;
  return split.start > 0 ? undefined : { start: 0, end: Number.POSITIVE_INFINITY };
}

/** The writer calls `emit` with the file's bytes as they become ready. */
export async function createRowWriter(format: FormatName, emit: Emit, options: WriteOptions = {}): Promise<RowWriter> {
  return (await rowWriterMaker(format))(emit, options);
}

/** For a caller that cannot wait each time it starts a file. */
export async function rowWriterMaker(format: FormatName): Promise<(emit: Emit, options: WriteOptions) => RowWriter> {
  const code = await load(format);
  const create = 'loadWriter' in code ? await code.loadWriter() : code.createWriter;
  return (emit, options) => create(format, emit, options);
}
