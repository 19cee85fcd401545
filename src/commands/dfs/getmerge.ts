import { Flags } from '@oclif/core';
import { type Dialects, onePath, somePaths } from '../../cli/dfs/dfs-command.js';
import { printBytes } from '../../cli/dfs/print.js';
import { TransferCommand } from '../../cli/dfs/transfer-command.js';
import { parseLocation } from '../../core/io/location.js';
import { findDestination, writeTo } from '../../core/io/shell/destination.js';
import { concatenate, filesToMerge } from '../../core/io/shell/merge.js';

export default class Getmerge extends TransferCommand {
  static override summary = "Join files, or a directory's files in name order, into one local file";
  static override examples = ['sengi dfs getmerge /hits hits.tsv'];
  static override args = {
    source: somePaths('Paths or globs'),
    target: onePath('The local file to write or replace, or -'),
  };
  static override flags = {
    nl: Flags.boolean({ summary: 'Add a line feed after each file' }),
    'skip-empty-file': Flags.boolean({ summary: 'Add none after an empty file' }),
  };
  static override dialects: Dialects = { from: 'hadoop', to: 'local' };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Getmerge);
    const target = operands.pop()!;
    const all = await filesToMerge(await this.entries(operands));
    if (process.exitCode) return; // A merge that lacks a part would pass for whole.
    const sources = flags['skip-empty-file']
      ? all.filter(({ status }) => status.size > 0 || status.kind === 'other')
      : all;
    const bytes = concatenate(sources, { newlines: flags.nl });
    if (parseLocation(target, 'local').kind === 'stdio') return printBytes(bytes);
    const destination = await findDestination(this.files, this.locate(target, 'local'), 1);
    await this.transfer(sources, destination, (meter) => writeTo(destination, meter.watch(bytes), { overwrite: true }));
  }
}
