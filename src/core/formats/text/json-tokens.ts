// The grammar of JSON's scalars, over bytes that are known to be UTF-8. Each function takes the offset at which its token
// starts and returns the one after it, or INVALID. None passes a line feed or a zero, so none needs a test for the end.

export const INVALID = -1;

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const BACKSLASH = 0x5c;
const PLUS = 0x2b;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

/** As little-endian words, the last without its first letter. */
const TRUE = 0x65757274;
export const NULL = 0x6c6c756e;
const ALSE = 0x65736c61;

/** The length of the escape that a character after a backslash makes, or 0. */
const ESCAPE_BYTES = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte === 0x75 ? 6 : '"\\/bfnrt'.includes(String.fromCharCode(byte)) ? 2 : 0,
);
const IS_HEX = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[\da-f]/i.test(String.fromCharCode(byte))));

export function skipSpaces(view: DataView, start: number): number {
  let at = start;
  for (let byte = view.getUint8(at); byte === 0x20 || byte === 0x09 || byte === 0x0d; ) byte = view.getUint8(++at);
  return at;
}

export function endOfString(view: DataView, start: number): number {
  for (let at = (start + 1) | 0; ; ) {
    const word = view.getInt32(at, true);
    // A difference sets the top bit of the first byte that is below 0x20 or a quote, or that is a backslash.
    const stops = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (stops === 0) {
      at = (at + 4) | 0;
      continue;
    }
    at = (at + firstByteOf(stops)) | 0;
    if (view.getUint8(at) === QUOTE) return (at + 1) | 0;
    at = endOfEscape(view, at);
    if (at === INVALID) return INVALID;
  }
}

/** Of the bytes of a word whose top bits are set. */
const firstByteOf = (bits: number): number => (31 - Math.clz32(bits & (0 - bits))) >> 3;

function endOfEscape(view: DataView, start: number): number {
  const length = view.getUint8(start) === BACKSLASH ? ESCAPE_BYTES[view.getUint8(start + 1)]! : 0;
  for (let i = 2; i < length; i++) if (IS_HEX[view.getUint8(start + i)] === 0) return INVALID;
  return length === 0 ? INVALID : start + length;
}

export function endOfNumber(view: DataView, start: number): number {
  const first = view.getUint8(start) === MINUS ? (start + 1) | 0 : start;
  let at = view.getUint8(first) === ZERO ? (first + 1) | 0 : endOfDigits(view, first);
  if (at !== INVALID && view.getUint8(at) === POINT) at = endOfDigits(view, (at + 1) | 0);
  return at !== INVALID && (view.getUint8(at) | 0x20) === 0x65 ? endOfExponent(view, at) : at;
}

function endOfExponent(view: DataView, start: number): number {
  const sign = view.getUint8(start + 1);
  return endOfDigits(view, start + (sign === PLUS || sign === MINUS ? 2 : 1));
}

/** One or more. */
function endOfDigits(view: DataView, start: number): number {
  for (let at = start; ; at = (at + 4) | 0) {
    const values = view.getInt32(at, true) ^ 0x30303030;
    const stops = (values | (values + 0x76767676)) & 0x80808080;
    if (stops === 0) continue;
    const end = (at + firstByteOf(stops)) | 0;
    return end === start ? INVALID : end;
  }
}

/** `true`, `false` or `null`. */
export function endOfWord(view: DataView, start: number): number {
  const word = view.getInt32(start, true);
  if (word === TRUE || word === NULL) return start + 4;
  return (word & 0xff) === 0x66 && view.getInt32(start + 1, true) === ALSE ? start + 5 : INVALID;
}
