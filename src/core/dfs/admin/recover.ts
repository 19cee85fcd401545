// Brings back a store that cannot be opened or written: one whose home is lost, whose chunkservers have moved, or
// whose logs have lost their majority. Only the last can lose data, and it must be asked for.
import { join, resolve } from 'node:path';
import { SengiError } from '../../base/errors.js';
import type { Disk } from '../../disk/disk.js';
import { MASTER_LOG, restoreFolders } from '../chunkserver.js';
import { Client } from '../client.js';
import { Cluster, DEFAULT_SERVERS } from '../cluster.js';
import { type ClusterConfig, HOME_FILE, isNewer, readClusterFile, readIdentity } from '../cluster-file.js';
import { ensureHome } from '../home.js';
import type { Store } from '../store.js';
import { chooseMirrors, examineLog, examineLogs, type LogHealth, withLog } from './logs.js';

export interface RecoverOptions {
  /** Directories of the store's chunkservers. One is enough to find the others, unless they have moved. */
  chunkservers?: readonly string[] | undefined;
  acceptDataLoss?: boolean | undefined;
}

export interface Recovered {
  /** The ids of the chunkservers that were given up. */
  abandoned: string[];
  /** The logs that go on from a minority, or from before a damaged record. */
  salvaged: string[];
}

export async function recover(store: Store, options: RecoverOptions = {}): Promise<Recovered> {
  const { disk, warn } = store;
  const { config, paths } = findStore(disk, store.home, options.chunkservers ?? []);
  ensureHome(disk, store.home);
  const client = new Client(new Cluster(disk, disk.realPath(store.home), config, warn, paths), store.userDirectory);
  const { cluster, master } = client;
  try {
    return await client.maintain(async () => {
      for (const [id, path] of paths) {
        if (!cluster.live().some((server) => server.id === id)) warn(`${path} is no longer part of the store`);
      }
      for (const server of cluster.live()) await restoreFolders(disk, server);
      const isMasterStuck = isStuck(await examineLog(client, MASTER_LOG, true));
      if (!isMasterStuck) await master.exclusively(() => cluster.publish());
      const stuck = (await examineLogs(client, true)).find(isStuck);
      if (!stuck) return { abandoned: [], salvaged: [] };
      if (options.acceptDataLoss) return salvage(client, isMasterStuck);
      const dead = cluster.servers.filter(({ state }) => state === 'dead').map(({ path }) => path);
      const mount =
        dead.length > 0 ? `Mount ${dead.join(', ')}, or name where they are now with --chunkserver. To` : 'To';
      throw new SengiError('NO_MAJORITY', stuck.problem!, {
        remedy: `${mount} go on from what is left, which may lack the latest changes, add --accept-data-loss.`,
      });
    });
  } finally {
    await client.close();
  }
}

const isStuck = ({ state }: LogHealth): boolean => state === 'read-only' || state === 'unreadable';

/** The dead are struck off first, under a new incarnation, so that their mirrors can never outvote the survivors. */
async function salvage(client: Client, isMasterStuck: boolean): Promise<Recovered> {
  const { cluster, master } = client;
  const restart = (id: string): Promise<void> =>
    withLog(client, id, (log) => log.recover((mirrors) => chooseMirrors(client, id, mirrors)));
  if (isMasterStuck) master.log.checkSalvageable();
  const abandoned = cluster.servers.filter(({ state }) => state === 'dead').map(({ id }) => id);
  const strikeOff = (): Promise<void> =>
    cluster.publish({ servers: cluster.live(), incarnation: cluster.config.incarnation + 1 });
  await (isMasterStuck ? strikeOff() : master.exclusively(strikeOff));

  const salvaged: string[] = [];
  if (isMasterStuck) {
    await restart(MASTER_LOG);
    await master.exclusively(() => {});
    salvaged.push(MASTER_LOG);
  }
  for (const { log } of (await examineLogs(client, true)).filter(isStuck)) {
    try {
      await restart(log);
      salvaged.push(log);
    } catch (error) {
      if (!(error instanceof SengiError)) throw error;
      cluster.warn(error.message);
    }
  }
  return { abandoned, salvaged };
}

/** The newest cluster file in the home, in its own chunkservers and in those given, and where each of them is. */
function findStore(
  disk: Disk,
  home: string,
  given: readonly string[],
): { config: ClusterConfig; paths: Map<string, string> } {
  const inside = join(home, DEFAULT_SERVERS);
  const own = disk.stat(inside) ? disk.list(inside).map(({ name }) => join(inside, name)) : [];
  let config = readClusterFile(disk, join(home, HOME_FILE));
  let witness = home;
  const paths = new Map<string, string>();
  for (const directory of [...own, ...given.map((path) => resolve(path))]) {
    const identity = readIdentity(disk, directory);
    if (!identity && own.includes(directory)) continue;
    if (!identity) {
      throw new SengiError('NO_SUCH_CHUNKSERVER', `${directory} is not a chunkserver, or its identity is damaged`, {
        remedy: 'Name a directory that holds a chunkserver.json, and check that its disk is mounted.',
      });
    }
    if (config && identity.store !== config.store) {
      throw new SengiError('OTHER_STORE', `${directory} and ${witness} belong to different stores`, {
        remedy: 'Name the chunkservers of one store, and a home for it that is new or its own (--home).',
      });
    }
    if (!config) witness = directory;
    if (!config || isNewer(identity, config)) config = { ...identity, self: undefined };
    paths.set(identity.self!, disk.realPath(directory));
  }
  if (config) return { config, paths };
  throw new SengiError('NO_STORE', `nothing in ${home} says where the store's chunkservers are`, {
    remedy: 'Name any one of them with --chunkserver.',
  });
}
