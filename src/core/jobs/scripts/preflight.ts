// What can be learned of a script before any task runs it.
import { basename, delimiter, resolve } from 'node:path';
import { isSystemError, SengiError } from '../../base/errors.js';
import { KIB } from '../../base/units.js';
import type { DiskStat } from '../../disk/disk.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import type { Script } from './run-script.js';

const EXECUTABLE = 0o111;
const SHEBANG_BYTES = 256;
const SEARCHED_BYTES = 256 * KIB;
const BYTE_ORDER_MARK = '\ufeff';

type Surroundings = Pick<Script, 'role' | 'directory' | 'env'>;

/** Names what would stop the file at `path` from starting. `shown` is what the user calls it. */
export function checkProgram(path: string, shown: string, script: Surroundings): void {
  const refuse = (fault: string, remedy: string): never => {
    throw new SengiError('BAD_SCRIPT', `the ${script.role} ${shown} ${fault}`, { remedy });
  };
  const stat = statOf(path);
  if (stat?.kind !== 'file') refuse(stat ? 'is not a file' : 'does not exist', `It was looked for at ${path}.`);
  const line = headOf(path, SHEBANG_BYTES).split('\n', 1)[0]!;
  if (line.startsWith(`${BYTE_ORDER_MARK}#!`)) {
    refuse('has a byte order mark before its #! line', 'Save it as UTF-8 without that mark.');
  }
  if (line.startsWith('#!') && line.includes('\r')) {
    refuse(
      'has Windows line endings, so its #! line names no interpreter',
      `Convert it: perl -pi -e 's/\\r\\n?/\\n/g' ${shown}`,
    );
  }
  if (!(stat!.mode & EXECUTABLE)) refuse('is not executable', `Run: chmod +x ${shown}`);
  if (!line.startsWith('#!')) {
    const interpreter = { py: 'python3', js: 'node', rb: 'ruby', pl: 'perl' }[/\.(\w+)$/.exec(path)?.[1] ?? ''];
    if (interpreter)
      refuse('has no #! line', `Begin it with "#!/usr/bin/env ${interpreter}", or run it with ${interpreter}.`);
    return;
  }
  const [program = '', ...rest] = line.slice(2).trim().split(/\s+/);
  const named = basename(program) === 'env' && isFile(program) ? rest.find((word) => !/^-|=/.test(word)) : undefined;
  const wanted = named ?? program;
  if (named && !named.includes('/') ? findOnPath(named, script) : isFile(resolve(script.directory, wanted))) return;
  const name = basename(wanted);
  const other = [name, `${name.replace(/[\d.]+$/, '')}3`].find((each) => findOnPath(each, script));
  const remedy = other ? `Change its first line to "#!/usr/bin/env ${other}".` : 'Install it, or correct the #! line.';
  refuse(`needs the interpreter ${wanted}, which is not installed`, remedy);
}

export function findOnPath(name: string, { directory, env }: Surroundings): string | undefined {
  const paths = (env.PATH ?? process.env.PATH ?? '').split(delimiter).map((each) => resolve(directory, each, name));
  return paths.find((path) => isFile(path) && statOf(path)!.mode & EXECUTABLE);
}

/** Changes when the command, its variables or a file that it names does. */
export function scriptVersion({ command, env, files = [] }: Script): unknown {
  return [command, env, files.map((path) => [path, statOf(path)?.size, statOf(path)?.modifiedMs])];
}

/** Whether it mentions the variables that describe its input file, which it can be given only one file at a time. */
export function asksForInputFile({ command, files = [] }: Script): boolean {
  const texts = [command, ...files.map((path) => headOf(path, SEARCHED_BYTES, 'latin1'))];
  return texts.some((text) => /map[_.]input[_.](file|start|length)/.test(text));
}

export const isFile = (path: string): boolean => statOf(path)?.kind === 'file';

/** Any word of a command may be tried as a path, however long or odd. */
function statOf(path: string): DiskStat | undefined {
  return unlessRefused(() => disk.stat(path));
}

/** Empty for a program that may be run but not read. */
function headOf(path: string, length: number, encoding: BufferEncoding = 'utf8'): string {
  const file = unlessRefused(() => disk.open(path, 'read'));
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString(encoding, 0, file?.read(bytes, 0) ?? 0);
  } finally {
    file?.close();
  }
}

function unlessRefused<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
