// Values between stages, written straight into the shuffle's buffers. Each comes back equal to what went in, and what
// could not, such as an instance of a class, is refused. A value is a tag and then:
//
//   0 to 127              nothing: the tag is the number
//   INT, DOUBLE, DATE     an i32 or f64, little-endian
//   STRING, BIGINT        a size, and that many bytes of UTF-8 or of digits
//   ARRAY, SET, MAP       a size, and that many values
//   OBJECT                its keys, as one STRING of JSON, and a value for each
//   BARE                  an OBJECT, which has no prototype
//   TYPED_ARRAY + kind    a size, and that many bytes
//
// A size is a u8, or 255 and a u32.
import { viewOf } from '../../base/bytes.js';
import { type RowMaker, rowMaker } from '../../formats/row-maker.js';
import type { Value } from '../../formats/values.js';
import type { RecordBuilder } from '../../shuffle/records.js';
import { allocate, compareKeys } from '../../shuffle/wide-bytes.js';
import { BadValueError, MAX_DEPTH } from './bad-value.js';
import { readString, writeString } from './strings.js';

const INT = 0x80;
const DOUBLE = 0x81;
const STRING = 0x82;
const ARRAY = 0x83;
const OBJECT = 0x84;
const BIGINT = 0x85;
const DATE = 0x86;
const SET = 0x87;
const MAP = 0x88;
const BARE = 0x89;
const CONSTANT = 0x90;
const TYPED_ARRAY = 0xa0;

const CONSTANTS = [undefined, null, false, true];
const TYPED_ARRAYS = [
  ...[Buffer, Uint8Array, Uint8ClampedArray, Int8Array, Uint16Array, Int16Array, Uint32Array, Int32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];
const LONG_SIZE = 255;
const REMEMBERED_SHAPES = 16;

/** The keys of some objects, and the same as stored. Most data has few, so the latest are kept. */
interface Shape {
  keys: string[];
  json: DataView;
  length: number;
  make: RowMaker;
}
const shapes: Shape[] = [];

function addShape(keys: string[]): Shape {
  const text = Buffer.from(JSON.stringify(keys));
  const json = allocate(text.length);
  if (shapes.unshift({ keys, json: viewOf(json), length: text.copy(json), make: rowMaker(keys) }) > REMEMBERED_SHAPES)
    shapes.pop();
  return shapes[0]!;
}

export function writeValue(out: RecordBuilder, value: unknown, depth = 0): void {
  out.reserve(9);
  if (typeof value === 'number') writeNumber(out, value);
  else if (typeof value === 'string') writeText(out, STRING, value);
  else if (depth > MAX_DEPTH) throw new BadValueError(value, `a value may be nested ${MAX_DEPTH} deep at most`);
  else if (Array.isArray(value)) writeList(out, ARRAY, value, depth);
  else if (isPlain(value)) writeObject(out, value, depth);
  else writeRarity(out, value, depth);
}

function writeNumber(out: RecordBuilder, value: number): void {
  const { view, position } = out;
  if ((value | 0) !== value || Object.is(value, -0)) {
    view.setUint8(position, DOUBLE);
    view.setFloat64(position + 1, value, true);
    out.position += 9;
  } else if (value >>> 7 === 0) {
    view.setUint8(out.position++, value);
  } else {
    view.setUint8(position, INT);
    view.setInt32(position + 1, value, true);
    out.position += 5;
  }
}

function writeSize(out: RecordBuilder, tag: number, size: number): void {
  out.reserve(6);
  out.view.setUint8(out.position, tag);
  out.view.setUint8(out.position + 1, Math.min(size, LONG_SIZE));
  out.view.setUint32(out.position + 2, size, true);
  out.position += size < LONG_SIZE ? 2 : 6;
}

function writeText(out: RecordBuilder, tag: number, text: string): void {
  // The size is known only afterwards, so it is given the room that the worst case needs.
  const isShort = 3 * text.length < LONG_SIZE;
  writeSize(out, tag, isShort ? 0 : LONG_SIZE);
  const start = out.position;
  writeString(out, text);
  if (isShort) out.view.setUint8(start - 1, out.position - start);
  else out.view.setUint32(start - 4, out.position - start, true);
}

function writeList(out: RecordBuilder, tag: number, members: readonly unknown[], depth: number): void {
  writeSize(out, tag, members.length);
  for (let i = 0; i < members.length; i++) writeValue(out, members[i], depth + 1);
}

function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return Object.getPrototypeOf(value) === Object.prototype;
}

function writeObject(out: RecordBuilder, object: Record<string, unknown>, depth: number): void {
  const keys = Object.keys(object);
  const shape =
    shapes.find((known) => known.keys.length === keys.length && known.keys.every((key, i) => key === keys[i])) ??
    addShape(keys);
  writeSize(out, OBJECT, shape.length);
  out.append(shape.json, 0, shape.length);
  for (const member of Object.values(object)) writeValue(out, member, depth + 1);
}

function writeRarity(out: RecordBuilder, value: unknown, depth: number): void {
  const type = (value as object | undefined)?.constructor;
  if (CONSTANTS.includes(value as undefined)) {
    out.bytes[out.position++] = CONSTANT + CONSTANTS.indexOf(value as undefined);
  } else if (typeof value === 'bigint') writeText(out, BIGINT, String(value));
  else if (Object.getPrototypeOf(value) === null) {
    out.bytes[out.position++] = BARE;
    writeObject(out, value as Record<string, unknown>, depth);
  } else if (type === Set) writeList(out, SET, [...(value as Set<unknown>)], depth);
  else if (type === Map) writeList(out, MAP, [...(value as Map<unknown, unknown>)], depth);
  else if (type === Date) {
    out.bytes[out.position] = DATE;
    out.position = out.bytes.writeDoubleLE((value as Date).getTime(), out.position + 1);
  } else if (TYPED_ARRAYS.includes(type as typeof Buffer)) {
    const { buffer, byteOffset, byteLength } = value as Uint8Array;
    writeSize(out, TYPED_ARRAY + TYPED_ARRAYS.indexOf(type as typeof Buffer), byteLength);
    out.appendBytes(new Uint8Array(buffer, byteOffset, byteLength));
  } else {
    throw new BadValueError(value, 'what passes between stages must be plain data, with no class or function');
  }
}

/** Reads the values that follow each other from `position`. */
export class ValueReader {
  bytes: Buffer = allocate(0);
  view: DataView = viewOf(this.bytes);
  position = 0;

  /** `from.bytes` ends in slack. */
  readAt(from: { bytes: Buffer; view: DataView }, position: number): unknown {
    this.bytes = from.bytes;
    this.view = from.view;
    this.position = position;
    return this.read();
  }

  read(): unknown {
    const { view } = this;
    const tag = view.getUint8(this.position++);
    if (tag < INT) return tag;
    if (tag === INT) {
      this.position += 4;
      return view.getInt32(this.position - 4, true);
    }
    if (tag === DOUBLE || tag === DATE) {
      this.position += 8;
      const value = view.getFloat64(this.position - 8, true);
      return tag === DATE ? new Date(value) : value;
    }
    if (tag >= CONSTANT && tag < TYPED_ARRAY) return CONSTANTS[tag - CONSTANT];
    if (tag === BARE) return Object.setPrototypeOf(this.read(), null);
    const size = this.readSize();
    if (tag === ARRAY) return this.readList(size);
    if (tag === SET) return new Set(this.readList(size));
    if (tag === MAP) return new Map(this.readList(size) as [unknown, unknown][]);
    const start = this.position;
    const end = start + size;
    this.position = end;
    if (tag === STRING) return readString(this.bytes, start, end);
    if (tag === OBJECT) return this.readObject(start, end);
    if (tag === BIGINT) return BigInt(readString(this.bytes, start, end));
    const { buffer } = new Uint8Array(this.bytes.subarray(start, end));
    return tag === TYPED_ARRAY
      ? Buffer.from(buffer)
      : new (TYPED_ARRAYS[tag - TYPED_ARRAY] as typeof Uint8Array)(buffer);
  }

  private readSize(): number {
    const size = this.view.getUint8(this.position++);
    if (size < LONG_SIZE) return size;
    this.position += 4;
    return this.view.getUint32(this.position - 4, true);
  }

  private readList(size: number): unknown[] {
    const members = new Array<unknown>(size);
    for (let i = 0; i < size; i++) members[i] = this.read();
    return members;
  }

  private readObject(start: number, end: number): Record<string, unknown> {
    const { keys, make } =
      shapes.find(
        ({ json, length }) => length === end - start && !compareKeys(json, 0, length, this.view, start, end),
      ) ?? addShape(JSON.parse(this.bytes.toString('utf8', start, end)));
    return make(this.readList(keys.length) as Value[]);
  }
}
