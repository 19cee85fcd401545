// A chunkserver is a directory. Only `cluster init` and `cluster add` ever make one, and nothing makes a directory's
// missing parents, so the mount point of an absent disk is never written to.
import { dirname, join, resolve } from 'node:path';
import { errorCode, SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';
import type { Disk } from '../disk/disk.js';
import type { LogSite } from '../lsm/log-mirror.js';
import type { Chunkserver } from './api.js';
import { type ClusterConfig, IDENTITY_FILE, readIdentity, UNFINISHED, writeIdentity } from './cluster-file.js';
import { checkWritable, PRIVATE_MODE } from './home.js';

export const CHUNKS = 'chunks';
export const CHECKPOINTS = 'checkpoints';
export const LOGS = 'logs';
export const MASTER_LOG = 'master';

/** Space that is given up when the disk fills, so that the log can still record a removal. */
const RESERVE = 'reserve';
const RESERVE_BYTES = 256 * KIB;

export interface NewChunkserver {
  path: string;
  /** Its failure domain. Default: the device that the directory is on. */
  rack?: string | undefined;
}

/** Makes the directory if need be, and checks that it can become a chunkserver beside `others`. */
export function claimDirectory(
  disk: Disk,
  home: string,
  id: string,
  wanted: NewChunkserver,
  others: readonly Chunkserver[],
): Chunkserver {
  const given = resolve(wanted.path);
  if (!disk.stat(dirname(given))) {
    throw new SengiError('NO_SUCH_FILE', `cannot make a chunkserver at ${given}: ${dirname(given)} does not exist`, {
      remedy: 'Mount or create it first.',
    });
  }
  if (!disk.stat(given)) disk.makeDirectory(given, { mode: PRIVATE_MODE });
  const path = disk.realPath(given);
  const { kind, device } = disk.stat(path)!;
  if (kind !== 'directory') throw new SengiError('NOT_A_DIRECTORY', `${given} is not a directory`);
  if (`${home}/`.startsWith(`${path}/`)) {
    throw new SengiError('USAGE', `the chunkserver ${path} would hold the store's home`, {
      remedy: 'Give it a directory of its own.',
    });
  }
  const clash = others.find((other) => `${path}/`.startsWith(`${other.path}/`) || other.path.startsWith(`${path}/`));
  if (clash) {
    throw new SengiError(
      'FILE_EXISTS',
      `${given} ${clash.path === path ? 'is already' : 'overlaps'} chunkserver ${clash.id}`,
      {
        remedy: 'Give each chunkserver a directory of its own. To replace a dead one, `sengi cluster remove` it first.',
      },
    );
  }
  checkWritable(disk, path);
  return { id, path, rack: wanted.rack ?? `disk-${device}` };
}

export function checkEmpty(disk: Disk, { path }: Chunkserver): void {
  const names = disk.list(path).map(({ name }) => name);
  if (names.every((name) => name === 'lost+found' || name === IDENTITY_FILE + UNFINISHED)) return;
  throw readIdentity(disk, path)
    ? new SengiError('NOT_EMPTY', `${path} is a chunkserver of another store`, {
        remedy: `If that store's home is lost, \`sengi cluster recover --chunkserver ${path}\` brings it back.`,
      })
    : new SengiError('NOT_EMPTY', `${path} is not empty`, { remedy: 'Give a chunkserver a new or empty directory.' });
}

export async function formatChunkserver(disk: Disk, server: Chunkserver, config: ClusterConfig): Promise<void> {
  disk.setMode(server.path, PRIVATE_MODE);
  await writeIdentity(disk, server, config);
  await Promise.all([restoreFolders(disk, server), disk.syncDirectory(dirname(server.path))]);
  keepReserve(disk, server);
}

export async function restoreFolders(disk: Disk, { path }: Chunkserver): Promise<void> {
  const missing = [CHUNKS, CHECKPOINTS, LOGS].filter((folder) => !disk.stat(join(path, folder)));
  for (const folder of missing) disk.makeDirectory(join(path, folder), { parents: false });
  if (missing.length > 0) await disk.syncDirectory(path);
}

/** Removes what sengi put there, the identity last, and leaves the directory. */
export async function eraseChunkserver(disk: Disk, { path }: Chunkserver): Promise<void> {
  for (const names of [[CHUNKS, CHECKPOINTS, LOGS, RESERVE], [IDENTITY_FILE]]) {
    for (const name of names) disk.remove(join(path, name));
    await disk.syncDirectory(path);
  }
}

/** Renews the reserve if it was spent. False if the disk is too full for that, and so for new chunks. */
export function keepReserve(disk: Disk, server: Chunkserver): boolean {
  const path = join(server.path, RESERVE);
  try {
    if (disk.stat(path)?.size !== RESERVE_BYTES) disk.writeFile(path, Buffer.alloc(RESERVE_BYTES));
    return true;
  } catch (error) {
    return errorCode(error) !== 'ENOSPC';
  }
}

export function logSite(disk: Disk, { id, path }: Chunkserver, log: string): LogSite {
  return { id, directory: join(path, LOGS, log), makeRoom: () => disk.remove(join(path, RESERVE)) };
}
