import { withProgress } from '../../cli/progress.js';
import { tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableCompact extends TableCommand {
  static override summary = 'Rewrite each tablet as one SSTable, without deleted or expired cells';
  static override description = 'Tables compact themselves as they are written. Reads and writes go on meanwhile.';
  static override examples = ['sengi table compact pages'];
  static override args = { table: tableArg };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableCompact);
    await this.withTable(args.table, flags, (table) =>
      withProgress(
        () => `Compacting ${table.name}`,
        () => table.compact(),
      ),
    );
  }
}
