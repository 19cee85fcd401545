// Lines as bytes. They travel in blocks, so that nothing is allocated or awaited for any one of them.
import { viewOf } from '../base/bytes.js';
import { SengiError } from '../base/errors.js';
import { formatSize, KIB, MIB } from '../base/units.js';

export const NEWLINE = 0x0a;
export const CARRIAGE_RETURN = 0x0d;
export const MAX_LINE_BYTES = 256 * MIB;

/** Readable bytes after the last line of a block, for code that reads a word at a time. */
const SLACK_BYTES = 64;

/** Whole lines from the start of `bytes` up to `end`, each ending in a newline. Good until the next block is asked for. */
export interface Lines {
  bytes: Buffer;
  end: number;
}

/** Turns bytes that arrive in any pieces into blocks of whole lines. */
export class LineBuffer {
  private bytes: Buffer;
  /** What was last handed out, which stays in place until more room is asked for. */
  private takenBytes = 0;
  private filledBytes = 0;
  /** Up to here the bytes not yet taken hold no newline. */
  private searchedBytes = 0;

  /**
   * `name` says where the bytes come from, for the error about a line that is too long. With `carriageReturnEndsLine`,
   * a carriage return that no newline follows becomes one.
   */
  constructor(
    public name: string,
    capacity = 256 * KIB,
    readonly carriageReturnEndsLine = false,
  ) {
    this.bytes = Buffer.allocUnsafeSlow(capacity + SLACK_BYTES);
  }

  /** The bytes that were added and not yet taken. */
  get heldBytes(): number {
    return this.filledBytes - this.takenBytes;
  }

  /** Where to put the next bytes, at least `length` of them. Say how many were put with `added`. */
  room(length = 1): Buffer {
    const { bytes, takenBytes, heldBytes } = this;
    if (this.searchedBytes - takenBytes > MAX_LINE_BYTES) {
      throw new SengiError('LINE_TOO_LONG', `${this.name} has a line longer than ${formatSize(MAX_LINE_BYTES)}`, {
        remedy: 'Check that it is text, with lines that end in a newline.',
      });
    }
    if (heldBytes + length + SLACK_BYTES > bytes.length) {
      this.bytes = Buffer.allocUnsafeSlow(Math.min(2 * heldBytes, MAX_LINE_BYTES + MIB) + length + SLACK_BYTES);
    }
    if (takenBytes > 0 || this.bytes !== bytes) bytes.copy(this.bytes, 0, takenBytes, this.filledBytes);
    this.filledBytes = heldBytes;
    this.searchedBytes -= takenBytes;
    this.takenBytes = 0;
    return this.bytes.subarray(heldBytes, -SLACK_BYTES);
  }

  added(length: number): void {
    this.filledBytes += length;
  }

  add(piece: Uint8Array): void {
    this.room(piece.length).set(piece);
    this.added(piece.length);
  }

  /** The whole lines added since the last call, if there are any. */
  take(): Lines | undefined {
    const searchStart = this.carriageReturnEndsLine ? this.replaceLoneReturns() : this.searchedBytes;
    const last = this.bytes.subarray(searchStart, this.filledBytes).lastIndexOf(NEWLINE);
    this.searchedBytes = this.filledBytes;
    if (last < 0) return undefined;
    this.takenBytes = searchStart + last + 1;
    return { bytes: this.bytes, end: this.takenBytes };
  }

  /** Ends a last line that has no newline. */
  endLine(): void {
    if (this.heldBytes > 0 && this.bytes[this.filledBytes - 1] !== NEWLINE) this.add(Uint8Array.of(NEWLINE));
  }

  /** Returns where it began: a byte early, since only now is it known what follows the last one of before. */
  private replaceLoneReturns(): number {
    const start = Math.max(this.takenBytes, this.searchedBytes - 1);
    const fresh = this.bytes.subarray(start, this.filledBytes);
    for (let i = fresh.indexOf(CARRIAGE_RETURN); i >= 0; i = fresh.indexOf(CARRIAGE_RETURN, i + 1)) {
      if (i + 1 < fresh.length && fresh[i + 1] !== NEWLINE) fresh[i] = NEWLINE;
    }
    return start;
  }
}

/** Removes a block's first bytes, in place. */
export function dropBytes({ bytes, end }: Lines, count: number): Lines {
  bytes.copyWithin(0, count, end);
  return { bytes, end: end - count };
}

/** Removes every carriage return, in place. */
export function dropCarriageReturns({ bytes, end }: Lines): Lines {
  let kept = bytes.subarray(0, end).indexOf(CARRIAGE_RETURN);
  if (kept < 0) return { bytes, end };
  for (let i = kept; i < end; i++) if (bytes[i] !== CARRIAGE_RETURN) bytes[kept++] = bytes[i]!;
  return { bytes, end: kept };
}

export function countLines({ bytes, end }: Lines): number {
  const view = viewOf(bytes);
  let count = 0;
  let position = 0;
  while (position + 4 <= end) {
    // Each byte of `lanes` counts the newlines at one place in the word, so it is emptied before it can overflow.
    let lanes = 0;
    for (const stop = Math.min(end - 3, position + 4 * 63); position < stop; position += 4) {
      const word = view.getInt32(position, true) ^ 0x0a0a0a0a;
      lanes = (lanes + ((~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101)) | 0;
    }
    count += Math.imul(lanes, 0x01010101) >>> 24;
  }
  for (; position < end; position++) if (bytes[position] === NEWLINE) count++;
  return count;
}
