import { SengiError } from '../../base/errors.js';
import { concerning, PathError } from '../path-error.js';
import { entryAt, type Place, parentOf } from '../place.js';
import { requireDirectory } from './destination.js';

export interface TouchOptions {
  /** Undefined leaves the time of an existing file as it is. */
  modifiedMs: number | undefined;
  create: boolean;
  /** Refuse anything but an empty file. */
  mustBeEmpty?: boolean;
}

/** Sets a file's time, making an empty file if there is none. It never changes contents. */
export async function touch(place: Place, { modifiedMs, create, mustBeEmpty }: TouchOptions): Promise<void> {
  const { fs, path, shown } = place;
  const status = (await entryAt(place))?.status;
  if (status?.kind === 'directory') throw new PathError('IS_A_DIRECTORY', shown);
  if (status && status.size > 0 && mustBeEmpty) {
    throw new PathError('NOT_EMPTY', shown, { reason: 'Not a zero-length file' });
  }
  if (status) return concerning(place, fs.setAttributes(path, { modifiedMs }));
  if (!create) return;
  await requireDirectory(parentOf(place));
  await concerning(place, fs.writeFiles([{ path, source: [], modifiedMs }]));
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
