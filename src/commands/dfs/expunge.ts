import { Flags } from '@oclif/core';
import { DfsCommand } from '../../cli/dfs/dfs-command.js';
import { parseDuration } from '../../core/base/units.js';
import { Trash } from '../../core/io/shell/trash.js';

export default class Expunge extends DfsCommand {
  static override summary = 'Delete for good what has been in the trash for seven days';
  static override examples = ['sengi dfs expunge -immediate', 'sengi dfs expunge --older-than 2d'];
  static override flags = {
    immediate: Flags.boolean({ summary: 'Empty the trash', exclusive: ['older-than'] }),
    'older-than': Flags.string({ summary: 'Use this age instead, such as 12h or 2d', helpValue: 'AGE' }),
  };

  protected async execute(): Promise<void> {
    const { flags } = await this.read(Expunge);
    const minutes = Number(this.properties.get('fs.trash.interval'));
    const age = flags.immediate ? '0' : (flags['older-than'] ?? (minutes > 0 ? `${minutes}m` : undefined));
    await new Trash(await this.store()).expire(age === undefined ? undefined : parseDuration(age));
  }
}
