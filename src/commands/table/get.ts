import { Args, Flags } from '@oclif/core';
import { printable, writeOutput } from '../../cli/output.js';
import { bytesOf, cellFlags, escapeFlags, readOptionsOf, rowArg, tableArg } from '../../cli/table/arguments.js';
import { printFlags, printRows, printStats } from '../../cli/table/print-rows.js';
import { noSuchRow, TableCommand } from '../../cli/table/table-command.js';
import { SengiError } from '../../core/base/errors.js';
import { plural } from '../../core/base/units.js';
import { ReadStats } from '../../core/lsm/sstable.js';
import type { Row } from '../../core/table/api.js';

export default class TableGet extends TableCommand {
  static override summary = 'Print a row, or some of its columns';
  static override description = 'Exits with 1 if there is nothing to print.';
  static override examples = [
    'sengi table get pages com.example/',
    'sengi table get pages com.example/ content:title --raw',
  ];
  static override strict = false;
  static override args = {
    table: tableArg,
    row: rowArg,
    column: Args.string({ description: 'FAMILY or FAMILY:QUALIFIER (default: all)' }),
  };
  static override flags = {
    raw: Flags.boolean({ summary: "Print one value's bytes and nothing else", exclusive: ['format', 'json', 'wide'] }),
    ...cellFlags,
    ...printFlags,
    ...escapeFlags,
  };

  async run(): Promise<void> {
    const { args, argv, flags } = await this.parse(TableGet);
    const key = bytesOf(args.row, flags);
    const options = { ...readOptionsOf(flags, argv.slice(2) as string[]), stats: new ReadStats() };
    await this.withTable(args.table, flags, async (table) => {
      const row = table.getSync(key, options);
      if (flags.stats) printStats(options.stats);
      if (!row) throw noSuchRow(table, key);
      if (flags.raw) return printRaw(row);
      await printRows(() => {
        const rows = [row];
        return { next: () => rows.pop() };
      }, flags);
    });
  }
}

function printRaw({ cells }: Row): Promise<void> {
  if (cells.length > 1) {
    throw new SengiError('USAGE', `--raw prints one value, but ${plural(cells.length, 'cell')} match`, {
      remedy: 'Name one column as FAMILY:QUALIFIER.',
    });
  }
  const { value } = cells[0]!;
  if (!process.stdout.isTTY) return writeOutput(value);
  return writeOutput(`${value.toString().replace(/\n$/, '').split('\n').map(printable).join('\n')}\n`);
}
