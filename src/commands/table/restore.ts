import { Args } from '@oclif/core';
import { printNotice } from '../../cli/output.js';
import { TableCommand } from '../../cli/table/table-command.js';

export default class TableRestore extends TableCommand {
  static override summary = 'Put a table back as a snapshot has it, keeping its present rows in a new snapshot';
  static override description = 'It also brings back a table that was dropped. `copy` restores under another name.';
  static override examples = ['sengi table restore pages@monday'];
  static override args = { snapshot: Args.string({ description: 'TABLE@NAME', required: true }) };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableRestore);
    const previous = await this.withTables(flags, (tables) => tables.restore(args.snapshot));
    const kept = previous ? ` What the table held until now is in the snapshot ${previous}.` : '';
    printNotice(`Restored ${args.snapshot}.${kept}`);
  }
}
