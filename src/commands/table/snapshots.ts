import { Args, Flags } from '@oclif/core';
import { localTime } from '../../cli/dfs/columns.js';
import { printLines } from '../../cli/output.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableSnapshots extends TableCommand {
  static override summary = 'List the snapshots of tables, oldest first';
  static override examples = ['sengi table snapshots pages'];
  static override args = { table: Args.string({ description: 'Default: every table, those that were dropped too' }) };
  static override flags = { json: Flags.boolean({ summary: 'Print a JSON object for each' }) };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableSnapshots);
    const snapshots = await this.withTables(flags, (tables) => tables.listSnapshots(args.table));
    await printLines(
      snapshots.map(({ name, table, createdMs }) =>
        flags.json ? JSON.stringify({ name, table, created: new Date(createdMs) }) : `${localTime(createdMs)} ${name}`,
      ),
    );
  }
}
