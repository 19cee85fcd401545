// A path bound to its file system. It keeps the spelling that the user gave, because listings and errors repeat it.
import { posix } from 'node:path';
import { SengiError } from '../base/errors.js';
import type { FileStatus, FileSystem } from './file-system.js';
import type { FileLocation } from './location.js';

export interface Place {
  fs: FileSystem;
  /** Absolute and normalised. */
  path: string;
  shown: string;
}

/** A place where something was found. */
export interface Entry extends Place {
  status: FileStatus;
}

/** Takes the path literally, glob characters and all. */
export function placeOf(fs: FileSystem, { path, prefix }: Pick<FileLocation, 'path' | 'prefix'>): Place {
  return { fs, path: posix.resolve(fs.workingDirectory, path), shown: prefix + path.replace(/(?<=[^/])\/+$/, '') };
}

/** Refuses a name that would lead anywhere but into `parent`, whichever file system it came from. */
export function childOf(parent: Place, name: string): Place {
  if (name === '' || name === '.' || name === '..' || name.includes('/') || name.includes('\0')) {
    throw new SengiError('BAD_NAME', `"${name}" cannot be the name of a file in ${parent.shown}`);
  }
  const shown = parent.shown === '.' ? name : joinName(parent.shown, name);
  return { fs: parent.fs, path: joinName(parent.path, name), shown };
}

const joinName = (directory: string, name: string): string =>
  directory.endsWith('/') ? directory + name : `${directory}/${name}`;

export function parentOf({ fs, path, shown }: Place): Place {
  return { fs, path: posix.dirname(path), shown: posix.dirname(shown) };
}

export async function entryAt(place: Place): Promise<Entry | undefined> {
  const status = await place.fs.stat(place.path);
  return status && { ...place, status };
}

/** In name order. */
export async function entriesIn(directory: Place): Promise<Entry[]> {
  return (await directory.fs.list(directory.path)).map((status) => {
    const { fs, path, shown } = childOf(directory, status.name);
    return { fs, path, shown, status };
  });
}

/** Whether `path` is `directory` or lies under it. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(joinName(directory, ''));
}
