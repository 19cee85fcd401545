// How stored bytes are spelled in lines of text, so that none is lost and none can steer a terminal. Tab, newline,
// carriage return and backslash are \t, \n, \r and \\. Other control characters are \xNN, and so is every byte above
// 7F of a field that is not UTF-8.
import { isUtf8 } from 'node:buffer';
import { needsBackslash } from './line-guard.js';

const BACKSLASH = 0x5c;
const LETTERS: Record<number, string> = { 9: 't', 10: 'n', 13: 'r', [BACKSLASH]: '\\' };
const BYTES: Record<string, string> = { t: '\t', n: '\n', r: '\r', '\\': '\\' };
const HEX_DIGITS = '0123456789abcdef';

/** The most bytes that one byte becomes. */
export const ESCAPED_BYTES = 4;

/** Writes a field at `at`, and returns where it ends. `also` is a printable byte that must be escaped too. */
export function writeEscaped(
  source: Uint8Array,
  start: number,
  end: number,
  target: Uint8Array,
  at: number,
  also = -1,
): number {
  let to = at;
  for (let i = start; i < end; i++) {
    const byte = source[i]!;
    target[to++] = byte;
    if (byte >= 0x20 && byte < 0x7f && byte !== BACKSLASH && byte !== also) continue;
    // What follows these first bytes is always a printable character, provided that it is UTF-8 at all.
    let following = byte >= 0xc3 && byte <= 0xdf ? 1 : byte >= 0xe1 && byte <= 0xef && byte !== 0xed ? 2 : -1;
    for (; following > 0 && i + 1 < end && source[i + 1]! >> 6 === 2; following--) target[to++] = source[++i]!;
    if (following !== 0) return writeCarefully(source.subarray(start, end), target, at, also);
  }
  return to;
}

function writeCarefully(source: Uint8Array, target: Uint8Array, at: number, also: number): number {
  const isText = isUtf8(source);
  let to = at;
  for (let i = 0; i < source.length; i++) {
    const byte = source[i]!;
    // C2 80 to C2 9F are the second set of control characters.
    const isControl = byte === 0xc2 ? source[i + 1]! < 0xa0 : byte < 0xa0 && source[i - 1] === 0xc2;
    if (byte > 0x7f ? isText && !isControl : byte >= 0x20 && byte < 0x7f && byte !== BACKSLASH && byte !== also) {
      target[to++] = byte;
      continue;
    }
    const letter = LETTERS[byte];
    target[to++] = BACKSLASH;
    target[to++] = (letter ?? 'x').charCodeAt(0);
    if (letter) continue;
    target[to++] = HEX_DIGITS.charCodeAt(byte >> 4);
    target[to++] = HEX_DIGITS.charCodeAt(byte & 15);
  }
  return to;
}

export function escaped(bytes: Uint8Array): string {
  const target = Buffer.allocUnsafe(ESCAPED_BYTES * bytes.length);
  return target.toString(undefined, 0, writeEscaped(bytes, 0, bytes.length, target, 0));
}

/** A backslash that begins no escape, and guards no formula, stands for itself. `encoding` is how `text` was decoded. */
export function unescaped(text: string, encoding: 'utf8' | 'latin1' = 'utf8'): Buffer {
  const whole = Buffer.from(text, encoding);
  const isGuarded = whole[0] === BACKSLASH && needsBackslash(whole.toString(undefined, 1));
  const bytes = whole.toString('latin1', isGuarded ? 1 : 0);
  const replace = (_: string, code: string): string => BYTES[code] ?? String.fromCharCode(Number(`0${code}`));
  return Buffer.from(bytes.replace(/\\([tnr\\]|x[0-9a-fA-F]{2})/g, replace), 'latin1');
}

/** JSON.stringify leaves DEL and the second set of control characters as they are, and a terminal obeys them. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}
