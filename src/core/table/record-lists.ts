// Rows as a file in any format, with a record for each cell or for each row.
import { SengiError } from '../base/errors.js';
import { plural } from '../base/units.js';
import type { FormatName } from '../formats/format.js';
import { createRowWriter } from '../formats/formats.js';
import type { Column, Value } from '../formats/values.js';
import type { Cell } from './api.js';
import { columnOf, ROW_FIELD } from './records.js';
import { type RowReader, rowsOf } from './row-reader.js';

const MAX_WIDE_COLUMNS = 10_000;

/** A value for each column in each record. */
export interface RecordList<T = Value> {
  columns: readonly Column[];
  records: Iterable<T[]>;
}

/** A field for each column that any row has, which takes a pass of its own: `read` gives the same rows each time. */
export function wideRecords(read: () => RowReader, spell: (bytes: Buffer) => string): RecordList<string | null> {
  const idOf = ({ family, qualifier }: Cell): string => `${family}\0${qualifier.toString('latin1')}`;
  const names = new Map<string, string>();
  for (const row of rowsOf(read())) {
    for (const cell of row.cells) if (!names.has(idOf(cell))) names.set(idOf(cell), spell(columnOf(cell)));
    if (names.size <= MAX_WIDE_COLUMNS) continue;
    throw new SengiError('TOO_LARGE', `these rows have more than ${plural(MAX_WIDE_COLUMNS, 'column')}`, {
      remedy: 'Choose some with --columns, or leave out --wide.',
    });
  }
  const ids = [...names.keys()].sort();
  function* records(): Generator<(string | null)[]> {
    for (const row of rowsOf(read())) {
      const values = new Map(row.cells.map((cell) => [idOf(cell), spell(cell.value)]));
      yield [spell(row.key), ...ids.map((id) => values.get(id) ?? null)];
    }
  }
  return { columns: textColumns([ROW_FIELD, ...ids.map((id) => names.get(id)!)]), records: records() };
}

export function textColumns(names: readonly string[]): Column[] {
  return names.map((name) => ({ name, type: 'string' }));
}

export async function* encodeRecords(format: FormatName, { columns, records }: RecordList): AsyncGenerator<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const writer = await createRowWriter(format, (bytes) => pieces.push(bytes), { columns });
  for (const record of records) {
    writer.writeValues(record);
    if (pieces.length > 0) yield* pieces.splice(0);
  }
  writer.end();
  yield* pieces;
}
