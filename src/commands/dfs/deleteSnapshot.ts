import { DfsCommand, onePath } from '../../cli/dfs/dfs-command.js';
import { onlyPlace } from '../../core/io/shell/destination.js';
import { requireStore } from '../../core/io/store-file-system.js';

export default class DeleteSnapshot extends DfsCommand {
  static override summary = 'Delete a snapshot for good';
  static override examples = ['sengi dfs deleteSnapshot /logs monday'];
  static override args = { directory: onePath('The directory it was taken of'), name: onePath('Its name') };

  protected async execute(): Promise<void> {
    const [operand, name] = (await this.read(DeleteSnapshot)).operands;
    const directory = await onlyPlace(this.files, this.locate(operand!));
    await requireStore(directory, 'snapshots').store.deleteSnapshot(directory.path, name!);
  }
}
