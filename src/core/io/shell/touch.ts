import { errorCode, SengiError } from '../../base/errors.js';
import type { FileSystem, NewEntry } from '../file-system.js';
import { asPathError, concerning, PathError } from '../path-error.js';
import { type Place, parentOf } from '../place.js';
import { requireDirectory } from './destination.js';

export interface TouchOptions {
  /** Undefined leaves the time of an existing file as it is. */
  modifiedMs: number | undefined;
  create: boolean;
  /** Refuse anything but an empty file. */
  mustBeEmpty?: boolean;
  onError: (error: unknown) => void;
}

/** Sets the files' times, making empty files of those that are missing. It never changes contents. */
export async function touch(places: Place[], options: TouchOptions): Promise<void> {
  const { modifiedMs, create, mustBeEmpty, onError } = options;
  const missing = new Map<FileSystem, (NewEntry & Place)[]>(places.map(({ fs }) => [fs, []]));
  const touchOne = async (place: Place): Promise<void> => {
    const { fs, path, shown } = place;
    const status = await fs.stat(path);
    if (status?.kind === 'directory') throw new PathError('IS_A_DIRECTORY', shown);
    if (status?.size && mustBeEmpty) throw new PathError('NOT_EMPTY', shown, { reason: 'Not a zero-length file' });
    if (status) return concerning(place, fs.setAttributes(path, { modifiedMs }));
    if (!create) return;
    await requireDirectory(parentOf(place));
    missing.get(fs)!.push({ ...place, source: [], modifiedMs });
  };
  await Promise.all(places.map((place) => touchOne(place).catch(onError)));
  for (const [fs, files] of missing) {
    if (files.length === 0) continue;
    // A file that has appeared meanwhile needs no making.
    await fs.writeFiles(files, {
      onError: ({ shown }, error) => errorCode(error) === 'FILE_EXISTS' || onError(asPathError(error, shown)),
    });
  }
}

/** Reads Hadoop's `yyyyMMdd:HHmmss`, in local time. */
export function parseTimestamp(text: string): number {
  const iso = text.replace(/^(\d{4})(\d\d)(\d\d):(\d\d)(\d\d)(\d\d)$/, '$1-$2-$3T$4:$5:$6');
  const date = new Date(iso);
  // Date rolls 30 February over into March.
  if (iso !== text && date.getDate() === Number(text.slice(6, 8))) return date.getTime();
  throw new SengiError('USAGE', `"${text}" is not a time`, {
    remedy: 'Write it as yyyyMMdd:HHmmss, like 20240809:230000.',
  });
}
