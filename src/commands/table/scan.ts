import { Flags } from '@oclif/core';
import { readOptionsOf, rowRangeOf, scanFlags, tableArg } from '../../cli/table/arguments.js';
import { printFlags, printRows, printStats } from '../../cli/table/print-rows.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableScan extends TableCommand {
  static override summary = 'Print rows in the order of their keys';
  static override description = 'A scan shows the table as it was when the scan began, and never holds up a writer.';
  static override examples = [
    'sengi table scan pages --prefix com.example/',
    'sengi table scan pages --columns content:title --reverse --limit 10',
    'sengi table scan pages --format csv --wide',
  ];
  static override args = { table: tableArg };
  static override flags = {
    ...scanFlags,
    reverse: Flags.boolean({ summary: 'From the highest key to the lowest' }),
    limit: Flags.integer({ char: 'n', summary: 'At most this many rows', helpValue: 'N', min: 0 }),
    ...printFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableScan);
    const options = { ...rowRangeOf(flags), ...readOptionsOf(flags), reverse: flags.reverse, limit: flags.limit };
    await this.withTable(args.table, flags, async (table) => {
      const scan = table.scan(options);
      await scan.repeatedly((read) => printRows(read, flags));
      if (flags.stats) printStats(scan.stats);
    });
  }
}
