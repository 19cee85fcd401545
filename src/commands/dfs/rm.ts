import { createInterface } from 'node:readline/promises';
import { Flags } from '@oclif/core';
import { DfsCommand, somePaths } from '../../cli/dfs/dfs-command.js';
import { printable, printLines, printNotice } from '../../cli/output.js';
import { plural } from '../../core/base/units.js';
import { isGlob } from '../../core/io/glob-pattern.js';
import type { Entry } from '../../core/io/place.js';
import { remove } from '../../core/io/shell/remove.js';
import { Trash } from '../../core/io/shell/trash.js';
import { usageOf } from '../../core/io/shell/usage.js';

/** Hadoop's default for `hadoop.shell.delete.limit.num.files`. */
const SAFE_FILE_COUNT = 100;

export default class Rm extends DfsCommand {
  static override summary = 'Move files and directories to the trash, which keeps them for seven days';
  static override examples = ['sengi dfs rm -r /hits', "sengi dfs rm -f -skipTrash '/tmp/*.part'"];
  static override args = { path: somePaths('Paths or globs') };
  static override flags = {
    recursive: Flags.boolean({ char: 'r', charAliases: ['R'], default: false, summary: 'Remove directories too' }),
    force: Flags.boolean({ char: 'f', summary: 'Say nothing of a path that is missing' }),
    skipTrash: Flags.boolean({ aliases: ['skip-trash'], summary: 'Delete for good, now' }),
    safely: Flags.boolean({ summary: `Ask before deleting more than ${SAFE_FILE_COUNT} files for good` }),
  };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Rm);
    const skipsTrash = flags.skipTrash || this.properties.get('fs.trash.interval') === '0';
    const trash = skipsTrash ? undefined : new Trash(await this.store());
    let entries = await this.expand(operands, async (location) => {
      const matches = await (flags.force ? this.files.glob(location) : this.files.find(location));
      // `rm -r '*'` is not meant to empty the trash that it is filling.
      return isGlob(location.path) ? matches.filter(({ path }) => path !== trash?.directory) : matches;
    });
    if (flags.safely && skipsTrash) entries = await confirmed(entries);
    if (entries.length > 0) await trash?.expire();
    const deleted: string[] = [];
    const trashed: string[] = [];
    await this.together(entries, async (entry) => {
      const trashPath = await remove(entry, flags.recursive, trash);
      (trashPath ? trashed : deleted).push(printable(entry.shown));
    });
    const moved = trashed.length === 1 ? trashed[0] : plural(trashed.length, 'path');
    if (trashed.length > 0) printNotice(`Moved ${moved} to the trash. \`sengi dfs restore PATH\` undoes that.`);
    await printLines(deleted.map((shown) => `Deleted ${shown}`));
  }
}

async function confirmed(entries: Entry[]): Promise<Entry[]> {
  const chosen: Entry[] = [];
  const input = createInterface({ input: process.stdin });
  const answers = input[Symbol.asyncIterator]();
  for (const entry of entries) {
    const { files } = await usageOf(entry);
    if (files > SAFE_FILE_COUNT) {
      process.stderr.write(`Delete ${plural(files, 'file')} in ${printable(entry.shown)} for good? (Y or N) `);
      if (!/^y(es)?$/i.test((await answers.next()).value?.trim() ?? '')) {
        printNotice(`Kept ${printable(entry.shown)}.`);
        continue;
      }
    }
    chosen.push(entry);
  }
  input.close();
  return chosen;
}
