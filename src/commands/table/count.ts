import { printLines } from '../../cli/output.js';
import { withProgress } from '../../cli/progress.js';
import { readOptionsOf, rowRangeOf, scanFlags, tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableCount extends TableCommand {
  static override summary = 'Count the rows that a scan would show';
  static override examples = ['sengi table count pages', 'sengi table count pages --prefix com.example/'];
  static override args = { table: tableArg };
  static override flags = scanFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableCount);
    const options = { ...rowRangeOf(flags), ...readOptionsOf(flags) };
    const count = await this.withTable(args.table, flags, (table) =>
      withProgress(
        () => `Counting ${table.name}`,
        () => table.count(options),
      ),
    );
    await printLines([String(count)]);
  }
}
