// The files and archives that a job ships. They are copied once, into a directory that every task's links into.
import { execFileSync } from 'node:child_process';
import { basename, join, resolve } from 'node:path';
import { errorCode, errorMessage, SengiError } from '../../base/errors.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { type Dialect, parseFileLocation } from '../../io/location.js';
import type { Entry } from '../../io/place.js';
import type { Storage } from '../../io/storage.js';
import { walk } from '../../io/walk.js';
import { badUsage, type Options, splitList } from './command-line.js';
import type { Configuration } from './configuration.js';

export interface Shipped {
  directory: string;
  /** By the name that tasks see. `version` changes when the file does. */
  files: Map<string, { source: Entry; version: string }>;
}

const TAR = /\.(tar|tar\.gz|tgz)$/i;
const ZIP = /\.(zip|jar)$/i;
const EXECUTABLE_MODE = 0o755;

/** `dialect` is that of the job's other paths. */
export async function shipFiles(
  storage: Storage,
  options: Options,
  conf: Configuration,
  dialect: Dialect,
): Promise<Shipped> {
  const directory = storage.scratchPath('shipped');
  disk.makeDirectory(directory);
  const shipped: Shipped = { directory: disk.realPath(directory), files: new Map() };
  const all = (name: string): string[] => options.get(name) ?? [];
  const lists: [lists: (string | undefined)[], dialect: Dialect, isArchive: boolean][] = [
    [[all('files')[0], ...all('file')], 'local', false],
    [[all('archives')[0]], 'local', true],
    [[conf.get('mapreduce.job.cache.files'), ...all('cacheFile')], dialect, false],
    [[conf.get('mapreduce.job.cache.archives'), ...all('cacheArchive')], dialect, true],
  ];
  for (const [texts, home, isArchive] of lists) {
    for (const text of texts.flatMap((list) => splitList(list ?? ''))) {
      const [path, link] = text.split('#');
      for (const source of await storage.fileSystems.find(parseFileLocation(path!, home)).catch(asBadUsage)) {
        await ship(storage, shipped, source, link || basename(source.path), isArchive);
      }
    }
  }
  return shipped;
}

/** The name under which the local file at `path` was shipped. */
export function shippedName({ files }: Shipped, path: string): string | undefined {
  return [...files].find(([, { source }]) => source.fs.kind === 'local' && source.path === resolve(path))?.[0];
}

function asBadUsage(error: unknown): never {
  throw errorCode(error) === 'NO_SUCH_FILE' ? badUsage(`cannot ship ${errorMessage(error)}`) : error;
}

async function ship(
  storage: Storage,
  shipped: Shipped,
  source: Entry,
  name: string,
  isArchive: boolean,
): Promise<void> {
  if (/\/|^\.\.?$/.test(name)) throw badUsage(`"${name}" cannot be the name of a shipped file`);
  const earlier = shipped.files.get(name)?.source;
  if (earlier?.path === source.path) return;
  if (earlier) {
    throw badUsage(`${earlier.shown} and ${source.shown} would both be shipped as ${name}`, 'Rename one: PATH#NAME.');
  }
  const target = join(shipped.directory, name);
  const isPacked = isArchive && (TAR.test(source.path) || ZIP.test(source.path));
  if (isArchive) disk.makeDirectory(target);
  const copy = isPacked ? storage.scratchPath('archive') : join(target, isArchive ? basename(source.path) : '');
  shipped.files.set(name, { source, version: await copyTree(source, copy) });
  if (!isPacked) return;
  unpack(source, copy, target);
  disk.remove(copy);
}

/** Every file is made executable, as on Hadoop. Returns a text that changes when any of them does. */
async function copyTree(root: Entry, target: string): Promise<string> {
  let version = '';
  for await (const { fs, path, status } of walk(root, { followLinks: true })) {
    const to = target + path.slice(root.path.length);
    if (status.kind === 'directory') disk.makeDirectory(to);
    if (status.kind !== 'file') continue;
    version += `${path} ${status.size} ${status.modifiedMs}\n`;
    const reader = await fs.open(path);
    const file = disk.open(to, 'create');
    try {
      for await (const piece of reader.pieces()) file.write(piece, file.size());
    } finally {
      file.close();
      reader.close();
    }
    disk.setMode(to, EXECUTABLE_MODE);
  }
  return version;
}

function unpack({ path, shown }: Entry, archive: string, target: string): void {
  const [program, ...args] = TAR.test(path) ? ['tar', '-xf', archive] : ['unzip', '-qo', archive];
  try {
    execFileSync(program!, args, { cwd: target, stdio: ['ignore', 'ignore', 'pipe'] });
    execFileSync('chmod', ['-R', 'u+rwx', target]);
  } catch (error) {
    const cause =
      errorCode(error) === 'ENOENT' ? `${program} is not installed` : errorMessage(error).replace(/^.*\n/, '');
    throw new SengiError('BAD_ARCHIVE', `cannot unpack ${shown}: ${cause.trim()}`);
  }
}
