import { basename } from 'node:path';
import { Args, Flags } from '@oclif/core';
import { loadCatalog } from '../cli/catalog.js';
import { candidatesFor } from '../cli/completion/candidates.js';
import { bashReplies, SCRIPTS, SHELLS, type Shell, splitLine } from '../cli/completion/scripts.js';
import { printLines, printNotice } from '../cli/output.js';
import { SengiCommand } from '../cli/sengi-command.js';
import { withStore } from '../cli/store.js';
import { FileSystems } from '../core/io/file-systems.js';
import { StoreFileSystem } from '../core/io/store-file-system.js';

export default class Autocomplete extends SengiCommand {
  static override summary = 'Print the script that makes Tab complete commands, flags and paths in the store';
  static override examples = ['eval "$(sengi autocomplete bash)"'];
  static override args = { shell: Args.string({ description: 'Default: from $SHELL', options: [...SHELLS] }) };
  static override flags = {
    line: Flags.string({ hidden: true, summary: 'Complete this command line, which ends at the cursor' }),
    replace: Flags.integer({ hidden: true, summary: 'How many characters at its end bash will replace' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Autocomplete);
    const shell = (args.shell ?? (basename(process.env.SHELL ?? '') === 'zsh' ? 'zsh' : 'bash')) as Shell;
    if (flags.line !== undefined) {
      const candidates = await complete(splitLine(flags.line).words.slice(1), flags.home);
      return printLines(shell === 'bash' ? bashReplies(candidates, flags.line, flags.replace ?? 0) : candidates);
    }
    if (process.stdout.isTTY)
      printNotice(`Add this line to ~/.${shell}rc:\n\n  eval "$(sengi autocomplete ${shell})"\n`);
    else await printLines([SCRIPTS[shell]]);
  }
}

async function complete(words: string[], home: string | undefined): Promise<string[]> {
  const { commands } = (await loadCatalog()).config;
  const homeAt = words.slice(0, -2).indexOf('--home');
  return withStore(homeAt < 0 ? home : words[homeAt + 1], (store) =>
    candidatesFor(words, commands, new FileSystems(async () => new StoreFileSystem(store))),
  );
}
