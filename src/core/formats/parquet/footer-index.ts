// Finds where a footer describes each column chunk, so that only those in use are parsed. Nearly all of a footer is such
// descriptions, and to parse them all takes longer than to read a row group. It is in Thrift's compact protocol.
import { readVarInt, readZigZag, readZigZagBigInt } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../base/bytes.js';

// The types of fields. Those before BYTE are booleans, and those from there to DOUBLE are varints.
const BYTE = 3;
const I64 = 6;
const DOUBLE = 7;
const BINARY = 8;
const LIST = 9;
const STRUCT = 12;

// The numbers of fields, in FileMetaData and then in RowGroup.
const ROW_GROUPS = 4;
const COLUMNS = 1;
const NUM_ROWS = 3;

export interface FooterIndex {
  /** A footer that has no row groups but is otherwise the same. */
  rest: Buffer;
  /** `chunks` has the offset of each ColumnChunk. */
  groups: { rows: number; chunks: number[] }[];
}

/** `bytes` run to the end of the file. */
export function indexFooter(bytes: Buffer): FooterIndex {
  const reader = { view: viewOf(bytes), offset: 0 };
  /** `take` returns true if it has read the field. */
  const readStruct = (take: (id: number, type: number) => boolean): void => {
    const next = (): number => reader.view.getUint8(reader.offset++);
    for (let id = 0, byte = next(); byte & 15; byte = next()) {
      id = byte >> 4 ? id + (byte >> 4) : readZigZag(reader);
      if (!take(id, byte & 15)) reader.offset = endOf(bytes, reader.offset, byte & 15);
    }
  };
  const listLength = (): number => {
    const length = reader.view.getUint8(reader.offset++) >> 4;
    return length < 15 ? length : readVarInt(reader);
  };
  const readGroup = (): FooterIndex['groups'][0] => {
    const group = { rows: -1, chunks: [] as number[] };
    readStruct((id, type) => {
      if (id === NUM_ROWS && type === I64) group.rows = Number(readZigZagBigInt(reader));
      else if (id === COLUMNS && type === LIST) {
        for (let left = listLength(); left > 0; left--) {
          group.chunks.push(reader.offset);
          reader.offset = endOf(bytes, reader.offset, STRUCT);
        }
      } else return false;
      return true;
    });
    if (group.rows < 0) throw new Error('a row group has no count of rows');
    return group;
  };

  const index: FooterIndex = { rest: bytes, groups: [] };
  readStruct((id, type) => {
    if (id !== ROW_GROUPS || type !== LIST) return false;
    const before = bytes.subarray(0, reader.offset);
    for (let left = listLength(); left > 0; left--) index.groups.push(readGroup());
    index.rest = Buffer.concat([before, Buffer.of(STRUCT), bytes.subarray(reader.offset)]);
    index.rest.writeUInt32LE(index.rest.length - 8, index.rest.length - 8);
    return true;
  });
  return index;
}

/** Passes over a value. */
function endOf(bytes: Buffer, start: number, type: number): number {
  let at = start;
  if (!(at < bytes.length)) throw new Error('it ends early');
  if (type === STRUCT) {
    for (let byte = bytes[at++]!; byte & 15; byte = bytes[at++]!) {
      if (byte < 16) at = endOf(bytes, at, I64);
      // Most fields are integers, which are worth no call.
      if ((byte & 15) > BYTE && (byte & 15) <= I64) while (bytes[at++]! > 0x7f);
      else at = endOf(bytes, at, byte & 15);
    }
    return at;
  }
  if (type <= BYTE) return type === BYTE ? at + 1 : at;
  if (type === DOUBLE) return at + 8;
  if (type > LIST) throw new Error(`it has a field of the unknown type ${type}`);
  const head = type === LIST ? bytes[at++]! : 0xff;
  let number = head >> 4;
  if (number === 15) {
    number = 0;
    for (let weight = 1, byte = 0x80; byte > 0x7f; weight *= 0x80) {
      byte = bytes[at++]!;
      number += (byte & 0x7f) * weight;
    }
  }
  if (type !== LIST) return type === BINARY ? at + number : at;
  for (; number > 0; number--) at = endOf(bytes, at, Math.max(BYTE, head & 15));
  return at;
}
