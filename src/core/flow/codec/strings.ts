// Strings in records. A call into Node costs as much as a loop over dozens of characters, so short ones avoid it.
import { decodeText, encodeText } from '../../formats/text/lossless.js';
import type { RecordBuilder } from '../../shuffle/records.js';

const LOOP_CHARS = 48;
const UNROLLED_BYTES = 12;

export function writeString(out: RecordBuilder, text: string): void {
  const { length } = text;
  out.reserve(length <= LOOP_CHARS ? length : 0);
  if (length <= LOOP_CHARS) {
    const { bytes, position } = out;
    let bits = 0;
    for (let i = 0; i < length; i++) {
      const unit = text.charCodeAt(i);
      bits |= unit;
      bytes[position + i] = unit;
    }
    if (bits < 0x80) {
      out.position += length;
      return;
    }
  }
  if (text.isWellFormed()) {
    out.reserve(3 * length);
    out.position += out.bytes.write(text, out.position);
  } else {
    out.appendBytes(encodeText(text));
  }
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
