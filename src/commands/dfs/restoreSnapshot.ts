import { DfsCommand, onePath } from '../../cli/dfs/dfs-command.js';
import { printable, printNotice } from '../../cli/output.js';
import { onlyPlace } from '../../core/io/shell/destination.js';
import { restoreSnapshot } from '../../core/io/shell/snapshots.js';

export default class RestoreSnapshot extends DfsCommand {
  static override summary = 'Put a directory back as a snapshot has it, keeping its present contents in a new snapshot';
  static override examples = ['sengi dfs restoreSnapshot /logs monday'];
  static override args = { directory: onePath('The directory it was taken of'), name: onePath('Its name') };

  protected async execute(): Promise<void> {
    const [operand, name] = (await this.read(RestoreSnapshot)).operands;
    const directory = await onlyPlace(this.files, this.locate(operand!));
    const previous = await restoreSnapshot(directory, name!);
    printNotice(printable(`Restored ${directory.shown}. What it held until now is in the snapshot ${previous}.`));
  }
}
