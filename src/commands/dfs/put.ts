import { Args, Flags } from '@oclif/core';
import { type Dialects, somePaths } from '../../cli/dfs/dfs-command.js';
import { copyFlags, TransferCommand } from '../../cli/dfs/transfer-command.js';
import { findDestination, writeTo } from '../../core/io/shell/destination.js';

export default class Put extends TransferCommand {
  static override summary = 'Copy local files, trees or standard input into the store';
  static override examples = ['sengi dfs put access.log /logs', 'date | sengi dfs put -f - now.txt'];
  static override args = {
    source: somePaths('Local files or directories, or - for standard input'),
    target: Args.string({ description: 'A new name, or a directory that exists (default: your directory)' }),
  };
  static override flags = { ...copyFlags, lazy: Flags.boolean({ char: 'l', summary: 'Keep one replica only' }) };
  static override dialects: Dialects = { from: 'local', to: 'hadoop' };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Put);
    if (flags.lazy) this.properties.set('dfs.replication', '1');
    if (!this.readsStandardInput(operands.slice(0, -1))) {
      return this.copyOperands(operands, flags);
    }
    const destination = await findDestination(this.files, this.locate(operands[1]!), 1);
    const options = { overwrite: flags.force, replication: this.replication() };
    await this.transfer([], destination, (meter) => writeTo(destination, meter.watch(process.stdin), options));
  }
}
