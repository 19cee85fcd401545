import { SengiError } from '../base/errors.js';
import { SYSTEM_ROOT } from './api.js';

/** The name under which a directory's snapshots are read. */
export const SNAPSHOTS = '.snapshot';

const MAX_NAME_BYTES = 255;
const MAX_DEPTH = 1000;

/** A root (`''` or SYSTEM_ROOT) and the names below it, with `.` and `..` resolved. */
export type Names = readonly string[];

/** The directory of the last path that was split. Whoever goes through a tree asks for one after another of its entries. */
let last: { prefix: string; names: Names } = { prefix: '/', names: [''] };

export function splitPath(path: string, userDirectory: string): Names {
  if (path === '') throw new SengiError('INVALID_PATH', 'a path cannot be empty');
  const end = path.lastIndexOf('/') + 1;
  const [prefix, name] = [path.slice(0, end), path.slice(end)];
  if (path[0] !== '/' || /^\.{0,2}$/.test(name)) return resolve(path, userDirectory);
  if (prefix !== last.prefix) last = { prefix, names: resolve(prefix, userDirectory) };
  return last.names.concat(name);
}

function resolve(path: string, userDirectory: string): Names {
  const isRooted = path.startsWith('/') || path === SYSTEM_ROOT || path.startsWith(`${SYSTEM_ROOT}/`);
  const [root, ...parts] = (isRooted ? path : `${userDirectory}/${path}`).split('/');
  const names = [root!];
  for (const part of parts) {
    if (part === '..') names.length = Math.max(1, names.length - 1);
    else if (part !== '' && part !== '.') names.push(part);
  }
  return names;
}

export function joinNames(names: Names): string {
  return names.join('/') || '/';
}

export function childPath(directory: string, name: string): string {
  return directory === '/' ? `/${name}` : `${directory}/${name}`;
}

/** A path as messages show it. */
export function showPath(path: string | Names): string {
  return (typeof path === 'string' ? path : joinNames(path)).replace(SYSTEM_ROOT, '(system)');
}

export function isWithin(inner: Names, outer: Names): boolean {
  return outer.every((name, i) => name === inner[i]);
}

/** Refuses a path that is about to be created, unless its last name is one that any file system could hold too. */
export function checkNewName(names: Names, name = names.at(-1)!): void {
  const refuse = (reason: string): never => {
    throw new SengiError('INVALID_PATH', `cannot create ${showPath(names).slice(0, 300)}: ${reason}`);
  };
  if (names.length > MAX_DEPTH) refuse(`it is more than ${MAX_DEPTH} directories deep`);
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) refuse(`a name may be at most ${MAX_NAME_BYTES} bytes long`);
  if (/^\.{0,2}$|[\0/]|\p{Surrogate}/u.test(name)) refuse(`${JSON.stringify(name)} is not a valid name`);
  if (name === SNAPSHOTS) refuse(`the name ${SNAPSHOTS} is reserved`);
}

/** In HDFS's form, `s20240809-230000.123`, and in UTC. */
export function snapshotNameForNow(prefix: string): string {
  return prefix + new Date().toISOString().replace(/[-:Z]/g, '').replace('T', '-');
}

const REFUSALS = {
  NO_SUCH_FILE: 'no such file or directory',
  FILE_EXISTS: 'already exists',
  NOT_A_DIRECTORY: 'is not a directory',
  IS_A_DIRECTORY: 'is a directory',
  NOT_EMPTY: 'the directory is not empty',
  READ_ONLY: `${SNAPSHOTS} is reserved for snapshots, which cannot be changed`,
  HAS_SNAPSHOTS: 'the directory has snapshots, which must be deleted first',
};

const REMEDIES: Partial<Record<keyof typeof REFUSALS, string>> = {
  READ_ONLY: 'Copy out of it with `sengi dfs cp`, or delete all of it with `sengi dfs deleteSnapshot`.',
  HAS_SNAPSHOTS: 'See `sengi dfs listSnapshots` and `deleteSnapshot`.',
};

export function refusal(code: keyof typeof REFUSALS, path: string | Names): SengiError {
  return new SengiError(code, `${showPath(path)}: ${REFUSALS[code]}`, { remedy: REMEDIES[code] });
}
