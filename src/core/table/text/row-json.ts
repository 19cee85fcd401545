// A row as one line of JSON:
//
//   {"row":"42","cells":[{"column":"info:name","timestamp":1700000000000000,"value":"Ada"}]}
//
// A row key, column or value that is not UTF-8 is {"base64":"…"} in place of a string.
import { isUtf8 } from 'node:buffer';
import { errorMessage, SengiError } from '../../base/errors.js';
import type { Bytes, Cell, CellInput, Mutation, Row } from '../api.js';
import { splitColumn } from '../cell-key.js';

type JsonBytes = string | { base64: string };

export function jsonBytes(bytes: Buffer): JsonBytes {
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}

export function columnOf({ family, qualifier }: Cell): Buffer {
  return Buffer.concat([Buffer.from(`${family}:`), qualifier]);
}

export function rowJson(row: Row): unknown {
  const cells = row.cells.map((cell) => ({
    column: jsonBytes(columnOf(cell)),
    timestamp: cell.timestamp,
    value: jsonBytes(cell.value),
  }));
  return { row: jsonBytes(row.key), cells };
}

/** JSON.stringify leaves DEL and the second set of control characters as they are, and a terminal obeys them. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** Reads that form. Beside `cells` or in its place, a line may have values under their columns, and `"delete":true`. */
export function parseJsonMutation(line: string): Mutation {
  const { row, cells = [], delete: deletes, timestamp, ...values } = parseObject(line);
  if (row === undefined) throw malformed('it has no "row"');
  if (!Array.isArray(cells)) throw malformed('"cells" is not an array');
  if (deletes !== undefined && deletes !== true) throw malformed('"delete" can only be true');
  const given = [...cells, ...Object.entries(values).map(([column, value]) => ({ column, value }))];
  if (given.length === 0 && !deletes) throw malformed('it has no cells');
  const put = given.map(
    (cell): CellInput => ({
      ...splitColumn(bytesOf(cell?.column, 'a column')),
      value: bytesOf(cell.value, 'a value'),
      timestamp: cell.timestamp ?? timestamp,
    }),
  );
  return { row: bytesOf(row, 'the row'), put, delete: deletes };
}

function parseObject(line: string): Record<string, unknown> {
  try {
    return JSON.parse(line);
  } catch (error) {
    throw malformed(`it is not JSON: ${errorMessage(error)}`);
  }
}

/** A number with a fraction, or a very large one, would not come out as it was written. */
function bytesOf(json: unknown, what: string): Bytes {
  if (typeof json === 'string' || typeof json === 'boolean' || Number.isSafeInteger(json)) return String(json);
  const base64 = (json as { base64?: unknown } | null | undefined)?.base64;
  const bytes = Buffer.from(typeof base64 === 'string' ? base64 : '', 'base64');
  if (bytes.toString('base64') === base64) return bytes;
  throw malformed(`${what} is not a string or {"base64":"…"}`);
}

function malformed(reason: string): SengiError {
  return new SengiError('BAD_MUTATION', reason, {
    remedy: 'Write a line like {"row":"42","cells":[{"column":"info:name","value":"Ada"}]}.',
  });
}
