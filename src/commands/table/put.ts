import { Args, Flags } from '@oclif/core';
import { withProgress } from '../../cli/progress.js';
import { bytesOf, escapeFlags, parseTime, tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { errorMessage, SengiError } from '../../core/base/errors.js';
import { plural } from '../../core/base/units.js';
import { readInOrder } from '../../core/disk/user-files.js';
import type { CellInput } from '../../core/table/api.js';
import { checkSize, MAX_VALUE_BYTES, splitColumn } from '../../core/table/cell-key.js';

export default class TablePut extends TableCommand {
  static override summary = 'Write cells of a row, all at once, or mutations from standard input';
  static override description = `With - for the row, each line of standard input is committed as it arrives. A line is \
ROW, FAMILY:QUALIFIER, VALUE and perhaps TIMESTAMP with tabs between, as a scan prints them, or a ROW and assignments, \
or a row as a scan prints it in JSON Lines.`;
  static override examples = [
    'sengi table put pages com.example/ content:title=Hello content:lang=en',
    'sengi table put pages com.example/ --file content:html=index.html',
    'sengi table scan pages --versions all | sengi table put backup -',
  ];
  static override strict = false;
  static override args = {
    table: tableArg,
    row: Args.string({ description: 'The key of the row, or - to read mutations', required: true }),
    cell: Args.string({ description: 'FAMILY:QUALIFIER=VALUE, with the value taken literally' }),
  };
  static override flags = {
    file: Flags.string({
      summary: 'Take a value from a local file, or with - from standard input',
      helpValue: 'FAMILY:QUALIFIER=PATH',
      multiple: true,
      multipleNonGreedy: true,
    }),
    timestamp: Flags.string({ summary: 'Microseconds since 1970, or a date (default: now)', helpValue: 'TIME' }),
    ...escapeFlags,
  };

  async run(): Promise<void> {
    const { args, argv, flags } = await this.parse(TablePut);
    const timestamp = parseTime(flags.timestamp);
    const cells: CellInput[] = [];
    for (const [column, value] of (argv.slice(2) as string[]).map(splitAssignment)) {
      cells.push({ ...splitColumn(bytesOf(column, flags)), value: bytesOf(value, flags) });
    }
    for (const [column, path] of (flags.file ?? []).map(splitAssignment)) {
      cells.push({ ...splitColumn(bytesOf(column, flags)), value: await readValue(path) });
    }
    if (cells.length > 0) {
      return this.withTable(args.table, flags, (table) => table.put(bytesOf(args.row, flags), cells, { timestamp }));
    }
    if (args.row !== '-') throw new SengiError('USAGE', 'no cell to put', { remedy: 'Add FAMILY:QUALIFIER=VALUE.' });

    const { putLines } = await import('../../core/table/text/put-lines.js');
    let written = 0;
    const onWritten = (count: number): void => {
      written += count;
    };
    await this.withTable(args.table, flags, (table) => {
      const work = (): Promise<void> => putLines(table, process.stdin, 'standard input', { timestamp, onWritten });
      return process.stdin.isTTY ? work() : withProgress(() => `${plural(written, 'line')} written`, work);
    });
  }
}

function splitAssignment(text: string): [column: string, value: string] {
  const equals = text.indexOf('=');
  if (equals >= 0) return [text.slice(0, equals), text.slice(equals + 1)];
  throw new SengiError('USAGE', `"${text}" gives no value`, {
    remedy: 'Write FAMILY:QUALIFIER=VALUE, in quotes if it holds spaces.',
  });
}

async function readValue(path: string): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of path === '-' ? process.stdin : readInOrder(path)) {
      pieces.push(Buffer.from(piece));
      size += piece.length;
      if (size > MAX_VALUE_BYTES) break;
    }
  } catch (error) {
    throw new SengiError('CANNOT_READ', `cannot read a value from ${path}: ${errorMessage(error)}`);
  }
  checkSize('value', size, MAX_VALUE_BYTES);
  return Buffer.concat(pieces);
}
