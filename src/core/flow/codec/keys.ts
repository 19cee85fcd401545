// Keys as bytes whose order is the keys' natural order: by type as the tags go, then by value.
//
//   number, date  | tag | the double, big-endian, with its sign bit flipped, or every bit if it is negative |
//   bigint        | as the greatest number not above it | 0xff | length u8 | the remainder, big-endian |
//   string        | tag | UTF-8, with 0x00 and 0x01 each written as 0x01 and itself plus one | 0x00 |
//   tuple         | tag | its members | 0x00 |
//
// A key that is a string or a number has nothing after it, so it drops its escapes, its end and its trailing zeros. A
// string also drops its tag, the greatest, if its first byte is greater still: every byte saved speeds the sort.
import { decodeText, encodeText } from '../../formats/text/lossless.js';
import { RecordBuilder } from '../../shuffle/records.js';
import { BadValueError, MAX_DEPTH } from './bad-value.js';
import { readString, writeString } from './strings.js';

export type Key = string | number | bigint | boolean | null | Date | readonly Key[];

const END = 0x00;
const ESCAPE = 0x01;
const NULL = 0x02;
const FALSE = 0x03;
const TRUE = 0x04;
const NUMBER = 0x10;
const DATE = 0x11;
export const TUPLE = 0x12;
export const STRING = 0x1f;
const BIGINT = 0xff;

const double = new DataView(new ArrayBuffer(8));

export function writeKey(out: RecordBuilder, key: unknown): void {
  if (typeof key === 'string') {
    if (!isBareString(key)) writeByte(out, STRING);
    writeString(out, key);
    return;
  }
  writeMember(out, key, 0);
  if (typeof key === 'number') while (out.bytes[out.position - 1] === 0) out.position--;
}

/** Whether it is stored as its text and nothing else. */
export const isBareString = (key: unknown): key is string => typeof key === 'string' && key.charCodeAt(0) > STRING;

/** For sorting from the greatest down. It cannot be read back. */
export function writeReversedKey(out: RecordBuilder, key: unknown): void {
  const start = out.position;
  writeMember(out, key, 0);
  writeByte(out, END);
  for (let i = start; i < out.position; i++) out.bytes[i]! ^= 0xff;
}

const scratch = new RecordBuilder({ add: () => {} });

/** What a Map can compare. Other keys become a NUL and their stored bytes, and so does a string that starts with one. */
export function identityOf(key: unknown): unknown {
  if (typeof key === 'number' || (typeof key === 'string' && key.charCodeAt(0) !== 0)) return key;
  scratch.position = 0;
  writeKey(scratch, key);
  return `\0${scratch.bytes.toString('latin1', 0, scratch.position)}`;
}

export function readKey(bytes: Buffer, start: number, end: number): Key {
  if (bytes[start]! >= STRING) return readString(bytes, bytes[start] === STRING ? start + 1 : start, end);
  position = start;
  return readMember(bytes, end);
}

function writeByte(out: RecordBuilder, byte: number): void {
  out.reserve(9);
  out.bytes[out.position++] = byte;
}

function writeMember(out: RecordBuilder, key: unknown, depth: number): void {
  if (typeof key === 'number') writeNumber(out, NUMBER, key);
  else if (typeof key === 'string') writeEscaped(out, key);
  else if (typeof key === 'bigint' && Number.isFinite(Number(key))) writeBigint(out, key);
  else if (typeof key === 'boolean') writeByte(out, key ? TRUE : FALSE);
  else if (key === null) writeByte(out, NULL);
  else if (key instanceof Date) writeNumber(out, DATE, key.getTime());
  else if (Array.isArray(key) && depth < MAX_DEPTH) {
    writeByte(out, TUPLE);
    for (const member of key) writeMember(out, member, depth + 1);
    writeByte(out, END);
  } else throw new BadValueError(key, 'a key must be a string, number, boolean, null, Date or an array of these');
}

function writeNumber(out: RecordBuilder, tag: number, value: number): void {
  writeByte(out, tag);
  const { view, position } = out;
  view.setFloat64(position, value + 0); // Adding zero turns -0 into 0.
  if (Number.isNaN(value)) view.setBigUint64(position, 0x7ff8n << 48n);
  const sign = view.getInt32(position) >> 31;
  view.setInt32(position, view.getInt32(position) ^ (sign | 0x80000000));
  view.setInt32(position + 4, view.getInt32(position + 4) ^ sign);
  out.position += 8;
}

function writeBigint(out: RecordBuilder, value: bigint): void {
  double.setFloat64(0, Number(value));
  if (BigInt(Number(value)) > value) double.setBigUint64(0, double.getBigUint64(0) + (value < 0n ? 1n : -1n));
  const floor = double.getFloat64(0);
  const digits = (value - BigInt(floor)).toString(16);
  const remainder = Buffer.from(digits.length % 2 ? `0${digits}` : digits, 'hex');
  writeNumber(out, NUMBER, floor);
  out.appendBytes(Uint8Array.of(BIGINT, remainder.length, ...remainder));
}

function writeEscaped(out: RecordBuilder, text: string): void {
  writeByte(out, STRING);
  const start = out.position;
  writeString(out, text);
  for (let i = start, { bytes, position } = out; i < position; i++) {
    if (bytes[i]! > ESCAPE) continue;
    out.position = start;
    out.appendBytes(encodeText(text.replaceAll('\x01', '\x01\x02').replaceAll('\0', '\x01\x01')));
    break;
  }
  writeByte(out, END);
}

/** Where `readMember` goes on. */
let position = 0;

function readMember(bytes: Buffer, end: number): Key {
  const tag = bytes[position++]!;
  if (tag === STRING) return readEscaped(bytes);
  if (tag === TUPLE) {
    const members: Key[] = [];
    while (bytes[position] !== END) members.push(readMember(bytes, end));
    position++;
    return members;
  }
  if (tag < NUMBER) return tag === NULL ? null : tag === TRUE;
  const flip = bytes[position]! >= 0x80 && position < end ? 0 : 0xff;
  for (let i = 0; i < 8; i++) double.setUint8(i, (position + i < end ? bytes[position + i]! : 0) ^ flip);
  if (flip === 0) double.setUint8(0, bytes[position]! ^ 0x80);
  position += 8;
  const value = double.getFloat64(0);
  if (tag === DATE) return new Date(value);
  if (position >= end || bytes[position] !== BIGINT) return (value | 0) === value ? value | 0 : value;
  const start = position + 2;
  position = start + bytes[position + 1]!;
  return BigInt(value) + BigInt(`0x${bytes.toString('hex', start, position)}`);
}

function readEscaped(bytes: Buffer): string {
  const start = position;
  while (bytes[position]! > ESCAPE) position++;
  if (bytes[position] === END) return readString(bytes, start, position++);
  position = bytes.indexOf(END, position) + 1;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the escapes are control characters
  return decodeText(bytes, start, position - 1).replace(/\x01./g, (pair) => (pair[1] === '\x01' ? '\0' : '\x01'));
}
