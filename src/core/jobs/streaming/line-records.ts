// Between lines and records. A line's key is the text before its first separator, and its value is all the rest, newline
// included. So key and value, end to end, are the line byte for byte.
import { viewOf } from '../../base/bytes.js';
import { KIB } from '../../base/units.js';
import { type Lines, NEWLINE } from '../../formats/lines.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import { BATCH_RECORDS, type RecordSink, Records } from '../../shuffle/records.js';
import { allocate, copyBytes } from '../../shuffle/wide-bytes.js';
import type { KeyTally } from '../heavy-keys.js';

const TAB = 0x09;
const NEWLINES = 0x0a0a0a0a;
const OUTPUT_BYTES = 256 * KIB;

/** Hands each block of lines to `sink` as records, without copying it. */
export function lineParser(sink: RecordSink, separator = TAB): (lines: Lines) => void {
  const batch = new Records();
  return ({ bytes, end }) => {
    batch.use(bytes);
    for (let position = 0; position < end; ) {
      position = parseLines(batch, position, end, separator);
      sink.add(batch);
    }
  };
}

/** Fills the batch from `start` on, and returns where it stopped. */
export function parseLines(batch: Records, start: number, end: number, separator: number): number {
  const separators = Math.imul(separator, 0x01010101);
  const { bytes, view, bounds } = batch;
  let position = start;
  let filled = 0;
  while (position < end && filled < 3 * BATCH_RECORDS) {
    bounds[filled++] = position;
    for (; ; position += 4) {
      const word = view.getInt32(position, true);
      const found = zeroBytes(word ^ separators) | zeroBytes(word ^ NEWLINES);
      if (found === 0) continue;
      position += firstMarkedByte(found);
      break;
    }
    bounds[filled++] = position;
    // A call to indexOf pays only for a longer value.
    const found = zeroBytes(view.getInt32(position, true) ^ NEWLINES);
    position = 1 + (found === 0 ? bytes.indexOf(NEWLINE, position + 4) : position + firstMarkedByte(found));
    bounds[filled++] = position;
  }
  batch.count = filled / 3;
  return position;
}

/** Sets the top bit of the word's first zero byte, and of none before it. */
const zeroBytes = (word: number): number => (word - 0x01010101) & ~word & 0x80808080;

const firstMarkedByte = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;

/** The cursor's records as lines, in pieces that are each good until the next is asked for. */
export function* linesOf(cursor: RecordCursor, tally: KeyTally): Generator<Buffer> {
  const writer = new LineWriter(cursor, tally);
  for (let piece = writer.fill(); piece.length > 0; piece = writer.fill()) yield piece;
}

class LineWriter {
  private bytes = allocate(OUTPUT_BYTES);
  private view = viewOf(this.bytes);
  /** Copies of the cursor's record that are still to be written. */
  private copies = 0;

  constructor(
    private readonly cursor: RecordCursor,
    private readonly tally: KeyTally,
  ) {}

  fill(): Buffer {
    const { cursor, tally } = this;
    let position = 0;
    for (;;) {
      if (this.copies === 0) {
        if (!cursor.advance()) break;
        this.copies = cursor.repeats + 1;
        tally.add(cursor, this.copies);
      }
      const { view, keyStart, keyEnd, valueStart, valueEnd } = cursor;
      const length = keyEnd - keyStart + valueEnd - valueStart;
      if (position + length > OUTPUT_BYTES) {
        if (position > 0) break;
        this.bytes = allocate(length);
        this.view = viewOf(this.bytes);
      }
      if (keyEnd === valueStart) {
        copyBytes(view, keyStart, length, this.view, position);
      } else {
        copyBytes(view, keyStart, keyEnd - keyStart, this.view, position);
        copyBytes(view, valueStart, valueEnd - valueStart, this.view, position + keyEnd - keyStart);
      }
      position += length;
      if (--this.copies > 0) position = this.repeat(position, length);
    }
    return this.bytes.subarray(0, position);
  }

  /** Repeats the line that ends at `end` as often as is wanted and fits, and returns the new end. */
  private repeat(end: number, length: number): number {
    const count = Math.max(0, Math.min(this.copies, Math.floor((OUTPUT_BYTES - end) / length)));
    const stop = end + count * length;
    const start = end - length;
    for (let position = end; position < stop; position += position - start) {
      this.bytes.copyWithin(position, start, start + Math.min(position - start, stop - position));
    }
    this.copies -= count;
    return stop;
  }
}

export function keyText({ bytes, keyStart, keyEnd }: RecordCursor): string {
  return bytes.toString('utf8', keyStart, Math.min(keyEnd, keyStart + KIB));
}
