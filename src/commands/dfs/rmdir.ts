import { Flags } from '@oclif/core';
import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { errorCode } from '../../core/base/errors.js';
import { removeEmptyDirectory } from '../../core/io/shell/remove.js';

export default class Rmdir extends DfsCommand {
  static override summary = 'Remove empty directories';
  static override examples = ['sengi dfs rmdir /logs/2023'];
  static override args = { path: somePaths('Directories or globs') };
  static override flags = {
    'ignore-fail-on-non-empty': Flags.boolean({ summary: 'Pass over a directory that is not empty' }),
  };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Rmdir);
    await this.together(await this.entries(operands), (entry) =>
      removeEmptyDirectory(entry).catch((error: unknown) => {
        if (errorCode(error) !== 'NOT_EMPTY' || !flags['ignore-fail-on-non-empty']) throw error;
      }),
    );
  }
}
