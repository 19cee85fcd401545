import { Flags } from '@oclif/core';
import { DfsCommand, onePath } from '../../cli/dfs/dfs-command.js';
import { printBytes } from '../../cli/dfs/print.js';
import { KIB } from '../../core/base/units.js';
import { PathError } from '../../core/io/path-error.js';
import { readFile } from '../../core/io/read-file.js';
import { follow } from '../../core/io/shell/follow.js';

export default class Tail extends DfsCommand {
  static override summary = 'Print the last kilobyte of a file';
  static override examples = ['sengi dfs tail /logs/access.log'];
  static override args = { path: onePath('A file') };
  static override flags = {
    follow: Flags.boolean({ char: 'f', summary: 'Go on to print what is appended' }),
    sleep: Flags.integer({ char: 's', summary: 'With -f, how often to look', helpValue: 'MS', min: 1, default: 250 }),
  };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Tail);
    const files = await this.entries(operands);
    if (flags.follow && files.length > 1)
      throw new PathError('AMBIGUOUS', operands[0]!, { reason: 'Too many matches' });
    await this.each(files, (file) => {
      const start = Math.max(0, file.status.size - KIB);
      const follows = flags.follow && file.status.kind === 'file';
      return printBytes(follows ? follow(file, start, flags.sleep) : readFile(file, { start }));
    });
  }
}
