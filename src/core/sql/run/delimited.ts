// Hive's text, for TEXTFILE tables and for scripts: a row on each line, no quotes, and `\N` for NULL. Where escapes are
// on, `\t`, `\n` and `\r` stand for those characters, and the escape character protects itself and the separator.
import { isAscii } from 'node:buffer';
import { CsvBatch } from '../../formats/csv/csv-batch.js';
import { QueryError, unsupported } from '../errors.js';
import type { RowFormat } from '../syntax/ast.js';

export interface TextFormat {
  separator: string;
  escape?: string | undefined;
  nullText: string;
  /** Between the elements of an array or a map, and between a key and its value. */
  items: string;
  keys: string;
  /** Whether the last field runs to the end of the line, separators and all. */
  lastTakesRest?: boolean;
  /** At the start of each file. */
  skipLines?: number;
  /** Of CSV: a last row is data even if it looks like totals. */
  footer?: false;
}

/** Ends the name of a file that has escapes although its table names no escape character. */
export const ESCAPED_EXTENSION = '.escaped';

const LF = 0x0a;
const CR = 0x0d;
const LETTERS = new Map([
  ['\t', 't'],
  ['\n', 'n'],
  ['\r', 'r'],
]);
const NULL_BOUND = -1;

export function textFormat(clause: RowFormat | null | undefined, defaults: Partial<TextFormat> = {}): TextFormat {
  const {
    fields: separator = defaults.separator ?? '\x01',
    escape: escaper = defaults.escape,
    items = '\x02',
    keys = '\x03',
    lines = '\n',
    nullText = '\\N',
    at = 0,
  } = clause ?? {};
  if (lines !== '\n') throw unsupported('a line end other than \\n', at);
  const characters = [separator, items, keys, escaper ?? '\\'];
  if (
    characters.some((char) => char.length !== 1 || char > '\x7f' || /[\n\r\w]/.test(char)) ||
    separator === characters[3]
  ) {
    throw new QueryError(
      'a separator or an escape must be one ASCII character, and neither a letter, a digit nor a line end',
      at,
    );
  }
  return { separator, escape: escaper, nullText, items, keys };
}

export const scriptFormat = (clause: RowFormat | null | undefined): TextFormat =>
  textFormat(clause, { separator: '\t', escape: '\\' });

const asPattern = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;

/** What is written always has escapes. */
export function escaperFor({ separator, escape: escaper = '\\', nullText }: TextFormat): (text: string) => string {
  const special = new RegExp(`[\\n\\r${asPattern(separator)}${asPattern(escaper)}]`, 'g');
  return (text) => {
    const safe =
      text.search(special) < 0 ? text : text.replace(special, (char) => escaper + (LETTERS.get(char) ?? char));
    // `\e` stands for nothing. It keeps text from being taken for NULL, or for a byte-order mark.
    return safe === nullText || safe[0] === '\ufeff' ? `${escaper}e${safe}` : safe;
  };
}

/** Lines cut into fields. As in Hive, missing fields are NULL and extra ones are dropped. */
export class DelimitedBatch extends CsvBatch {
  private readonly nullBytes: Buffer;

  constructor(
    names: readonly string[],
    private readonly format: TextFormat,
  ) {
    super(names);
    this.nullBytes = Buffer.from(format.nullText);
  }

  override isNull(row: number, field: number): boolean {
    return this.bounds[2 * (row * this.width + field)] === NULL_BOUND;
  }

  /** Takes whole lines, which it changes as it undoes their escapes. */
  load(lines: Buffer, offset: number): this {
    const bytes = lines.at(-1) === LF ? lines : Buffer.concat([lines, Buffer.of(LF)]);
    this.clear(bytes, offset);
    this.usedBytes = bytes.length;
    this.isAscii = isAscii(bytes);
    const separator = this.format.separator.charCodeAt(0);
    const escaper = this.format.escape?.charCodeAt(0) ?? LF;
    for (let at = 0; at < lines.length; this.length++) {
      this.makeRoom();
      this.rowBounds[2 * this.length] = at;
      at = this.takeRow(at, separator, escaper);
      this.rowBounds[2 * this.length + 1] = at;
    }
    return this;
  }

  private takeRow(rowStart: number, separator: number, escaper: number): number {
    const { bytes, bounds, width, nullBytes } = this;
    let at = rowStart;
    let hasEnded = false;
    for (let field = 0, i = 2 * this.length * width; field < width; field++, i += 2) {
      const start = at;
      const stop = field === width - 1 && this.format.lastTakesRest ? LF : separator;
      let isEscaped = false;
      for (let byte = bytes[at]!; byte !== stop && byte !== LF; byte = bytes[++at]!) {
        if (byte !== escaper || bytes[at + 1] === LF) continue;
        isEscaped = true;
        at++;
      }
      const end = at > start && bytes[at] === LF && bytes[at - 1] === CR ? at - 1 : at;
      const isNull =
        hasEnded ||
        (end - start === nullBytes.length &&
          (start === end || (bytes[start] === nullBytes[0] && nullBytes.compare(bytes, start, end) === 0)));
      bounds[i] = isNull ? NULL_BOUND : start;
      bounds[i + 1] = isNull ? NULL_BOUND : isEscaped ? this.unescape(start, end, separator, escaper) : end;
      if (bytes[at] === LF) hasEnded = true;
      else at++;
    }
    return (hasEnded ? at : bytes.indexOf(LF, at)) + 1;
  }

  /** Returns the field's new end. An escape that means nothing stays as it is. */
  private unescape(start: number, end: number, separator: number, escaper: number): number {
    const { bytes } = this;
    let to = start;
    for (let at = start; at < end; at++) {
      const next = bytes[at] === escaper && at + 1 < end ? bytes[at + 1]! : -1;
      const meant =
        next === 0x74
          ? 0x09
          : next === 0x6e
            ? LF
            : next === 0x72
              ? CR
              : next === separator || next === escaper
                ? next
                : -1;
      const isNothing =
        next === 0x65 && at === start && (bytes[at + 2] === 0xef || this.nullBytes.compare(bytes, at + 2, end) === 0);
      if (!isNothing) bytes[to++] = meant < 0 ? bytes[at]! : meant;
      if (isNothing || meant >= 0) at++;
    }
    return to;
  }
}
