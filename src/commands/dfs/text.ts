import { Flags } from '@oclif/core';
import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { printBytes } from '../../cli/dfs/print.js';
import { readAsText } from '../../core/io/shell/text.js';

export default class Text extends DfsCommand {
  static override summary = 'Print files, unpacking compressed ones and showing Avro and Parquet as JSON Lines';
  static override examples = ["sengi dfs text '/logs/*.gz'"];
  static override args = { path: somePaths('Files or globs') };
  static override flags = { ignoreCrc: Flags.boolean({ hidden: true }) };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(Text);
    await this.each(await this.entries(operands), (file) => printBytes(readAsText(file)));
  }
}
