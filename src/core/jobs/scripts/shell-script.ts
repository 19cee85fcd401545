// A command line for the shell. Its last pipeline fails if any of its commands does, as under `pipefail`, with the two
// exceptions that shell users expect: a command cut short by a later one (`sort | head`), and a grep that found nothing.
import { dirname, isAbsolute, resolve } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { isWithin } from '../../io/place.js';
import { filesUsedBy } from './dependencies.js';
import { isFile } from './peek.js';
import { checkProgram, findOnPath } from './preflight.js';
import type { Script } from './run-script.js';

const GREP = /^\s*(?:\w+=\S*\s+)*(?:\S*\/)?(?:(?:z|bz|xz|zstd)?[ef]?grep|rg)(?:\s|$)/;
const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs;
const TOKEN = /(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s|;&<>()])+|[|;&<>()\n]+/gs;

/** Refuses a command whose program is sure not to start. */
export function shellScript(
  role: string,
  command: string,
  directory: string,
  env: Record<string, string> = {},
): Script {
  if (command.trim() === '') throw new SengiError('USAGE', `the ${role} is empty`);
  const tokens = command.match(TOKEN) ?? [];
  const script = { role, command, argv: ['bash', '-c', `${exitTrap(command)}; ${command}`], directory, env };
  const programs = programsOf(tokens).flatMap((name) => locate(name, script) ?? []);
  const words = tokens.filter((_, i) => !tokens[i - 1]?.includes('>')).map(unquote);
  const filesOf = (some: string[]): string[] => some.map((word) => resolve(directory, word)).filter(isFile);
  const files = [...new Set([...programs, ...filesOf(words)])];
  // An absolute path stays as it is written, so it names a file of the machine that runs the command.
  const relative = filesOf(words.filter((word) => !isAbsolute(word)));
  const roots = [directory, ...relative.map((path) => dirname(path))];
  const used = filesUsedBy({ ...script, files: relative });
  return { ...script, files, filesToShip: used.filter((path) => roots.some((root) => isWithin(path, root))) };
}

const unquote = (word: string): string => word.replace(QUOTED, (text) => text.slice(1, text[0] === '\\' ? 2 : -1));

/** The programs of the first pipeline, as far as they are plain to see. What comes later may depend on what it did. */
function programsOf(tokens: readonly string[]): string[] {
  const end = tokens.findIndex((token) => /^([;&()\n]|\|\|)/.test(token));
  if (tokens[end]?.startsWith('||')) return [];
  const words = tokens.slice(0, end < 0 ? undefined : end);
  return words.filter((word, i) => (i === 0 || words[i - 1] === '|') && !/[$`*?[{~=<>#]/.test(word)).map(unquote);
}

/** Undefined for a name that may be the shell's own. */
function locate(name: string, script: Script): string | undefined {
  const local = resolve(script.directory, name);
  const path = name.includes('/') ? local : findOnPath(name, script);
  if (path) checkProgram(path, name, script);
  else if (name.includes('.') && isFile(local)) {
    throw new SengiError('BAD_SCRIPT', `the ${script.role} ${name} is not on the PATH`, {
      remedy: `Write ./${name} for the file in this directory.`,
    });
  }
  return path;
}

/** On one line, so that the shell's messages give the user's line numbers. */
function exitTrap(command: string): string {
  const greps = lastPipeline(command).map((part) => (GREP.test(part) ? 'g' : '-'));
  const judge = [
    `s=$? p=("\${PIPESTATUS[@]}") g=${greps.join('')}`,
    'set +eu',
    `n=\${#p[@]} r=0`,
    `[ $s = \${p[n-1]} ] || exit $s`, // The command called `exit` itself.
    `[ $n = \${#g} ] || g=`,
    `for ((i = 0; i < n; i++)); do case \${p[i]}\${g:i:1} in 0* | 1g) ;; 141*) ((i < n - 1)) || r=141 ;; *) r=\${p[i]} ;; esac; done`,
    'exit $r',
  ];
  return `trap '${judge.join('; ')}' EXIT`;
}

/** Roughly. The trap checks the count against the shell's own, and excuses no grep if they differ. */
function lastPipeline(command: string): string[] {
  const bare = command.replace(QUOTED, 'x').replace(/\|\s+/g, '|');
  const lists = bare.split(/;|\n|&&|\|\|/).filter((list) => list.trim());
  return (lists.at(-1) ?? '').split('|');
}
