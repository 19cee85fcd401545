// Avro's object container files:
//
//   | "Obj" 1 | metadata: a map of bytes | sync: 16 bytes |  then blocks of  | rows: long | length: long | data | sync |
//
// A split holds the blocks that begin in it, and finds the first by the sync marker before it. Every block must hold
// exactly its rows and end in the marker, so only a file cut exactly between two blocks passes for whole.
import { crc32, inflateRawSync } from 'node:zlib';
import { errorMessage } from '../../base/errors.js';
import { KIB, MIB } from '../../base/units.js';
import { ColumnBatch, listed } from '../column-batch.js';
import { decompress } from '../compression.js';
import { malformed, readRange } from '../data-file.js';
import type { ByteRange, DataFile, Format, Layout } from '../format.js';
import type { Value } from '../values.js';
import { AvroInput } from './avro-input.js';
import { compileFields, type Field } from './avro-schema.js';
import { createAvroWriter, MAGIC, SYNC_BYTES } from './avro-writer.js';

const READ_BYTES = MIB;
const MAX_HEADER_BYTES = 16 * MIB;
const MAX_BLOCK_BYTES = 500 * MIB;
/** Two longs. */
const MAX_PREFIX_BYTES = 20;

interface Header {
  fields: Field[];
  codec: string;
  sync: Buffer;
  end: number;
}

export const avro: Format = {
  async inspect(file, format) {
    const { fields, end } = await readHeader(file);
    return { format, columns: fields.map((field) => field.column), dataStart: end };
  },
  readBatches,
  createWriter: (_format, emit, options) => createAvroWriter(emit, options),
};

async function* readBatches(file: DataFile, layout: Layout, split: ByteRange): AsyncGenerator<ColumnBatch> {
  const { fields, codec, sync, end: headerEnd } = await readHeader(file);
  const end = Math.min(split.end, file.size);
  const read = readAhead(file, end);
  let next = split.start <= headerEnd ? headerEnd : await findBlock(file, sync, split.start, end);
  while (next < end) {
    const start = next;
    const failing = (reason: string) => malformed(file, `the block at byte ${start}`, reason);
    const prefix = new AvroInput(await read(start, MAX_PREFIX_BYTES + SYNC_BYTES));
    if (prefix.remaining <= SYNC_BYTES) throw failing('the file is truncated');
    const [rows, length] = [Number(prefix.long()), Number(prefix.long())];
    if (!(rows >= 0 && length >= 0 && Math.max(rows, length) <= MAX_BLOCK_BYTES)) throw failing('it is damaged');
    next = start + prefix.position + length + SYNC_BYTES;
    if (next > file.size) throw failing('the file is truncated');
    const block = await read(start + prefix.position, length + SYNC_BYTES);
    if (!block.subarray(length).equals(sync)) throw failing('it does not end in the sync marker');
    let values: Value[][];
    try {
      values = decodeRows(new AvroInput(await decompressBlock(codec, block.subarray(0, length))), fields, rows);
    } catch (error) {
      throw failing(errorMessage(error));
    }
    const vectors = values.map((each) => listed(each));
    if (rows > 0) yield new ColumnBatch(layout.columns, vectors, rows, () => start);
  }
}

function decodeRows(input: AvroInput, fields: readonly Field[], rows: number): Value[][] {
  const values = fields.map((): Value[] => []);
  for (let row = 0; row < rows; row++) {
    for (let i = 0; i < fields.length; i++) values[i]!.push(fields[i]!.read(input));
  }
  if (input.remaining > 0) throw new Error('it holds more than its rows');
  return values;
}

async function readHeader(file: DataFile, headBytes = 64 * KIB): Promise<Header> {
  const input = new AvroInput(await readRange(file, 0, headBytes));
  if (input.remaining < MAGIC.length || !input.fixed(MAGIC.length).equals(MAGIC)) {
    throw malformed(file, undefined, 'this is not an Avro container file', 'Name its real format.');
  }
  const metadata = new Map<string, string>();
  let sync: Buffer;
  try {
    input.items(() => metadata.set(input.string(), input.string()));
    sync = input.fixed(SYNC_BYTES);
  } catch {
    if (headBytes < Math.min(file.size, MAX_HEADER_BYTES)) return readHeader(file, 16 * headBytes);
    throw malformed(file, 'the header', 'it is truncated or damaged');
  }
  try {
    const fields = compileFields(JSON.parse(metadata.get('avro.schema') ?? ''));
    return { fields, codec: metadata.get('avro.codec') ?? 'null', sync, end: input.position };
  } catch (error) {
    throw malformed(file, 'the schema', errorMessage(error));
  }
}

/** Where the first block from `start` on begins, or `end` if none does before it. */
async function findBlock(file: DataFile, sync: Buffer, start: number, end: number): Promise<number> {
  for (let position = start; position < end; position += READ_BYTES) {
    const found = (await readRange(file, position - SYNC_BYTES, Math.min(end, position + READ_BYTES))).indexOf(sync);
    if (found >= 0) return position + found;
  }
  return end;
}

/** Blocks can be a few hundred bytes each, so ascending ranges are served from larger reads. */
function readAhead(file: DataFile, likelyEnd: number): (start: number, length: number) => Promise<Buffer> {
  let [bytes, offset] = [Buffer.alloc(0), 0];
  return async (start, length) => {
    if (start + length > offset + bytes.length) {
      bytes = await readRange(file, start, Math.max(start + length, Math.min(start + READ_BYTES, likelyEnd)));
      offset = start;
    }
    return bytes.subarray(start - offset, start - offset + length);
  };
}

async function decompressBlock(codec: string, data: Buffer): Promise<Buffer> {
  switch (codec) {
    case 'null':
      return data;
    case 'deflate':
      return inflateRawSync(data, { maxOutputLength: MAX_BLOCK_BYTES, chunkSize: 128 * KIB });
    case 'snappy':
      return decompressSnappy(data);
    case 'bzip2':
    case 'zstandard': {
      const pieces: Buffer[] = [];
      let length = 0;
      for await (const piece of decompress(codec === 'bzip2' ? codec : 'zstd', [data], 'it')) {
        pieces.push(piece);
        length += piece.length;
        if (length > MAX_BLOCK_BYTES) throw new Error('it holds more than 500 MiB');
      }
      return Buffer.concat(pieces);
    }
    default:
      throw new Error(`sengi reads the codecs null, deflate, snappy, bzip2 and zstandard, but not ${codec}`);
  }
}

/** Snappy's data, which begins with its length, and then a big-endian CRC-32 of what it holds. */
async function decompressSnappy(data: Buffer): Promise<Buffer> {
  const { compressors } = await import('hyparquet-compressors');
  const length = Number(new AvroInput(data).unsigned());
  if (length > MAX_BLOCK_BYTES) throw new Error('it holds more than 500 MiB');
  const bytes = compressors.SNAPPY!(data.subarray(0, -4), length);
  if (crc32(bytes) !== data.readUInt32BE(data.length - 4)) throw new Error('its checksum does not match');
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
