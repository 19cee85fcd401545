// The local files that a script may depend on: those that its command names, those that their text names in turn, and
// so on. It goes by words, whatever the language, and errs on the side of too many. A name that is computed is missed.
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { KIB } from '../../base/units.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { headOf, isFile, namesIn, statOf } from './peek.js';
import type { Script } from './run-script.js';

const SEARCHED_BYTES = 256 * KIB;
const MODULE = /^([\w-]+)\.(?:py|rb|[cm]?[jt]s|p[lm]|sh|bash|awk|r|php|lua|jq|(?:[\w-]+\.)?so)$/i;

/** What stands for a package when its directory is imported. */
const PACKAGE_MODULES = ['__init__', '__main__', 'index'];

/** Comment lines, and what a shell writes to. */
const NOT_READ = /^[ \t]*#.*|(?<![-=])>[ \t]*[\w./-]+/gm;

/** Changes when the command, its variables or one of `files` does. */
export function scriptVersion(script: Script, files = filesUsedBy(script)): unknown {
  return [script.command, script.env, files.map((path) => [path, statOf(path)?.size, statOf(path)?.modifiedMs])];
}

/** Whether it mentions the variables that describe its input file, which it can be given only one file at a time. */
export function asksForInputFile(script: Script): boolean {
  const texts = [script.command, ...filesUsedBy(script).map((path) => headOf(path, SEARCHED_BYTES, 'latin1'))];
  return texts.some((text) => /map[_.]input[_.](file|start|length)/.test(text));
}

export function filesUsedBy({ command, argv, directory, env, files = [] }: Script): string[] {
  const libraries = (env.PYTHONPATH ?? process.env.PYTHONPATH ?? '').split(delimiter);
  const roots = new Set([directory, ...libraries.map((path) => resolve(directory, path))]);
  const found = new Set([...files, ...argv.slice(0, 1).filter(isAbsolute), ...filesNamedIn(command, roots)]);
  for (const path of found) {
    if (!isSource(path)) continue;
    roots.add(dirname(disk.realPath(path)));
    for (const named of filesNamedIn(headOf(path, SEARCHED_BYTES), roots)) found.add(named);
  }
  return [...found];
}

function isSource(path: string): boolean {
  return MODULE.test(basename(path)) ? !path.endsWith('.so') : headOf(path, 2) === '#!';
}

/** By their paths, or as modules and packages. */
function filesNamedIn(source: string, roots: ReadonlySet<string>): string[] {
  const text = source.replace(NOT_READ, '');
  const words = new Set(text.match(/\w+/g)?.concat(text.match(/[\w-]+/g)!));
  const paths = [...new Set(text.match(/[\p{L}\w./-]+/gu))].filter((path) => !/^\/(dev|proc)\//.test(path));
  const from = (some: string[]): string[] => [...roots].flatMap((root) => some.map((path) => resolve(root, path)));
  const directories = paths.filter((path) => /\w\/\w|^\.\./.test(path)).flatMap((path) => [path, dirname(path)]);
  const searched = new Set([...roots, ...from(directories.filter((path) => path !== '/'))]);
  return [...from(paths).filter(isFile), ...[...searched].flatMap((path) => modulesIn(path, words))];
}

function modulesIn(directory: string, words: ReadonlySet<string>): string[] {
  return namesIn(directory).flatMap((name) => {
    const path = join(directory, name);
    if (words.has(MODULE.exec(name)?.[1] ?? '')) return isFile(path) ? path : [];
    if (!words.has(name)) return [];
    // A word leads down only once, so a link to a parent cannot make this endless.
    return modulesIn(path, new Set([...words, ...PACKAGE_MODULES].filter((word) => word !== name)));
  });
}
