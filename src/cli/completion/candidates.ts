// What may come next on a command line: a topic, a command, a flag, one of a flag's values, or a path in the store.
import type { Command } from '@oclif/core';
import type { FileSystems } from '../../core/io/file-systems.js';
import { type Dialect, parseFileLocation } from '../../core/io/location.js';
import { printable } from '../output.js';

/** Flags outside the file shell whose values are paths. */
const PATH_FLAGS = ['--input', '--output', '-input', '-output'];

/** `words` follow `sengi`, and the last is being typed. */
export async function candidatesFor(
  words: string[],
  commands: Command.Loadable[],
  files: FileSystems,
): Promise<string[]> {
  const typed = words.at(-1)!;
  const before = words.slice(0, -1).map((word, i) => (i === 1 && words[0] === 'dfs' ? word.replace(/^-/, '') : word));
  const depth = [2, 1].find(
    (count) => count <= before.length && commands.some(({ id }) => id === before.slice(0, count).join(':')),
  );
  const command = commands.find(({ id }) => id === before.slice(0, depth).join(':'));
  const all =
    depth && command
      ? await argumentsOf(command, before.slice(depth), typed, files)
      : commandNames(before, typed, commands);
  return [...new Set(all)].filter((word) => word.startsWith(typed) && word === printable(word) && !word.includes('\t'));
}

function commandNames(before: string[], typed: string, commands: Command.Loadable[]): string[] {
  const prefix = before.map((word) => `${word}:`).join('');
  const dash = prefix === 'dfs:' && typed.startsWith('-') ? '-' : '';
  return commands
    .filter(({ id, hidden }) => !hidden && id.startsWith(prefix))
    .map(({ id }) => dash + id.slice(prefix.length).split(':')[0]);
}

async function argumentsOf(
  command: Command.Loadable,
  before: string[],
  typed: string,
  files: FileSystems,
): Promise<string[]> {
  const flags = Object.values(command.flags).filter(({ hidden }) => !hidden);
  const isDfs = command.id.startsWith('dfs:');
  const previous = before.at(-1) ?? '';
  const waiting = flags.find(({ name, char }) => previous === `--${name}` || previous === `-${char}`);
  if (PATH_FLAGS.includes(previous)) return paths(typed, previous.startsWith('--') ? 'native' : 'hadoop', files);
  if (waiting?.type === 'option') return [...(waiting.options ?? [])];
  if (typed.startsWith('-')) {
    const hadoopStyle = isDfs && !typed.startsWith('--');
    return flags.map(({ name, char }) => (hadoopStyle ? `-${char ?? name}` : `--${name}`));
  }
  const position = before.filter((word) => !/^-./.test(word)).length;
  if (!isDfs) return [...(Object.values(command.args)[position]?.options ?? [])];
  // Past the first operand, a word may be one more source or the target.
  const { from = 'hadoop', to = 'hadoop' } = (command.dialects ?? {}) as { from?: Dialect; to?: Dialect };
  if (from === 'local' && position === 0) return [];
  const dialects = position === 0 ? [from] : [from, to];
  return (await Promise.all(dialects.map((dialect) => paths(typed, dialect, files)))).flat();
}

/** The entries of the directory that `typed` has reached. Directories end in a slash. */
async function paths(typed: string, dialect: Dialect, files: FileSystems): Promise<string[]> {
  const directory = /^(.*\/|file:)?/s.exec(typed)![0];
  const { fs, path } = await files.place(
    parseFileLocation(`${directory}.`, directory || dialect !== 'native' ? dialect : 'hadoop'),
  );
  if ((await fs.stat(path))?.kind !== 'directory') return [];
  return (await fs.list(path))
    .filter(({ name }) => !name.startsWith('.') || typed[directory.length] === '.')
    .map(({ name, kind }) => directory + name + (kind === 'directory' ? '/' : ''));
}
