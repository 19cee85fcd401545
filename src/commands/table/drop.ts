import { printNotice } from '../../cli/output.js';
import { tableArg } from '../../cli/table/arguments.js';
import { confirmLoss, yesFlags } from '../../cli/table/confirm.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { plural } from '../../core/base/units.js';

export default class TableDrop extends TableCommand {
  static override summary = 'Remove a table and all its rows, or a snapshot';
  static override description = "A table's snapshots stay, and `restore` brings it back from one.";
  static override examples = ['sengi table drop pages --yes', 'sengi table drop pages@monday --yes'];
  static override args = { table: tableArg };
  static override flags = yesFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableDrop);
    await this.withTables(flags, async (tables) => {
      const { name } = await tables.open(args.table);
      await confirmLoss(`drop table "${name}"`, flags);
      await tables.drop(name);
      const left = (await tables.listSnapshots()).filter(({ table }) => table === name).length;
      if (left > 0) printNotice(`It still has ${plural(left, 'snapshot')}: see \`sengi table snapshots ${name}\`.`);
    });
  }
}
