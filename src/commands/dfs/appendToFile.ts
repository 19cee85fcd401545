import { Flags } from '@oclif/core';
import { type Dialects, onePath, somePaths } from '../../cli/dfs/dfs-command.js';
import { TransferCommand } from '../../cli/dfs/transfer-command.js';
import { concerning } from '../../core/io/path-error.js';
import { onlyPlace } from '../../core/io/shell/destination.js';
import { concatenate } from '../../core/io/shell/merge.js';
import { requireStore } from '../../core/io/store-file-system.js';

export default class AppendToFile extends TransferCommand {
  static override summary = 'Append local files or standard input to a file, in one piece whoever else is appending';
  static override examples = ['date | sengi dfs appendToFile - events.log'];
  static override args = {
    source: somePaths('Local files, or - for standard input'),
    target: onePath('The file to append to, which is made if it is missing'),
  };
  static override flags = { 'new-block': Flags.boolean({ char: 'n', hidden: true }) };
  static override dialects: Dialects = { from: 'local', to: 'hadoop' };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(AppendToFile);
    const target = await onlyPlace(this.files, this.locate(operands.pop()!));
    const { store } = requireStore(target, 'appends');
    const isPiped = this.readsStandardInput(operands);
    const sources = isPiped ? [] : await this.entries(operands, 'local');
    if (process.exitCode) return; // All or nothing, so that the command can simply be run again.
    const bytes = isPiped ? process.stdin : concatenate(sources);
    await this.transfer(sources, target, (meter) => concerning(target, store.append(target.path, meter.watch(bytes))));
  }
}
