// Rows as a file in any format, with a record for each cell or for each row.
import { SengiError } from '../base/errors.js';
import { plural } from '../base/units.js';
import type { FormatName } from '../formats/format.js';
import { createRowWriter } from '../formats/formats.js';
import type { Column, Value } from '../formats/values.js';
import { CELL_COLUMNS, cellRecords, ROW_FIELD } from './records.js';
import { type RowReader, rowsOf } from './row-reader.js';
import { jsonLines } from './text/json-lines.js';
import { ESCAPED, type Spelling, spellColumn, spellKey, spellValue } from './text/spelling.js';

const MAX_WIDE_COLUMNS = 10_000;

/** A value for each column in each record. */
export interface RecordList<T = Value> {
  columns: readonly Column[];
  records: Iterable<T[]>;
}

/** A field for each column that any row has, which takes a pass of its own: `read` gives the same rows each time. */
export function wideRecords(read: () => RowReader, spelling: Spelling<string>): RecordList<string | null> {
  // Columns are told apart by their escaped names, since other spellings may give two the same.
  const found = new Map<string, Buffer>();
  for (const row of rowsOf(read())) {
    for (let cell = 0; cell < row.cellCount; cell++) {
      const id = spellColumn(row, cell, ESCAPED);
      if (!found.has(id)) found.set(id, row.columnAt(cell));
    }
    if (found.size <= MAX_WIDE_COLUMNS) continue;
    throw new SengiError('TOO_LARGE', `these rows have more than ${plural(MAX_WIDE_COLUMNS, 'column')}`, {
      remedy: 'Choose some with --columns, or leave out --wide.',
    });
  }
  const columns = [...found].sort(([, a], [, b]) => a.compare(b));
  const fields = new Map(columns.map(([id], i) => [id, i + 1]));
  function* records(): Generator<(string | null)[]> {
    for (const row of rowsOf(read())) {
      const record = new Array<string | null>(columns.length + 1).fill(null);
      record[0] = spellKey(row, spelling);
      for (let cell = 0; cell < row.cellCount; cell++) {
        record[fields.get(spellColumn(row, cell, ESCAPED))!] = spellValue(row, cell, spelling);
      }
      yield record;
    }
  }
  return { columns: textColumns([ROW_FIELD, ...columns.map(([, name]) => spelling.spell(name))]), records: records() };
}

export function textColumns(names: readonly string[]): Column[] {
  return names.map((name) => ({ name, type: 'string' }));
}

/** A record for each cell. */
export async function* encodeCells(
  format: FormatName,
  rows: RowReader,
  exactText?: boolean,
): AsyncGenerator<Uint8Array> {
  if (format === 'jsonl') yield* jsonLines(rows, 'cell');
  else yield* encodeRecords(format, { columns: CELL_COLUMNS, records: cellRecords(rows) }, exactText);
}

export async function* encodeRecords(
  format: FormatName,
  { columns, records }: RecordList,
  exactText?: boolean,
): AsyncGenerator<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const writer = await createRowWriter(format, (bytes) => pieces.push(bytes), { columns, exactText, isKeyed: true });
  for (const record of records) {
    writer.writeValues(record);
    if (pieces.length > 0) yield* pieces.splice(0);
  }
  writer.end();
  yield* pieces;
}
