// Reads a piece of a file or of a table, with no more of its columns and row groups than a scan needs.
import { isUtf8 } from 'node:buffer';
import type { Task } from '../../engine/task.js';
import { badRowError } from '../../formats/bad-rows.js';
import type { DataFile, Layout, RowBatch } from '../../formats/format.js';
import { rangeToRead, readBatches } from '../../formats/formats.js';
import { readLines } from '../../formats/text/lines.js';
import { NOT_UTF8 } from '../../formats/text/text-file.js';
import { type FileBatch, readRows, withLayout } from '../../io/read-rows.js';
import type { Piece } from '../../io/splits.js';
import { sameType, typeOfFileColumn } from '../types.js';
import { hasDeclaredDecimal, placeOf } from './column-readers.js';
import { DelimitedBatch, ESCAPED_EXTENSION } from './delimited.js';
import type { FileOrigin } from './kernel-spec.js';

/** Of a task's memory. Each read of a remote file is a request, so they should be few. */
const AHEAD_SHARE = 0.1;

/** `known` is the file's layout, if an earlier piece has shown it. */
export function batchesOf(
  piece: Piece,
  origin: FileOrigin,
  task: Task,
  known: Layout | undefined,
): AsyncGenerator<FileBatch> {
  const { file } = piece;
  if (file.source.kind === 'table') return readRows([piece], task);
  async function* read(data: DataFile, layout: Layout): AsyncGenerator<FileBatch> {
    const batches = origin.text
      ? readDelimited(data, layout, piece, origin)
      : readPicked(data, layout, piece, origin, task);
    for await (const batch of batches) yield { file, layout, batch };
  }
  return withLayout(piece, task, origin.options, 'columns', read, known);
}

function readPicked(
  data: DataFile,
  layout: Layout,
  piece: Piece,
  { fields, picks, bounds }: FileOrigin,
  { memoryBytes }: Task,
): AsyncGenerator<RowBatch> {
  const storedAs = (field: number) => layout.columns[placeOf(fields[field]!, { layout })];
  const columns = picks.flatMap(({ field }) => (fields[field] ? [storedAs(field)?.name ?? fields[field].name] : []));
  const ranges = bounds.flatMap(({ field, min, max }) => {
    const stored = storedAs(field);
    return stored?.type && sameType(typeOfFileColumn(stored), fields[field]!.type)
      ? [{ column: stored.name, min, max }]
      : [];
  });
  return readBatches(data, layout, piece, {
    ranges,
    columns,
    aheadBytes: memoryBytes * AHEAD_SHARE,
    numbersAsWritten: hasDeclaredDecimal(fields),
  });
}

async function* readDelimited(
  data: DataFile,
  layout: Layout,
  piece: Piece,
  { fields, text }: FileOrigin,
): AsyncGenerator<RowBatch> {
  const range = rangeToRead(layout, piece);
  if (!range) return;
  const format = piece.file.shown.endsWith(ESCAPED_EXTENSION) ? { ...text!, escape: text!.escape ?? '\\' } : text!;
  const batch = new DelimitedBatch(
    fields.map(({ name }) => name),
    format,
  );
  let { dataStart } = layout;
  for (let skipped = 0; skipped < (format.skipLines ?? 0); skipped++) {
    for await (const { bytes, offset } of readLines(data, { ...layout, dataStart }, { start: 0, end: dataStart + 1 }))
      dataStart = offset + bytes.length;
  }
  for await (const { bytes, offset } of readLines(data, { ...layout, dataStart }, range)) {
    if (!isUtf8(bytes)) {
      const position = offset + Buffer.byteLength(bytes.toString().split('\ufffd')[0]!);
      throw await badRowError(data, layout, { ...NOT_UTF8, position });
    }
    yield batch.load(bytes, offset);
  }
}
