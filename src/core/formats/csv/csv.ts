// CSV and TSV, which differ only in the separator that they expect.
import { badRowError, reportBadRows } from '../bad-rows.js';
import type { ByteRange, DataFile, Format, Layout, ReadOptions } from '../format.js';
import { TextWindow } from '../text/text-window.js';
import type { CsvBatch } from './csv-batch.js';
import { createCsvWriter } from './csv-writer.js';
import { inspectCsv } from './inspect-csv.js';
import { INCOMPLETE, RowScanner } from './row-scanner.js';
import { findRowTail } from './split-start.js';
import { Tokenizer } from './tokenizer.js';

export const csv: Format = { inspect: inspectCsv, readBatches, createWriter: createCsvWriter };

async function* readBatches(
  file: DataFile,
  layout: Layout,
  split: ByteRange,
  options: ReadOptions,
): AsyncGenerator<CsvBatch> {
  let inEarlierRow = split.start > layout.dataStart;
  const position = inEarlierRow ? await findRowTail(file, layout, split) : layout.dataStart;
  if (position === undefined || layout.columns.length === 0) return;
  const names = layout.columns.map((column) => column.name);
  const tokenizer = new Tokenizer(names, layout.dialect!);
  const window = new TextWindow(file, layout, position, split.end);
  try {
    for (let consumed = 0; !window.isLast && window.offset + consumed < split.end; ) {
      await window.advance(consumed);
      consumed = inEarlierRow ? new RowScanner(layout.dialect!).scan(window.bytes, 0, window.length, window.isLast) : 0;
      if (consumed === INCOMPLETE) {
        consumed = 0;
        continue;
      }
      inEarlierRow = false;
      consumed = tokenizer.tokenize(window, consumed, Math.min(window.length, split.end - window.offset) | 0);
      if (tokenizer.badRows.length > 0) await reportBadRows(file, layout, tokenizer.badRows, options);
      if (tokenizer.fatalRow) throw await badRowError(file, layout, tokenizer.fatalRow);
      if (tokenizer.batch.length > 0) yield tokenizer.batch;
    }
  } finally {
    await window.close();
  }
}
