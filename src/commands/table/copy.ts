import { Args } from '@oclif/core';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableCopy extends TableCommand {
  static override summary = 'Make a new table from a table or a snapshot, without copying data';
  static override examples = ['sengi table copy pages drafts', 'sengi table copy pages@monday old-pages'];
  static override args = {
    source: Args.string({ description: 'TABLE or TABLE@NAME', required: true }),
    target: Args.string({ description: 'The name of the new table', required: true }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableCopy);
    await this.withTables(flags, (tables) => tables.copy(args.source, args.target));
  }
}
