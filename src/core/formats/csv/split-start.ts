// Finds a split's first row exactly, without reading the file from its start. Whether a line end is within quotes
// depends only on the runs of quotes before it:
//
// - A run of even length changes nothing: it is escaped quotes, an empty field or plain text.
// - An odd run at what could be a field's start opens a field, or closes an open one.
// - Any other odd run closes an open field or is plain text, so after it no field is open, whatever came before.
//
// So the search goes back only to a run of the last kind, which in a file with quotes is rarely far, or over a stretch
// too long for one field, which in a file without them is searched at the speed of memory.
import { KIB, MIB } from '../../base/units.js';
import { readExactly } from '../data-file.js';
import type { ByteRange, DataFile, Dialect, Layout } from '../format.js';
import { CR, LF, textPieces } from '../text/text-file.js';
import { MAX_QUOTED_BYTES, QUOTE, SPACE } from './row-scanner.js';

/**
 * Returns a position from which the scanner reads the rest of the row that holds the byte before the split: a line end,
 * or the quote that opens a field. Undefined if no row begins in the split.
 */
export async function findRowTail(file: DataFile, layout: Layout, split: ByteRange): Promise<number | undefined> {
  const lineEnd = await findLineEnd(file, split.start - 1, split.end - 1);
  if (lineEnd === undefined || !layout.dialect!.quotes) return lineEnd;
  const runs = new QuoteRuns(layout.dialect!, lineEnd);
  const buffer = Buffer.allocUnsafe(Math.min(MIB, lineEnd));
  let end = lineEnd;
  for (let step = 4 * KIB; end > layout.dataStart && !runs.isSettled(end); step = Math.min(4 * step, MIB)) {
    const block = buffer.subarray(0, Math.min(step, end - layout.dataStart));
    end -= block.length;
    await readExactly(file, block, end);
    runs.readBack(block, end);
  }
  if (!runs.isSettled(end)) runs.readBack(Buffer.of(LF), end - 1);
  return runs.openQuote ?? lineEnd;
}

async function findLineEnd(file: DataFile, start: number, end: number): Promise<number | undefined> {
  let offset = start;
  for await (const piece of textPieces(file, {}, start, start)) {
    const index = piece.findIndex((byte) => byte === LF || byte === CR);
    offset += index < 0 ? piece.length : index;
    if (offset >= end) break;
    if (index >= 0) return offset;
  }
  return undefined;
}

class QuoteRuns {
  private readonly dialect: Dialect;
  /** The length so far of the run being read. */
  private run = 0;
  /** Whether an odd run has been read, but not yet what comes before it. */
  private isAfterOddRun = false;
  private isClosed = false;
  private isOpen = false;
  private lastOddRun: number | undefined;
  private earliestOddRun: number;

  constructor(dialect: Dialect, position: number) {
    this.dialect = dialect;
    this.earliestOddRun = position;
  }

  get openQuote(): number | undefined {
    return this.isOpen ? this.lastOddRun : undefined;
  }

  isSettled(position: number): boolean {
    return this.isClosed || this.earliestOddRun - position > MAX_QUOTED_BYTES;
  }

  readBack(block: Buffer, offset: number): void {
    for (let i = block.length - 1; i >= 0 && !this.isClosed; i--) {
      if (this.run === 0 && !this.isAfterOddRun) i = block.lastIndexOf(QUOTE, i);
      if (i < 0) return;
      const byte = block[i]!;
      if (byte === QUOTE && !this.isAfterOddRun) {
        this.run++;
        continue;
      }
      if (this.run % 2 === 1) {
        this.isAfterOddRun = true;
        this.earliestOddRun = offset + i + 1;
        this.lastOddRun ??= this.earliestOddRun;
      }
      this.run = 0;
      if (!this.isAfterOddRun || (byte === SPACE && this.dialect.trim)) continue;
      this.isAfterOddRun = false;
      if (byte === this.dialect.separator || byte === LF || byte === CR) this.isOpen = !this.isOpen;
      else this.isClosed = true;
    }
  }
}
