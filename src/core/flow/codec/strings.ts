// Strings in records. A call into Node costs as much as a loop over dozens of characters, so short ones avoid it.
import { decodeText, encodeText } from '../../formats/text/lossless.js';
import type { RecordBuilder } from '../../shuffle/records.js';

const LOOP_CHARS = 48;
const UNROLLED_BYTES = 12;

export function writeString(out: RecordBuilder, text: string): void {
  const { length } = text;
  if (length <= LOOP_CHARS && writeShort(out, text)) return;
  if (text.isWellFormed()) {
    out.reserve(3 * length);
    out.position += out.bytes.write(text, out.position);
  } else {
    out.appendBytes(encodeText(text));
  }
}

/** Gives up at a surrogate. */
function writeShort(out: RecordBuilder, text: string): boolean {
  out.reserve(3 * text.length);
  const { bytes } = out;
  let { position } = out;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit < 0x80) {
      bytes[position++] = unit;
      continue;
    }
    if (unit >> 11 === 0x1b) return false;
    if (unit >= 0x800) bytes[position++] = 0xe0 | (unit >> 12);
    bytes[position++] = unit < 0x800 ? 0xc0 | (unit >> 6) : 0x80 | ((unit >> 6) & 0x3f);
    bytes[position++] = 0x80 | (unit & 0x3f);
  }
  out.position = position;
  return true;
}

export function readString(bytes: Buffer, start: number, end: number): string {
  if (end - start > UNROLLED_BYTES) return decodeText(bytes, start, end);
  let text = '';
  let bits = 0;
  let i = start;
  for (; i + 4 <= end; i += 4) {
    bits |= bytes[i]! | bytes[i + 1]! | bytes[i + 2]! | bytes[i + 3]!;
    text += String.fromCharCode(bytes[i]!, bytes[i + 1]!, bytes[i + 2]!, bytes[i + 3]!);
  }
  for (; i < end; i++) {
    bits |= bytes[i]!;
    text += String.fromCharCode(bytes[i]!);
  }
  return bits < 0x80 ? text : decodeText(bytes, start, end);
}
