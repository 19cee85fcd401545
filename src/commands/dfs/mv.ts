import { DfsCommand, onePath, somePaths } from '../../cli/dfs/dfs-command.js';
import { move } from '../../core/io/shell/move.js';

export default class Mv extends DfsCommand {
  static override summary = 'Rename files and trees, never replacing anything';
  static override examples = ['sengi dfs mv /hits /hits-old'];
  static override args = {
    source: somePaths('Paths or globs'),
    target: onePath('A new name, or a directory that exists'),
  };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(Mv);
    const found = await this.sourcesAndDestination(operands);
    if (found) await this.together(found.sources, (source) => move(source, found.destination));
  }
}
