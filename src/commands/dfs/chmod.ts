import { Flags } from '@oclif/core';
import { DfsCommand, onePath, somePaths } from '../../cli/dfs/dfs-command.js';
import { concerning } from '../../core/io/path-error.js';
import { parseMode } from '../../core/io/shell/mode.js';

export default class Chmod extends DfsCommand {
  static override summary = 'Set permission bits, which the store records but does not enforce';
  static override examples = ['sengi dfs chmod -R go-rwx /private'];
  static override args = { mode: onePath('Such as 644 or u+x,go-w'), path: somePaths('Paths or globs') };
  static override flags = { recursive: Flags.boolean({ char: 'R', summary: 'Change whole trees' }) };
  static dashedOperand = /^-[rwxXt]/;

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Chmod);
    const modeOf = parseMode(operands.shift()!);
    const roots = await this.entries(operands);
    await this.together(flags.recursive ? this.trees(roots) : roots, async (entry) => {
      // A link met on the way down may lead anywhere.
      if (entry.status.linkTarget && !roots.includes(entry)) return;
      await concerning(entry, entry.fs.setAttributes(entry.path, { mode: modeOf(entry.status) }));
    });
  }
}
