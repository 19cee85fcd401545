// Finds the files that a job reads, and describes each as plain data that any worker can open.
import { posix } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { SengiError } from '../base/errors.js';
import type { FileLayout } from '../dfs/api.js';
import { nodeDisk } from '../disk/node-disk.js';
import { readInOrder } from '../disk/user-files.js';
import { type Codec, codecOfName } from '../formats/compression.js';
import type { FileLocation, Location } from './location.js';
import { type Entry, entriesIn, entryAt, type Place, parentOf } from './place.js';
import { isPartName } from './sinks/replace-output.js';
import { SUCCESS_FILE, WRITING_FILE } from './sinks/sink.js';
import type { Storage } from './storage.js';
import type { TableSource } from './table-input.js';
import { walk } from './walk.js';

export interface InputFile {
  /** As the user would write it, for messages. */
  shown: string;
  /** `file:/…`, `hdfs:///…` or `s3://…`, or `-` for standard input. */
  uri: string;
  size: number;
  modifiedMs: number;
  /** A compressed file cannot be split. */
  codec: Codec | undefined;
  source:
    | { kind: 'local'; path: string }
    | { kind: 'store'; layout: FileLayout }
    | { kind: 'remote'; origin: string; path: string; version: string | undefined }
    | TableSource;
}

export interface InputOptions {
  /** Whether to read the directories inside a directory, or refuse them. Default: read them. */
  recursive?: boolean;
}

/**
 * In the order given, each directory in name order. Names that start with `_` or `.` are left out unless asked for by
 * their full name. Store files stay readable until `storage` closes; pipes are copied to scratch, so that a task can
 * run again.
 */
export async function findInputs(
  storage: Storage,
  locations: readonly Location[],
  { recursive = true }: InputOptions = {},
): Promise<InputFile[]> {
  const files: InputFile[] = [];
  for (const location of locations) {
    storage.checkReach(location, 'input');
    if (location.kind === 'table')
      files.push(...(await (await import('./table-input.js')).findTablets(storage, location.name)));
    else if (location.kind === 'stdio') files.push(await spool(storage, () => process.stdin, 'standard input', '-'));
    else for await (const entry of entriesAt(storage, location, recursive)) files.push(await describe(storage, entry));
  }
  return files;
}

const isHidden = (entry: Entry): boolean => /^[_.]/.test(entry.status.name);

async function inputsIn(directory: Entry): Promise<Entry[]> {
  const entries = await entriesIn(directory);
  const holds = (name: string): boolean => entries.some(({ status }) => status.name === name);
  if (!holds(WRITING_FILE) || holds(SUCCESS_FILE)) return entries.filter((entry) => !isHidden(entry));
  throw new SengiError('UNFINISHED_INPUT', `${directory.shown} is the output of a job that has not finished`, {
    remedy: 'Wait for that job, or run it again with --overwrite.',
  });
}

async function* entriesAt(storage: Storage, location: FileLocation, recursive: boolean): AsyncGenerator<Entry> {
  const lastName = posix.basename(location.path);
  const checked = new Set<string>();
  for (const root of await storage.fileSystems.find(location)) {
    // A glob such as `out/part-*` must not get past the check of its directory.
    const parent = parentOf(root);
    if (
      location.kind === 'remote' &&
      isPartName(root.status.name) &&
      /[*?[{]/.test(lastName) &&
      !checked.has(parent.path)
    ) {
      checked.add(parent.path);
      await inputsIn((await entryAt(parent))!);
    }
    if (isHidden(root) && !/^[_.]/.test(lastName)) continue;
    storage.inputPaths.push(root);
    for await (const entry of walk(root, { list: inputsIn, followLinks: true })) {
      if (entry.status.linkTarget || entry.status.kind === 'directory') storage.inputPaths.push(entry);
      if (entry.status.kind !== 'directory') yield entry;
      else if (!recursive && entry !== root) {
        throw new SengiError('IS_A_DIRECTORY', `${entry.shown} is a directory inside the input`, {
          remedy: 'Name it as an input too, or turn on recursive input.',
        });
      }
    }
  }
}

export const uriOf = ({ fs, path }: Place): string => fs.origin + path;

async function describe(storage: Storage, entry: Entry): Promise<InputFile> {
  const { fs, path, shown, status } = entry;
  const uri = uriOf(entry);
  const codec = codecOfName(path);
  if (fs.kind === 'store') {
    const reader = await storage.pin(path);
    const { size, modifiedMs } = reader.status;
    return {
      shown,
      uri,
      size,
      modifiedMs,
      codec,
      source: { kind: 'store', layout: reader.layout() },
    };
  }
  if (status.kind === 'other' && status.name.includes('\ufffd')) {
    throw new SengiError('BAD_NAME', `cannot read ${shown}: its name is not UTF-8`, { remedy: 'Rename it.' });
  }
  if (status.kind === 'other')
    return { ...(await spool(storage, () => readInOrder(path) as Readable, shown, uri)), codec };
  const { size, modifiedMs, version } = status;
  const source: InputFile['source'] =
    fs.kind === 'local' ? { kind: 'local', path } : { kind: 'remote', origin: fs.origin, path, version };
  return { shown, uri, size, modifiedMs, codec, source };
}

async function spool(storage: Storage, open: () => Readable, shown: string, uri: string): Promise<InputFile> {
  storage.checkReach({ kind: 'stdio' }, 'input');
  const { spools, earlierSpools } = storage;
  const copy = earlierSpools ? earlierSpools[spools.length] : await copyToScratch(storage, open(), shown, uri);
  if (copy?.source.kind !== 'local' || nodeDisk.stat(copy.source.path)?.size !== copy.size) {
    throw new SengiError('INPUT_GONE', `the job read ${shown}, and no copy of that is left`, {
      remedy: 'Run its whole pipeline again.',
    });
  }
  spools.push(copy);
  return copy;
}

async function copyToScratch(storage: Storage, bytes: Readable, shown: string, uri: string): Promise<InputFile> {
  const path = storage.scratchPath('spool');
  const file = nodeDisk.open(path, 'create');
  let size = 0;
  try {
    for await (const piece of addAbortSignal(storage.closing.signal, bytes)) {
      file.write(piece, size);
      size += piece.length;
    }
  } finally {
    file.close();
  }
  return { shown, uri, size, modifiedMs: 0, codec: undefined, source: { kind: 'local', path } };
}
