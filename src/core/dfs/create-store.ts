// Creates a store, once, however many processes try at the same time. The home's cluster file appears last, so a
// creation that is cut short leaves no store, and the next one clears away what it did leave.
import { dirname, join } from 'node:path';
import { SengiError } from '../base/errors.js';
import { formatSize, GIB, KIB, MIB } from '../base/units.js';
import type { Disk } from '../disk/disk.js';
import { FileLock } from '../disk/file-lock.js';
import type { Chunkserver } from './api.js';
import { checkEmpty, claimDirectory, eraseChunkserver, formatChunkserver, type NewChunkserver } from './chunkserver.js';
import { Cluster, CREATING, DEFAULT_SERVERS } from './cluster.js';
import {
  type ClusterConfig,
  FORMAT_VERSION,
  HOME_FILE,
  readClusterFile,
  readIdentity,
  UNFINISHED,
  writeClusterFile,
} from './cluster-file.js';
import { checkWritable, ensureHome, PRIVATE_MODE } from './home.js';
import { randomId } from './ids.js';
import { LEASES } from './leases.js';
import { Master } from './master.js';
import { checkReplication } from './placement.js';

export interface InitOptions {
  /** Default: four directories in the home. */
  chunkservers?: readonly NewChunkserver[] | undefined;
  /** Default: 3, or the number of chunkservers if that is less. */
  replication?: number | undefined;
  /** Default: 64 MiB. */
  chunkBytes?: number | undefined;
}

export const DEFAULT_SETTINGS = { replication: 3, chunkBytes: 64 * MIB } as const;

const MIN_CHUNK_BYTES = KIB;
const MAX_CHUNK_BYTES = GIB;
const LOCK = 'creation-lock';
/** What a home may hold and still count as empty. */
const HARMLESS = ['jobs', 'lost+found', LEASES, LOCK, `${LOCK}-turnstile`, CREATING + UNFINISHED];

/** False if there is a store already. */
export async function createStore(
  disk: Disk,
  givenHome: string,
  options: InitOptions,
  warn: (message: string) => void,
): Promise<boolean> {
  const serverCount = options.chunkservers?.length || Math.max(4, options.replication ?? 0);
  const {
    replication = Math.min(DEFAULT_SETTINGS.replication, serverCount),
    chunkBytes = DEFAULT_SETTINGS.chunkBytes,
  } = options;
  checkSettings(replication, chunkBytes, serverCount);
  ensureHome(disk, givenHome);
  const home = disk.realPath(givenHome);
  checkWritable(disk, home);
  const given = (options.chunkservers ?? []).map(({ path }) => path);
  if (!disk.stat(join(home, LOCK))) checkVacant(disk, home, given, true);

  const lock = new FileLock(disk, join(home, LOCK));
  try {
    await lock.acquire((holder) => warn(`waiting for ${holder}, which is creating the store`));
    if (disk.stat(join(home, HOME_FILE))) return false;
    await clearUnfinished(disk, home);
    checkVacant(disk, home, given, false);
    disk.setMode(home, PRIVATE_MODE);

    const settings = { format: FORMAT_VERSION, store: randomId(), incarnation: 1, generation: 1, home };
    const inHome = (i: number): NewChunkserver => ({ path: join(home, DEFAULT_SERVERS, `cs${i + 1}`) });
    const config: ClusterConfig = { ...settings, replication, chunkBytes, servers: [], serversMade: serverCount };
    if (given.length === 0) {
      await writeClusterFile(disk, join(home, CREATING), config);
      disk.makeDirectory(join(home, DEFAULT_SERVERS));
    }
    config.servers = claimAll(
      disk,
      home,
      given.length > 0 ? options.chunkservers! : Array.from({ length: serverCount }, (_, i) => inHome(i)),
    );
    disk.makeDirectory(join(home, LEASES), { parents: true });
    await disk.syncDirectory(dirname(home));
    await writeClusterFile(disk, join(home, CREATING), config);
    // All must end before the lock is let go, even if one fails.
    const formatted = await Promise.allSettled(config.servers.map((server) => formatChunkserver(disk, server, config)));
    for (const outcome of formatted) if (outcome.status === 'rejected') throw outcome.reason;
    await Master.create(new Cluster(disk, home, config, warn));
    disk.rename(join(home, CREATING), join(home, HOME_FILE));
    await disk.syncDirectory(home);
    return true;
  } finally {
    lock.close();
  }
}

function checkSettings(replication: number, chunkBytes: number, serverCount: number): void {
  checkReplication(replication);
  if (replication > serverCount) {
    throw new SengiError('USAGE', `${replication} replicas need as many chunkservers, and there are ${serverCount}`, {
      remedy: 'Name more chunkservers, or ask for fewer replicas.',
    });
  }
  if (!Number.isInteger(chunkBytes) || chunkBytes < MIN_CHUNK_BYTES || chunkBytes > MAX_CHUNK_BYTES) {
    const range = `from ${formatSize(MIN_CHUNK_BYTES)} to ${formatSize(MAX_CHUNK_BYTES)}`;
    throw new SengiError('USAGE', `a chunk size must be ${range}, not ${formatSize(chunkBytes)}`);
  }
}

/** `mayRace`: another process may be creating the store while the home is listed. */
function checkVacant(disk: Disk, home: string, chunkservers: readonly string[], mayRace: boolean): void {
  const isChunkserver = (name: string): boolean =>
    chunkservers.some((path) => disk.stat(path) && `${disk.realPath(path)}/`.startsWith(`${join(home, name)}/`));
  const stray = disk.list(home).find(({ name }) => !HARMLESS.includes(name) && !isChunkserver(name));
  if (!stray || (mayRace && [LOCK, HOME_FILE].some((name) => disk.stat(join(home, name))))) return;
  throw new SengiError('NOT_EMPTY', `${home} is not a store, and is not empty: it holds ${stray.name}`, {
    remedy: 'Name a new or empty directory with --home or SENGI_HOME.',
  });
}

function claimAll(disk: Disk, home: string, wanted: readonly NewChunkserver[]): Chunkserver[] {
  const servers: Chunkserver[] = [];
  for (const [i, each] of wanted.entries()) {
    const server = claimDirectory(disk, home, `cs${i + 1}`, each, servers);
    checkEmpty(disk, server);
    servers.push(server);
  }
  return servers;
}

async function clearUnfinished(disk: Disk, home: string): Promise<void> {
  const config = readClusterFile(disk, join(home, CREATING));
  if (!config) return;
  for (const server of config.servers) {
    if (readIdentity(disk, server.path)?.store === config.store) await eraseChunkserver(disk, server);
  }
  disk.remove(join(home, DEFAULT_SERVERS));
  await disk.syncDirectory(home);
  disk.remove(join(home, CREATING));
}
