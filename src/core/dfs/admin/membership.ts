// Adds chunkservers, and removes them once nothing depends on them.
import { join, resolve } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { plural } from '../../base/units.js';
import type { Chunkserver } from '../api.js';
import {
  CHECKPOINTS,
  checkEmpty,
  claimDirectory,
  eraseChunkserver,
  formatChunkserver,
  LOGS,
  MASTER_LOG,
  type NewChunkserver,
} from '../chunkserver.js';
import type { Client } from '../client.js';
import type { LocatedServer } from '../cluster.js';
import { readIdentity, type ServerEntry } from '../cluster-file.js';
import { writersLeases } from '../leases.js';
import { mendChunks } from './fsck.js';
import { type ChunkHealth, examineChunks } from './health.js';
import { examineLog, restoreLog, tabletLogs } from './logs.js';

const POLL_MS = 50;
const POLLS_BEFORE_WARNING = 60;

/** A directory that once belonged to this store comes back with its chunks, and one that is draining stops. */
export function addChunkservers(client: Client, wanted: readonly NewChunkserver[]): Promise<Chunkserver[]> {
  const { cluster, disk, master } = client;
  return client.maintain(() =>
    master.exclusively(async () => {
      const servers = cluster.entries();
      let { serversMade } = cluster.config;
      const [added, resumed]: [Chunkserver[], ServerEntry[]] = [[], []];
      for (const each of wanted) {
        const draining = servers.find((server) => server.draining && isAt(client, server, each.path));
        if (draining) resumed.push(draining);
        else added.push(claimDirectory(disk, cluster.home, `cs${++serversMade}`, each, [...servers, ...added]));
      }
      for (const server of added) if (!isFormer(client, server)) checkEmpty(disk, server);
      for (const server of added) {
        // Its logs are of a history that the store has left behind, and must never get a vote.
        for (const folder of [LOGS, CHECKPOINTS]) disk.remove(join(server.path, folder));
        await disk.syncDirectory(server.path);
        await formatChunkserver(disk, server, cluster.config);
      }
      for (const server of resumed) delete server.draining;
      await cluster.publish({ servers: [...servers, ...added], serversMade });
      return [...resumed, ...added];
    }),
  );
}

function isFormer({ cluster, disk }: Client, { path }: Chunkserver): boolean {
  const identity = readIdentity(disk, path);
  if (identity?.store !== cluster.config.store) return false;
  const isListed = cluster.servers.some(({ id }) => id === identity.self);
  if (!isListed && identity.home === cluster.home) return true;
  throw new SengiError('NOT_EMPTY', `${path} is ${identity.self} of the store at ${identity.home}, or a copy of it`, {
    remedy: `If the chunkserver has moved there, say so with \`sengi cluster recover --chunkserver ${path}\`.`,
  });
}

/** `names` are ids or paths. `force` accepts fewer chunkservers than replicas, and giving up what cannot be copied. */
export async function removeChunkservers(
  client: Client,
  names: readonly string[],
  { force = false } = {},
): Promise<{ removed: Chunkserver[]; copied: number }> {
  const { cluster, chunks, disk, master } = client;
  const leaving = await client.maintain(() =>
    master.exclusively(async () => {
      const named = [...new Set(names.map((name) => serverNamed(client, name)))];
      checkEnoughStay(client, named, force);
      const mark = (server: ServerEntry): ServerEntry =>
        isAmong(named, server) ? { ...server, draining: true } : server;
      await cluster.publish({ servers: cluster.entries().map(mark) });
      return named;
    }),
  );
  await outwaitWriters(client);

  return client.maintain(async () => {
    const copied = await drain(client, leaving, force);
    await chunks.secure(cluster.writable());
    const erasable = cluster.live().filter((server) => isAmong(leaving, server));
    if (erasable.some(({ draining }) => !draining)) {
      throw new SengiError('CONFLICT', 'the chunkserver was added back while it was being removed');
    }
    await master.exclusively(() =>
      cluster.publish({ servers: cluster.entries().filter((server) => !isAmong(leaving, server)) }),
    );
    for (const server of erasable) await eraseChunkserver(disk, server);
    return { removed: leaving.map(({ id, path, rack }) => ({ id, path, rack })), copied };
  });
}

async function drain(client: Client, leaving: readonly Chunkserver[], force: boolean): Promise<number> {
  const { chunks, cluster } = client;
  const refuse = (what: string): never => {
    const ids = leaving.map(({ id }) => id).join(' ');
    throw new SengiError('NOT_DRAINED', `${ids} cannot be removed yet: ${what}`, {
      remedy:
        'Mend that and try again, or give it up with --force. To stop the draining, `sengi cluster add` the directory.',
    });
  };

  for (const id of [MASTER_LOG, ...tabletLogs(client)]) {
    const { mirrors, state, problem } = await examineLog(client, id, false);
    if (state !== 'unreadable' && !leaving.some((server) => mirrors.includes(server.id))) continue;
    if (state === 'whole' || state === 'degraded') await restoreLog(client, id);
    else if (!force) refuse(problem!);
  }

  const isShort = ({ sound, wanted }: ChunkHealth): boolean =>
    sound.filter((server) => !isAmong(leaving, server)).length < wanted;
  const findShort = async (mend: boolean): Promise<{ short: ChunkHealth[]; copied: number }> => {
    const short: ChunkHealth[] = [];
    const staying = cluster.writable();
    return examineChunks(
      client,
      {
        thorough: true,
        select: (survey) =>
          [...survey.chunks.values()].filter(({ chunk, replication }) => {
            const holders = chunks.holders(chunk.id);
            const isHeld = holders.some((server) => isAmong(leaving, server));
            const isEnough =
              holders.filter((server) => isAmong(staying, server)).length >= Math.min(replication, cluster.size);
            return !isEnough || (mend && isHeld);
          }),
        onChunk: (health) => void (isShort(health) && short.push(health)),
      },
      async (_, survey) => ({ short, copied: mend ? await mendChunks(client, short, survey) : 0 }),
    );
  };
  const { copied } = await findShort(true);
  const { short } = await findShort(false);
  const wouldSuffer = ({ sound, corrupt }: ChunkHealth): boolean =>
    sound.length === 0 || [...sound, ...corrupt].some((server) => isAmong(leaving, server));
  const stuck = short.filter(wouldSuffer).length;
  if (stuck > 0 && !force)
    refuse(`${plural(stuck, 'chunk')} could not be copied, whose files \`sengi cluster fsck\` names`);
  return copied;
}

/** A writer that began before the draining did may still put replicas there. */
async function outwaitWriters({ disk, cluster }: Client): Promise<void> {
  let earlier = [...writersLeases(disk, cluster.home).living];
  for (let polls = 1; earlier.length > 0; polls++) {
    if (polls === POLLS_BEFORE_WARNING)
      cluster.warn(`waiting for ${plural(earlier.length, 'write or job', 'writes or jobs')} to end`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const { living } = writersLeases(disk, cluster.home);
    earlier = earlier.filter((id) => living.has(id));
  }
}

function checkEnoughStay({ cluster }: Client, leaving: readonly LocatedServer[], force: boolean): void {
  const staying = cluster.writable().filter((server) => !isAmong(leaving, server)).length;
  const { replication } = cluster.config;
  if (staying > 0 && (force || staying >= replication || leaving.every(({ state }) => state !== 'live'))) return;
  throw new SengiError(
    'TOO_FEW_REPLICAS',
    `that would leave ${plural(staying, 'live chunkserver')} for ${plural(replication, 'replica')}`,
    { remedy: `\`sengi cluster add\` another first${staying > 0 ? ', or accept fewer replicas with --force' : ''}.` },
  );
}

function serverNamed(client: Client, name: string): LocatedServer {
  const { servers } = client.cluster;
  const server = servers.find(({ id }) => id === name) ?? servers.find((each) => isAt(client, each, name));
  if (server) return server;
  throw new SengiError('NO_SUCH_CHUNKSERVER', `${name} is not a chunkserver of this store`, {
    remedy: `Name one by its directory or id: ${servers.map(({ id }) => id).join(', ')}.`,
  });
}

function isAt({ disk }: Client, server: Chunkserver, path: string): boolean {
  return server.path === (disk.stat(resolve(path)) ? disk.realPath(resolve(path)) : resolve(path));
}

function isAmong(servers: readonly Chunkserver[], server: Chunkserver): boolean {
  return servers.some(({ id }) => id === server.id);
}
