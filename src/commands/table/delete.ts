import { Args, Flags } from '@oclif/core';
import { printNotice } from '../../cli/output.js';
import { withProgress } from '../../cli/progress.js';
import { bytesOf, parseTime, rangeFlags, rowRangeOf, tableArg } from '../../cli/table/arguments.js';
import { noSuchRow, TableCommand } from '../../cli/table/table-command.js';
import { SengiError } from '../../core/base/errors.js';
import { plural } from '../../core/base/units.js';

const BOUNDS = ['prefix', 'start', 'end'] as const;

export default class TableDelete extends TableCommand {
  static override summary = 'Delete a row, some of its columns or versions, or a range of rows';
  static override description = 'Exits with 1 if a row is named and has nothing to delete.';
  static override examples = [
    'sengi table delete pages com.example/ content:title',
    'sengi table delete pages com.example/ content:title --timestamp 1700000000000000',
    'sengi table delete pages --prefix com.example/',
  ];
  static override strict = false;
  static override args = {
    table: tableArg,
    row: Args.string({ description: 'The key of the row' }),
    column: Args.string({ description: 'FAMILY or FAMILY:QUALIFIER (default: all)' }),
  };
  static override flags = {
    timestamp: Flags.string({
      summary: 'Only the version with this timestamp',
      helpValue: 'TIME',
      exclusive: [...BOUNDS, 'all'],
    }),
    ...rangeFlags,
    all: Flags.boolean({ summary: 'Every row of the table', exclusive: [...BOUNDS] }),
  };

  async run(): Promise<void> {
    const { args, argv, flags } = await this.parse(TableDelete);
    const { row } = args;
    const empty = BOUNDS.find((bound) => flags[bound] === '');
    // An unset shell variable must not empty the table.
    if (empty) throw new SengiError('USAGE', `--${empty} is empty`, { remedy: 'To delete every row, use --all.' });
    if ((flags.all || BOUNDS.some((bound) => flags[bound])) === (row !== undefined)) {
      throw new SengiError('USAGE', 'give either a row, or a range with --prefix, --start, --end or --all');
    }
    await this.withTable(args.table, flags, async (table) => {
      if (row === undefined) {
        const count = await withProgress(
          () => `Deleting from ${table.name}`,
          () => table.deleteRows(rowRangeOf(flags)),
        );
        return printNotice(`Deleted ${plural(count, 'row')}.`);
      }
      const key = bytesOf(row, flags);
      const columns = argv.length > 2 ? (argv.slice(2) as string[]).map((column) => bytesOf(column, flags)) : undefined;
      if ((await table.delete(key, { columns, timestamp: parseTime(flags.timestamp) })) === 0)
        throw noSuchRow(table, key);
    });
  }
}
