import type { AsyncBuffer, Compressors, FileMetaData } from 'hyparquet';
import { parseJson } from '../json.js';
import { microsOfNanos, toInteger, toPlain, type Value } from '../values.js';

const timestamp = (micros: number | bigint): Value => toPlain(micros, { name: '', type: 'timestamp' });

/** Within a list, map or record, values take their plain form. */
const PARSERS = {
  timestampFromMilliseconds: (ms: bigint) => timestamp(ms * 1000n),
  timestampFromMicroseconds: timestamp,
  timestampFromNanoseconds: (nanos: bigint) => timestamp(microsOfNanos(nanos)),
  dateFromDays: (days: number) => toPlain(days, { name: '', type: 'date' }),
  jsonFromBytes: (bytes: Uint8Array) => parseJson(Buffer.from(bytes).toString()),
};

/** Reads a whole column of lists, maps or records, which hyparquet puts together from their leaves. */
export async function readNested(
  file: AsyncBuffer,
  metadata: FileMetaData,
  name: string,
  compressors: Compressors,
): Promise<Value[]> {
  const { parquetReadObjects } = await import('hyparquet/src/read.js');
  const options = { file, metadata, columns: [name], compressors, parsers: PARSERS, utf8: false };
  return (await parquetReadObjects(options)).map((row) => normalize(row[name]));
}

function normalize(value: unknown): Value {
  if (typeof value === 'bigint') return toInteger(value);
  if (typeof value !== 'object' || value === null) return (value ?? null) as Value;
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, normalize);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, normalize(member)]));
}
