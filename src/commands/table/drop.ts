import { tableArg } from '../../cli/table/arguments.js';
import { confirmLoss, yesFlags } from '../../cli/table/confirm.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableDrop extends TableCommand {
  static override summary = 'Remove a table and all its rows';
  static override examples = ['sengi table drop pages --yes'];
  static override args = { table: tableArg };
  static override flags = yesFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableDrop);
    await this.withTables(flags, async (tables) => {
      const { name } = await tables.open(args.table);
      await confirmLoss(`drop table "${name}"`, flags);
      await tables.drop(name);
    });
  }
}
