import { onePath, somePaths } from '../../cli/dfs/dfs-command.js';
import { copyFlags, TransferCommand } from '../../cli/dfs/transfer-command.js';

export default class Cp extends TransferCommand {
  static override summary = 'Copy files and trees; within the store, without moving any data';
  static override examples = ['sengi dfs cp /logs /logs-backup'];
  static override args = {
    source: somePaths('Paths or globs'),
    target: onePath('A new name, or a directory that exists'),
  };
  static override flags = copyFlags;

  protected async execute(): Promise<void> {
    // Hadoop's -ptopax lists what to preserve.
    this.argv = this.argv.map((word) => word.replace(/^-p[topax]+$/, '-p'));
    const { flags, operands } = await this.read(Cp);
    await this.copyOperands(operands, flags);
  }
}
