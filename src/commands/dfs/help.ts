import { Args } from '@oclif/core';
import { loadCatalog } from '../../cli/catalog.js';
import { DfsCommand } from '../../cli/dfs/dfs-command.js';
import { SengiError } from '../../core/base/errors.js';

export default class DfsHelp extends DfsCommand {
  static override summary = "Describe commands, as Hadoop's -help and -usage do";
  static override examples = ['sengi dfs -help ls'];
  static override args = { command: Args.string({ description: 'Default: list them all', multiple: true }) };
  static dashedOperand = /^-/;

  protected async execute(): Promise<void> {
    const { operands } = await this.read(DfsHelp);
    const { config, help } = await loadCatalog();
    if (operands.length === 0) await help.showHelp(['dfs']);
    for (const operand of operands) {
      const command = config.findCommand(`dfs:${operand.replace(/^-/, '')}`);
      if (!command) throw new SengiError('USAGE', `${operand}: Unknown command`, { remedy: 'See `sengi dfs --help`.' });
      await help.showCommandHelp(command);
    }
  }
}
