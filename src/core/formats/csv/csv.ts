// CSV and TSV, which differ only in the separator that they expect.
import { badRowError, reportBadRows } from '../bad-rows.js';
import { readRange } from '../data-file.js';
import type { ByteRange, DataFile, Format, Layout, ReadOptions } from '../format.js';
import { isSeekable } from '../text/text-file.js';
import { TextWindow } from '../text/text-window.js';
import type { CsvBatch } from './csv-batch.js';
import { createCsvWriter } from './csv-writer.js';
import { FOOTER_BYTES, findCandidate, findNotes, isFooter, lastLines } from './footer.js';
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
  const mayHaveFooter = layout.dialect!.footer !== false && names.length > 1;
  // Text that can only be read from its start shows its end last, so that much of each window is held back.
  const heldBytes = mayHaveFooter && !isSeekable(layout) ? FOOTER_BYTES : 0;
  let { end } = split;
  if (mayHaveFooter && isSeekable(layout) && end > file.size - FOOTER_BYTES) {
    const offset = Math.max(0, file.size - FOOTER_BYTES);
    end = Math.min(end, await dataEnd(file, layout, await readRange(file, offset, file.size), offset));
  }
  const window = new TextWindow(file, layout, position, end);
  try {
    for (let consumed = 0; !window.isLast && window.offset + consumed < end; ) {
      await window.advance(consumed);
      consumed = inEarlierRow ? new RowScanner(layout.dialect!).scan(window.bytes, 0, window.length, window.isLast) : 0;
      if (consumed === INCOMPLETE) {
        consumed = 0;
        continue;
      }
      inEarlierRow = false;
      if (heldBytes > 0 && window.isLast)
        end = await dataEnd(file, layout, window.bytes.subarray(0, window.length), window.offset);
      const limit = Math.min(window.length - (window.isLast ? 0 : heldBytes), end - window.offset);
      consumed = tokenizer.tokenize(window, consumed, limit | 0);
      if (tokenizer.badRows.length > 0) await reportBadRows(file, layout, tokenizer.badRows, options);
      if (tokenizer.fatalRow) throw await badRowError(file, layout, tokenizer.fatalRow);
      if (tokenizer.batch.length > 0) yield tokenizer.batch;
    }
  } finally {
    await window.close();
  }
}

/** Where the footer begins, if there is one. `tail` is the end of the text, from `offset` on. */
async function dataEnd(file: DataFile, layout: Layout, tail: Buffer, offset: number): Promise<number> {
  const candidate = findCandidate(lastLines(tail, offset, layout), layout.dialect!.footer === true);
  if (candidate) {
    const plain = { ...layout, dialect: { ...layout.dialect!, footer: false } };
    const above = readBatches(file, plain, { start: 0, end: candidate.position }, { onBadRow: () => {} });
    if (await isFooter(file, layout, candidate, above)) return candidate.start;
  }
  const notes = findNotes(lastLines(tail, offset, layout));
  if (notes !== undefined) file.warn?.(`${file.name}: passed over the notes below the last row`);
  return notes ?? Infinity;
}
