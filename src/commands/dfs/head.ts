import { DfsCommand, onePath } from '../../cli/dfs/dfs-command.js';
import { printBytes } from '../../cli/dfs/print.js';
import { KIB } from '../../core/base/units.js';
import { readFile } from '../../core/io/read-file.js';

export default class Head extends DfsCommand {
  static override summary = 'Print the first kilobyte of a file';
  static override examples = ['sengi dfs head /logs/access.log'];
  static override args = { path: onePath('A file') };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(Head);
    await this.each(await this.entries(operands), (file) => printBytes(readFile(file, { end: KIB })));
  }
}
