// Reads mutations from lines of text. A line is one of:
//
//   ROW <tab> FAMILY:QUALIFIER <tab> VALUE [<tab> TIMESTAMP]     as a scan writes it
//   ROW <tab> FAMILY:QUALIFIER=VALUE <tab> …                     or with spaces, if the line has no tab
//   {"row": …}                                                   a record, in any shape that records.ts lists
import { isUtf8 } from 'node:buffer';
import { viewOf } from '../../base/bytes.js';
import { errorMessage, SengiError } from '../../base/errors.js';
import { formatCount } from '../../base/units.js';
import { parseJsonAsWritten } from '../../formats/json.js';
import { type Lines, NEWLINE } from '../../formats/lines.js';
import type { Row as DataRow } from '../../formats/values.js';
import type { Bytes, CellInput, Mutation } from '../api.js';
import { splitColumn, toBuffer } from '../cell-key.js';
import { columnOfField, parseRecord } from '../records.js';
import type { Schema } from '../schema.js';
import { unescaped } from './escapes.js';
import { addPlainLine, type EntryTarget } from './plain-lines.js';

const BYTE_ORDER_MARK = Buffer.of(0xef, 0xbb, 0xbf);

export class MutationLines {
  /** How many lines have been read. */
  count = 0;
  private encoding: 'utf8' | 'latin1' = 'utf8';
  readonly family: string | undefined;
  private readonly column: string | undefined;

  /**
   * `name` is for messages. `target` is a family for columns that name none, or a `family:qualifier` if every line
   * that is not a record is ROW <tab> VALUE.
   */
  constructor(
    private readonly name: string,
    private readonly schema: () => Schema,
    target?: string,
  ) {
    this.family = target?.split(':')[0];
    this.column = target?.includes(':') ? target : undefined;
  }

  /**
   * Blank lines are passed over. Plain ones are encoded straight `into` a batch, and the rest go to `take`. A refusal,
   * by the parser or by `take`, names the line.
   */
  read({ bytes, end }: Lines, into: EntryTarget, take: (mutation: Mutation) => void): void {
    const hasMark = this.count === 0 && bytes.subarray(0, 3).equals(BYTE_ORDER_MARK);
    const view = viewOf(bytes);
    this.encoding = isUtf8(bytes.subarray(0, end)) ? 'utf8' : 'latin1';
    for (let start = hasMark ? 3 : 0, next = start; start < end; start = next) {
      this.count++;
      next = this.column === undefined ? addPlainLine(view, start, into) : start;
      if (next > start) continue;
      next = bytes.indexOf(NEWLINE, start) + 1;
      const line = bytes.toString(this.encoding, start, next - 1);
      try {
        if (!/^[ \t\r]*$/.test(line)) take(this.parse(line.endsWith('\r') ? line.slice(0, -1) : line));
      } catch (error) {
        if (!(error instanceof SengiError)) throw error;
        const code = error.code === 'USAGE' ? 'BAD_MUTATION' : error.code;
        throw new SengiError(code, `line ${formatCount(this.count)} of ${this.name}: ${error.message}`, error);
      }
    }
  }

  private parse(line: string): Mutation {
    const tab = line.indexOf('\t');
    if (tab < 0 && /^\s*\{\s*"/.test(line)) return this.parseRecord(this.asUtf8(line));
    if (this.column !== undefined) {
      const [row, value] = tab < 0 ? [line, ''] : [line.slice(0, tab), line.slice(tab + 1)];
      return { row: this.field(row), put: [this.cellOf(this.column, this.field(value))] };
    }
    const fields = tab < 0 ? line.trim().split(/ +/) : line.split('\t');
    const [row, column = '', value, timestamp] = fields;
    if (tab >= 0 && !column.includes('=') && (fields.length === 3 || fields.length === 4)) {
      const cell = this.cellOf(this.field(column), this.field(value!));
      if (timestamp !== undefined) cell.timestamp = parseMicroseconds(timestamp);
      return { row: this.field(row!), put: [cell] };
    }
    const assignments = fields.slice(1);
    if (assignments.length === 0 || !assignments.every((field) => field.includes('='))) {
      throw new SengiError('BAD_MUTATION', `"${line.slice(0, 60)}" is not a mutation`, {
        remedy:
          'Write ROW, FAMILY:QUALIFIER and VALUE with a tab between each, or ROW and FAMILY:QUALIFIER=VALUE. For CSV, use `sengi table import TABLE -`.',
      });
    }
    const put = assignments.map((field) => {
      const equals = field.indexOf('=');
      return this.cellOf(this.field(field.slice(0, equals)), this.field(field.slice(equals + 1)));
    });
    return { row: this.field(row!), put };
  }

  /** `"delete":true` first empties the row. */
  private parseRecord(line: string): Mutation {
    let record: DataRow;
    try {
      record = parseJsonAsWritten(line) as DataRow;
    } catch (error) {
      throw new SengiError('BAD_MUTATION', `it is not JSON: ${errorMessage(error)}`);
    }
    const deletes = record.delete === true;
    if (deletes) delete record.delete;
    const { row, put } = parseRecord(record, this.schema(), this);
    return deletes ? { row, delete: true, put: Object.keys(record).length > 1 ? put : [] } : { row, put };
  }

  private cellOf(column: Bytes, value: Bytes): CellInput {
    // Latin-1 keeps every byte of the qualifier, and families are ASCII.
    const text = typeof column === 'string' ? column : toBuffer(column).toString('latin1');
    if (this.family === undefined && !text.includes(':')) splitColumn(column);
    const { family, qualifier } = columnOfField(text, this.schema(), this);
    return { family, qualifier: text === column ? qualifier : Buffer.from(qualifier, 'latin1'), value };
  }

  private field(text: string): Bytes {
    return this.encoding === 'utf8' && !text.includes('\\') ? text : unescaped(text, this.encoding);
  }

  private asUtf8(line: string): string {
    if (this.encoding === 'utf8') return line;
    const bytes = Buffer.from(line, this.encoding);
    if (isUtf8(bytes)) return bytes.toString();
    throw new SengiError('BAD_MUTATION', 'it is JSON, but not in UTF-8');
  }
}

function parseMicroseconds(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new SengiError('BAD_MUTATION', `its fourth field, "${text.slice(0, 60)}", is not a timestamp`, {
    remedy: 'Give whole microseconds since 1970 there, and write a tab inside a value as \\t.',
  });
}
