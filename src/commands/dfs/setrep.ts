import { Flags } from '@oclif/core';
import { DfsCommand, onePath, parseWholeNumber, somePaths } from '../../cli/dfs/dfs-command.js';
import { printable, printLines } from '../../cli/output.js';
import { withProgress } from '../../cli/progress.js';
import type { Entry } from '../../core/io/place.js';
import { requireStore } from '../../core/io/store-file-system.js';
import { walk } from '../../core/io/walk.js';

export default class Setrep extends DfsCommand {
  static override summary = 'Set how many replicas files have, and wait until they exist';
  static override examples = ['sengi dfs setrep 2 /logs'];
  static override args = { replicas: onePath('How many'), path: somePaths('Files, trees or globs') };
  static override flags = {
    recursive: Flags.boolean({ char: 'R', hidden: true }),
    wait: Flags.boolean({ char: 'w', hidden: true }),
  };

  protected async execute(): Promise<void> {
    const { operands } = await this.read(Setrep);
    const replication = parseWholeNumber(operands.shift()!, 'replication', 1);
    await this.each(await this.entries(operands), async (root) => {
      const { store } = requireStore(root, 'replicas');
      await withProgress(
        () => `Replicating ${printable(root.shown)}`,
        () => store.setReplication(root.path, replication),
      );
      await printLines(confirmations(root, replication));
    });
  }
}

async function* confirmations(root: Entry, replication: number): AsyncGenerator<string> {
  for await (const { shown, status } of walk(root)) {
    if (status.kind === 'file') yield `Replication ${replication} set: ${printable(shown)}`;
  }
}
