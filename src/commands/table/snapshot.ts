import { Args } from '@oclif/core';
import { printLines } from '../../cli/output.js';
import { tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableSnapshot extends TableCommand {
  static override summary = 'Keep a table as it is now, readable as TABLE@NAME, without copying data';
  static override description = '`restore` goes back to a snapshot, `snapshots` lists them, and `drop` removes one.';
  static override examples = ['sengi table snapshot pages monday'];
  static override args = { table: tableArg, name: Args.string({ description: 'Default: made from the time' }) };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableSnapshot);
    const name = await this.withTables(flags, (tables) => tables.snapshot(args.table, args.name));
    await printLines([`Created snapshot ${name}`]);
  }
}
