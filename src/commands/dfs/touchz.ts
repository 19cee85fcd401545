import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { matchesOrPlace } from '../../core/io/shell/destination.js';
import { touch } from '../../core/io/shell/touch.js';

export default class Touchz extends DfsCommand {
  static override summary = 'Make empty files; a file with data in it is an error';
  static override examples = ['sengi dfs touchz _READY'];
  static override args = { path: somePaths('Files') };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(Touchz);
    const places = await this.expand(operands, (location) => matchesOrPlace(this.files, location));
    await touch(places, { modifiedMs: Date.now(), create: true, mustBeEmpty: true, onError: this.report });
  }
}
