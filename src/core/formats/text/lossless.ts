// Text that may not be UTF-8, as strings. A byte that is not part of a character becomes the lone surrogate 0xDC00 plus
// its value, as in Python, and is written back as that byte. Other lone surrogates take the three bytes of WTF-8.
import { isUtf8 } from 'node:buffer';

const CHARACTER =
  /(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|(?:[\xe1-\xec\xee\xef]|\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf])[\x80-\xbf]/
    .source;
/** A high surrogate counts as one only where no low one will follow, with which it would make a character. */
const SURROGATE = `\\xed[\\xa0-\\xaf][\\x80-\\xbf](?=[^\\x80-\\xff]|$|${CHARACTER})|\\xed[\\xb0\\xb1\\xb4-\\xbf][\\x80-\\xbf]`;
const SEQUENCE = new RegExp(`(${SURROGATE})|${CHARACTER}|[\\x80-\\xff]`, 'g');
const LONE_SURROGATE = /(\p{Surrogate})/u;

export function decodeText(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString('utf8', start, end);
  if (!text.includes('\ufffd') || isUtf8(bytes.subarray(start, end))) return text;
  return bytes.toString('latin1', start, end).replace(SEQUENCE, (sequence, surrogate) => {
    const byte = (i: number): number => sequence.charCodeAt(i);
    if (surrogate) return String.fromCharCode(0xd000 | ((byte(1) & 0x3f) << 6) | (byte(2) & 0x3f));
    return sequence.length === 1 ? String.fromCharCode(0xdc00 + byte(0)) : Buffer.from(sequence, 'latin1').toString();
  });
}

export function encodeText(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const pieces = text.split(LONE_SURROGATE).map((piece, i) => {
    const unit = piece.charCodeAt(0);
    if (i % 2 === 0) return Buffer.from(piece);
    if (unit >= 0xdc80 && unit <= 0xdcff) return Buffer.of(unit - 0xdc00);
    return Buffer.of(0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f));
  });
  return Buffer.concat(pieces);
}
