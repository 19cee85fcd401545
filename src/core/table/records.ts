// Tables as records, the objects that files of rows, flows and queries hold. A record has one of three shapes:
//
//   a cell   { row, column, value, timestamp?, encoding? }      what `export` writes
//   a row    { row, cells: [{ column, value, timestamp? }] }    what `scan --json` writes
//   fields   { row, 'info:name': 'Ada', city: 'London' }        a field for each column
//
// Bytes that are not text are { base64 } in JSON. A cell must also fit in CSV, so there `encoding: 'base64'` says that
// its row, column and value are all spelled that way.
import { isUtf8 } from 'node:buffer';
import { SengiError } from '../base/errors.js';
import { WrittenNumber } from '../formats/json.js';
import { type Column, type Row as DataRow, fieldOf, plainText, type Value } from '../formats/values.js';
import type { Bytes, CellInput } from './api.js';
import { checkTimestamp, checkWellFormed, splitColumn, toBuffer } from './cell-key.js';
import type { StoredRow } from './row.js';
import type { RowReader } from './row-reader.js';
import type { Schema } from './schema.js';
import { type Spelling, spellColumn, spellKey, spellValue, TEXT_OR_BASE64, TEXT_OR_ESCAPED } from './text/spelling.js';

export const ROW_FIELD = 'row';

export const CELL_COLUMNS: readonly Column[] = [
  { name: ROW_FIELD, type: 'string' },
  { name: 'column', type: 'string' },
  { name: 'timestamp', type: 'int64' },
  { name: 'value', type: 'string' },
  { name: 'encoding', type: 'string' },
];

const CELL_FIELDS = new Set(CELL_COLUMNS.map(({ name }) => name));

/** How fields become columns. */
export interface Naming {
  /** The field that holds the row key. When it is given, every record is taken as fields. */
  key?: string | undefined;
  /** For fields whose names do not begin with one of the table's. Default: the table's only family. */
  family?: string | undefined;
  /** Whether an empty field is no cell, as a null is. */
  skipEmpty?: boolean | undefined;
}

export interface RowPut {
  row: Bytes;
  put: CellInput[];
}

export function namesCell(fields: readonly string[]): boolean {
  return fields.includes('column') && fields.includes('value') && fields.every((field) => CELL_FIELDS.has(field));
}

export function parseRecord(record: DataRow, schema: Schema, naming: Naming): RowPut {
  const { key = ROW_FIELD } = naming;
  if (!Object.hasOwn(record, key)) throw malformed(`it has no "${key}"`);
  const fields = Object.keys(record);
  if (naming.key === undefined && namesCell(fields)) {
    return { row: decoded(record[key], record.encoding), put: [parseCell(record)] };
  }
  const row = bytesOf(record[key]);
  if (naming.key === undefined && fields.length === 2 && Array.isArray(record.cells) && record.cells.length > 0) {
    return { row, put: record.cells.map(parseCell) };
  }
  const put: CellInput[] = [];
  for (const field of fields) {
    const value = fieldOf(record, field);
    if (field === key || value === null || (value === '' && naming.skipEmpty)) continue;
    const { family, qualifier } = columnOfField(field, schema, naming);
    put.push({ family, qualifier, value: bytesOf(value) });
  }
  // A row exists only while it has a cell, and no record may be lost.
  if (put.length === 0) put.push({ family: naming.family ?? schema.families[0]?.name ?? '', qualifier: '', value: '' });
  return { row, put };
}

export function columnOfField(field: string, schema: Schema, naming: Naming): { family: string; qualifier: string } {
  const { families } = schema;
  const colon = field.indexOf(':');
  const named = field.slice(0, Math.max(0, colon));
  if (named && (naming.family === undefined || families.some(({ name }) => name === named))) {
    return { family: named, qualifier: field.slice(colon + 1) };
  }
  const family = naming.family ?? (families.length === 1 && !schema.isOpen ? families[0]!.name : undefined);
  if (family !== undefined) return { family, qualifier: field };
  throw new SengiError('USAGE', `the field "${field}" names no column family`, {
    remedy: `Name a family for such fields, as with --family info or in a job table:${schema.name}/info, or call it FAMILY:${field}.`,
  });
}

/** The values of CELL_COLUMNS for each cell. */
export function* cellRecords(rows: RowReader): Generator<Value[]> {
  for (let row = rows.next(); row; row = rows.next()) {
    const key = spellKey(row, TEXT_OR_NULL);
    for (let cell = 0; cell < row.cellCount; cell++) yield cellRecord(row, cell, key);
  }
}

export function cellRecord(row: StoredRow, cell: number, key = spellKey(row, TEXT_OR_NULL)): Value[] {
  const timestamp = row.timestampAt(cell);
  const column = spellColumn(row, cell, TEXT_OR_NULL);
  const value = spellValue(row, cell, TEXT_OR_NULL);
  if (key !== null && column !== null && value !== null) return [key, column, timestamp, value, null];
  return [base64(row.key), base64(row.columnAt(cell)), timestamp, base64(row.valueAt(cell)), 'base64'];
}

/** Many programs that read text stop at a NUL. */
const TEXT_OR_NULL: Spelling<string | null> = {
  special: /[\0\ufffd]/,
  spell: (bytes) => (isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : null),
};

const base64 = (bytes: Buffer): string => bytes.toString('base64');

export function rowJson(row: StoredRow): unknown {
  const cells = [];
  for (let cell = 0; cell < row.cellCount; cell++) {
    const column = spellColumn(row, cell, TEXT_OR_BASE64);
    cells.push({ column, timestamp: row.timestampAt(cell), value: spellValue(row, cell, TEXT_OR_BASE64) });
  }
  return { row: spellKey(row, TEXT_OR_BASE64), cells };
}

/** A row of one version for each column, as fields. `prefix` is left off their names. */
export function fieldsOf<T>(row: StoredRow, spelling: Spelling<T>, prefix = ''): Record<string, string | T> {
  const fields: Record<string, string | T> = { [ROW_FIELD]: spellKey(row, spelling) };
  for (let cell = 0; cell < row.cellCount; cell++) {
    const column = spellColumn(row, cell, TEXT_OR_ESCAPED);
    const name = column.slice(prefix.length);
    // These two would replace the key and the prototype, so they keep their family.
    fields[name === ROW_FIELD || name === '__proto__' ? column : name] = spellValue(row, cell, spelling);
  }
  return fields;
}

function parseCell(cell: Value): CellInput {
  const { column, value, timestamp, encoding } = (cell ?? {}) as DataRow;
  if (value === undefined || value === null) throw malformed('a cell has no "value"');
  const { family, qualifier } = splitColumn(decoded(column, encoding));
  return { family, qualifier, value: decoded(value, encoding), timestamp: parseTimestamp(timestamp ?? '') };
}

function parseTimestamp(value: NonNullable<Value>): number | undefined {
  if (typeof value === 'number') return checkTimestamp(value);
  if (value instanceof WrittenNumber) return checkTimestamp(Number(value.text));
  const text = plainText(value);
  if (/^\d*$/.test(text)) return text ? checkTimestamp(Number(text)) : undefined;
  throw malformed(`"${text.slice(0, 60)}" is not a timestamp in whole microseconds since 1970`);
}

function decoded(value: Value | undefined, encoding: Value | undefined): Bytes {
  if (!encoding) return bytesOf(value);
  if (encoding !== 'base64') throw malformed(`"${plainText(encoding)}" is not an encoding`);
  return fromBase64(toBuffer(bytesOf(value)).toString());
}

function bytesOf(value: Value | undefined): Bytes {
  if (typeof value === 'string') return checkWellFormed(value);
  if (value instanceof Uint8Array) return value;
  if (value === undefined || value === null) return '';
  const { base64 } = value as DataRow;
  return typeof base64 === 'string' && Object.keys(value).length === 1 ? fromBase64(base64) : plainText(value);
}

function fromBase64(text: string): Buffer {
  const bytes = Buffer.from(text, 'base64');
  if (bytes.toString('base64') === text) return bytes;
  throw malformed(`"${text.slice(0, 60)}" is not base64`);
}

function malformed(reason: string): SengiError {
  return new SengiError('BAD_MUTATION', reason);
}
