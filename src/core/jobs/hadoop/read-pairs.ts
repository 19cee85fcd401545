// A split as Hadoop's line reader sees it: LF, CRLF and CR end a line, and a file's byte order mark is no part of one.
import { dropBytes, dropCarriageReturns, LineBuffer, type Lines, NEWLINE } from '../../formats/lines.js';
import type { InputFile } from '../../io/inputs.js';
import { linesFrom, openPiece, type ReadContext } from '../../io/read-input.js';
import { type Piece, wholeFile } from '../../io/splits.js';
import type { Records } from '../../shuffle/records.js';
import { type Pairs, PairWriter } from './pairs.js';

const BYTE_ORDER_MARK = Buffer.of(0xef, 0xbb, 0xbf);
const TAB = Buffer.from('\t');

/** Lines at their stored length, so a CRLF is still there. `markBytes` of a byte order mark come first. */
interface Block {
  lines: Lines;
  offset: number;
  markBytes: number;
}

/** With plain newlines. */
export async function* inputLines(piece: Piece, context: ReadContext): AsyncGenerator<Lines> {
  for await (const { lines, markBytes } of blocksOf(piece, context)) {
    yield dropCarriageReturns(markBytes > 0 ? dropBytes(lines, markBytes) : lines);
  }
}

/** Each line under its offset. */
export function offsetPairs(piece: Piece, context: ReadContext): Pairs {
  async function* batches(): AsyncGenerator<Records> {
    const writer = new PairWriter(TAB);
    for await (const { lines, offset, markBytes } of blocksOf(piece, context))
      yield* writer.fromLines(lines, offset, markBytes);
  }
  return { batches: batches(), separator: TAB };
}

export async function* lineStarts(file: InputFile, context: ReadContext): AsyncGenerator<number[]> {
  for await (const { lines, offset } of blocksOf(wholeFile(file), context)) {
    const starts = [];
    for (let start = 0; start < lines.end; start = lines.bytes.indexOf(NEWLINE, start) + 1) starts.push(offset + start);
    yield starts;
  }
}

async function* blocksOf(piece: Piece, context: ReadContext): AsyncGenerator<Block> {
  const buffer = new LineBuffer(piece.file.shown, undefined, true);
  const reader = await openPiece(piece, context, buffer);
  let offset = reader.start;
  for await (const lines of linesFrom(reader, buffer)) {
    const isMarked = offset === 0 && BYTE_ORDER_MARK.equals(lines.bytes.subarray(0, Math.min(3, lines.end)));
    if (isMarked && piece.file.size === BYTE_ORDER_MARK.length) return;
    yield { lines, offset, markBytes: isMarked ? BYTE_ORDER_MARK.length : 0 };
    offset += lines.end;
  }
}
