import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { printable, printLines } from '../../cli/output.js';
import { Trash } from '../../core/io/shell/trash.js';
import { requireStore } from '../../core/io/store-file-system.js';

export default class Restore extends DfsCommand {
  static override summary = 'Bring removed files and directories back from the trash';
  static override examples = ['sengi dfs restore /hits'];
  static override args = { path: somePaths('Where they were, or where they are in the trash; globs work') };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(Restore);
    const trash = new Trash(await this.store());
    const restored = await this.expand(operands, async (location) => {
      requireStore(await this.files.place(location), 'a trash');
      return trash.restore(location.path);
    });
    await printLines(restored.map((path) => `Restored ${printable(path)}`));
  }
}
