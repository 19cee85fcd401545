import { Flags } from '@oclif/core';
import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { matchesOrPlace } from '../../core/io/shell/destination.js';
import { parseTimestamp, touch } from '../../core/io/shell/touch.js';

export default class Touch extends DfsCommand {
  static override summary = 'Set the modification time of files, making those that are missing';
  static override examples = ['sengi dfs touch -t 20240809:230000 marker'];
  static override args = { path: somePaths('Files or globs') };
  static override flags = {
    time: Flags.string({ char: 't', summary: 'Use this local time instead of now', helpValue: 'yyyyMMdd:HHmmss' }),
    'no-create': Flags.boolean({ char: 'c', summary: 'Make no files' }),
    access: Flags.boolean({ char: 'a', hidden: true }),
    modification: Flags.boolean({ char: 'm', hidden: true }),
  };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Touch);
    const timeMs = flags.time === undefined ? Date.now() : parseTimestamp(flags.time);
    const modifiedMs = flags.access && !flags.modification ? undefined : timeMs;
    const places = await this.expand(operands, (location) => matchesOrPlace(this.files, location));
    await touch(places, { modifiedMs, create: !flags['no-create'], onError: this.report });
  }
}
