import { Args, Flags } from '@oclif/core';
import { printLines } from '../../cli/output.js';
import { bytesOf, escapeFlags, rowArg, tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { SengiError } from '../../core/base/errors.js';

export default class TableIncrement extends TableCommand {
  static override summary = 'Add to a counter, and print its new value';
  static override description =
    'A counter is a cell that holds a whole number in decimal, and a missing one is 0. No two processes lose an update.';
  static override examples = [
    'sengi table increment hits /about day:monday',
    'sengi table increment hits /about day:monday --by -5',
  ];
  static override args = {
    table: tableArg,
    row: rowArg,
    column: Args.string({ description: 'FAMILY:QUALIFIER', required: true }),
  };
  static override flags = {
    by: Flags.string({ summary: 'The whole number to add', helpValue: 'N', default: '1' }),
    ...escapeFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableIncrement);
    if (!/^[+-]?\d+$/.test(flags.by)) throw new SengiError('USAGE', `--by needs a whole number, not "${flags.by}"`);
    const sum = await this.withTable(args.table, flags, (table) =>
      table.increment(bytesOf(args.row, flags), bytesOf(args.column, flags), BigInt(flags.by)),
    );
    await printLines([String(sum)]);
  }
}
