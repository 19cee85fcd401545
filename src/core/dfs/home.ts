// The home is where a store is found. It holds a copy of the cluster file, the leases and job history, and by default
// the chunkservers too. Nothing else in it is needed to read the data.
import { homedir, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { errorCode, SengiError } from '../base/errors.js';
import type { Disk } from '../disk/disk.js';

export const PRIVATE_MODE = 0o700;
const NFS_MAGIC = 0x6969;

export function resolveHome(home?: string): string {
  return resolve(home || process.env.SENGI_HOME || join(homedir(), '.sengi'));
}

export function userName(): string {
  try {
    return process.env.USER || userInfo().username;
  } catch {
    return `uid${process.getuid?.()}`; // Containers often run under an id that has no name.
  }
}

/** Makes the directory, but never its parent, which may be a disk that is not mounted. */
export function ensureHome(disk: Disk, home: string): void {
  try {
    disk.makeDirectory(home, { mode: PRIVATE_MODE });
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return;
    if (errorCode(error) !== 'ENOENT') throw error;
    throw new SengiError('NO_STORE', `cannot create ${home}, because ${dirname(home)} does not exist`, {
      remedy: 'Mount or create it, or name another store with --home or SENGI_HOME.',
    });
  }
}

export function isOwnedByUser(disk: Disk, directory: string): boolean {
  return disk.stat(directory)?.ownerId === process.getuid?.();
}

/** Refuses a directory in which the store's locks and permissions would not hold. */
export function checkWritable(disk: Disk, directory: string): void {
  if (!isOwnedByUser(disk, directory)) {
    throw new SengiError('NOT_OWNER', `${directory} belongs to another user, and only its owner may write to a store`, {
      remedy: 'Run the command as that user, or name a store of your own with --home or SENGI_HOME.',
    });
  }
  if (disk.space(directory).type === NFS_MAGIC) {
    throw new SengiError('UNSAFE_FILE_SYSTEM', `${directory} is on NFS, where locks and syncs cannot be trusted`, {
      remedy: 'Keep the store on local disks: set SENGI_HOME to a directory on one.',
    });
  }
}
