import { Args, Flags } from '@oclif/core';
import { type Dialects, somePaths } from '../../cli/dfs/dfs-command.js';
import { printBytes } from '../../cli/dfs/print.js';
import { copyFlags, TransferCommand } from '../../cli/dfs/transfer-command.js';
import { parseLocation } from '../../core/io/location.js';
import { readFile } from '../../core/io/read-file.js';

export default class Get extends TransferCommand {
  static override summary = 'Copy files and trees out of the store';
  static override examples = ['sengi dfs get /hits ./hits'];
  static override args = {
    source: somePaths('Paths or globs'),
    target: Args.string({ description: 'A new local name, a directory that exists (default: .), or - to print' }),
  };
  static override flags = {
    ...copyFlags,
    crc: Flags.boolean({ hidden: true }),
    ignoreCrc: Flags.boolean({ hidden: true }),
  };
  static override dialects: Dialects = { from: 'hadoop', to: 'local' };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Get);
    if (operands.length > 1 && parseLocation(operands.at(-1)!, 'local').kind === 'stdio') {
      return this.each(await this.entries(operands.slice(0, -1)), (file) => printBytes(readFile(file)));
    }
    await this.copyOperands(operands, flags);
  }
}
