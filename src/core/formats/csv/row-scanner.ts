// The grammar of a row, which the tokenizer's fast path and the search for a split's start must agree with:
//
// - A row ends at LF, CRLF or CR. A quote opens a field only at the field's start, and elsewhere is plain text.
// - Within quotes, two quotes stand for one, and a single one closes the field. Only spaces may follow it.
import { MIB } from '../../base/units.js';
import type { Dialect } from '../format.js';
import { CR, LF } from '../text/text-file.js';

export const QUOTE = 0x22;
export const SPACE = 0x20;

/** Bounds how far a split looks back for an opening quote, and how far a stray quote can run before it is reported. */
export const MAX_QUOTED_BYTES = 16 * MIB;

export const INCOMPLETE = -1;

export type Syntax = Pick<Dialect, 'separator' | 'quotes' | 'trim'>;

/** Reads one row of any width, a byte at a time. */
export class RowScanner {
  /** A start and an end for each field, within its quotes if it has them. */
  readonly bounds: number[] = [];
  /** The fields that hold doubled quotes. */
  readonly escaped: number[] = [];
  fault: 'text after quote' | 'unclosed quote' | undefined;
  private readonly syntax: Syntax;

  constructor(syntax: Syntax) {
    this.syntax = syntax;
  }

  /** Returns where the next row starts, or INCOMPLETE if more bytes could change the answer. */
  scan(bytes: Uint8Array, start: number, end: number, isLast: boolean): number {
    const { separator, quotes, trim } = this.syntax;
    this.bounds.length = 0;
    if (this.escaped.length > 0) this.escaped.length = 0;
    this.fault = undefined;
    for (let at = start; ; at++) {
      if (trim) while (at < end && bytes[at] === SPACE) at++;
      const fieldStart = at;
      const isQuoted = quotes && at < end && bytes[at] === QUOTE;
      if (isQuoted) {
        const close = this.findClosingQuote(bytes, at + 1, end);
        if (close - at > MAX_QUOTED_BYTES || (close === end && isLast)) {
          this.fault = 'unclosed quote';
          return end;
        }
        if (close === end) return INCOMPLETE;
        this.bounds.push(at + 1, close);
        at = close + 1;
      }
      const textStart = at;
      while (at < end && bytes[at] !== separator && bytes[at] !== LF && bytes[at] !== CR) at++;
      let textEnd = at;
      if (trim || isQuoted) while (textEnd > textStart && bytes[textEnd - 1] === SPACE) textEnd--;
      if (!isQuoted) this.bounds.push(fieldStart, textEnd);
      else if (textEnd > textStart) this.fault = 'text after quote';

      if (at === end || (at === end - 1 && bytes[at] === CR)) return isLast ? end : INCOMPLETE;
      if (bytes[at] !== separator) return at + (bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1);
    }
  }

  private findClosingQuote(bytes: Uint8Array, start: number, end: number): number {
    const field = this.bounds.length / 2;
    for (let at = start; at < end; at++) {
      if (bytes[at] !== QUOTE) continue;
      if (at + 1 === end || bytes[at + 1] !== QUOTE) return at;
      if (this.escaped.at(-1) !== field) this.escaped.push(field);
      at++;
    }
    return end;
  }
}
