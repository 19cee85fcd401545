// What can be learned of a script before any task runs it.
import { basename, delimiter, resolve } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { headOf, isFile, statOf } from './peek.js';
import type { Script } from './run-script.js';

const EXECUTABLE = 0o111;
const SHEBANG_BYTES = 256;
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
