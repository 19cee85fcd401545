import { Flags } from '@oclif/core';
import { printJson, printLines } from '../../cli/output.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableList extends TableCommand {
  static override summary = 'List the tables';
  static override examples = ['sengi table list'];
  static override flags = { json: Flags.boolean({ summary: 'Print the names as a JSON array' }) };

  async run(): Promise<void> {
    const { flags } = await this.parse(TableList);
    const names = await this.withTables(flags, (tables) => tables.list());
    await (flags.json ? printJson(names) : printLines(names));
  }
}
