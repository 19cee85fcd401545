import { Args } from '@oclif/core';
import { DfsCommand, onePath } from '../../cli/dfs/dfs-command.js';
import { printable, printLines } from '../../cli/output.js';
import { onlyPlace } from '../../core/io/shell/destination.js';
import { createSnapshot } from '../../core/io/shell/snapshots.js';

export default class CreateSnapshot extends DfsCommand {
  static override summary =
    'Keep a directory as it is now, readable under DIRECTORY/.snapshot/NAME, without copying data';
  static override examples = ['sengi dfs createSnapshot /logs monday'];
  static override args = {
    directory: onePath('Any directory'),
    name: Args.string({ description: 'Default: made from the time' }),
  };

  protected async execute(): Promise<void> {
    const [operand, name] = (await this.read(CreateSnapshot)).operands;
    const directory = await onlyPlace(this.files, this.locate(operand!));
    await printLines([`Created snapshot ${printable(await createSnapshot(directory, name))}`]);
  }
}
