import { Flags } from '@oclif/core';
import { DfsCommand, onePath } from '../../cli/dfs/dfs-command.js';
import { SengiError } from '../../core/base/errors.js';
import type { FileStatus } from '../../core/io/file-system.js';

const CHECKS = {
  exists: () => true,
  directory: ({ kind }) => kind === 'directory',
  file: ({ kind }) => kind === 'file',
  'not-empty': ({ size }) => size > 0,
  zero: ({ size }) => size === 0,
  readable: ({ mode }) => (mode & 0o400) !== 0,
  writable: ({ mode }) => (mode & 0o200) !== 0,
} satisfies Record<string, (status: FileStatus) => boolean>;

export default class Test extends DfsCommand {
  static override summary = 'Answer a question about a path with the exit code: 0 for yes, 1 for no';
  static override examples = ['sengi dfs test -e /hits/_SUCCESS'];
  static override args = { path: onePath('A path, or a glob whose matches must all pass') };
  static override flags = {
    exists: Flags.boolean({ char: 'e', summary: 'Does it exist?' }),
    directory: Flags.boolean({ char: 'd', summary: 'Is it a directory?' }),
    file: Flags.boolean({ char: 'f', summary: 'Is it a file?' }),
    'not-empty': Flags.boolean({ char: 's', summary: 'Is its size above zero?' }),
    zero: Flags.boolean({ char: 'z', summary: 'Is its size zero?' }),
    readable: Flags.boolean({ char: 'r', summary: 'Does its mode let the owner read?' }),
    writable: Flags.boolean({ char: 'w', summary: 'Does its mode let the owner write?' }),
  };

  protected async execute(): Promise<void> {
    const { flags, operands } = await this.read(Test);
    const [question, ...others] = (Object.keys(CHECKS) as (keyof typeof CHECKS)[]).filter((name) => flags[name]);
    if (!question || others.length > 0) throw new SengiError('USAGE', 'give exactly one of -e -d -f -s -z -r -w');
    const matches = await this.files.glob(this.locate(operands[0]!));
    if (matches.length === 0 || !matches.every(({ status }) => CHECKS[question](status))) process.exitCode = 1;
  }
}
