import { Flags } from '@oclif/core';
import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { printFile } from '../../cli/dfs/print.js';
import { parseSize } from '../../core/base/units.js';

export default class Cat extends DfsCommand {
  static override summary = 'Print files';
  static override examples = ["sengi dfs cat '/hits/part-*'", 'sengi dfs cat --offset 1M --length 100 big.log'];
  static override args = { path: somePaths('Files or globs') };
  static override flags = {
    offset: Flags.string({ summary: 'Start this far into each file', helpValue: 'SIZE', default: '0' }),
    length: Flags.string({ summary: 'Print at most this much of each file', helpValue: 'SIZE' }),
    ignoreCrc: Flags.boolean({ hidden: true }),
  };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Cat);
    const start = parseSize(flags.offset);
    const range = { start, end: flags.length === undefined ? undefined : start + parseSize(flags.length) };
    await this.each(await this.entries(operands), (file) => printFile(file, range));
  }
}
