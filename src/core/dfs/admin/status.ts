// What a store is made of and how it fares, judged without reading any chunk.
import { plural } from '../../base/units.js';
import type { StoreSpace } from '../api.js';
import type { Client } from '../client.js';
import type { LocatedServer } from '../cluster.js';
import { replicaSizes, spaceOf, totalOf } from '../space.js';
import { examineChunks } from './health.js';
import { examineLogs } from './logs.js';

export interface ClusterStatus extends StoreSpace {
  home: string;
  format: number;
  replication: number;
  chunkBytes: number;
  /** `degraded`: all can be read and written, with less to spare than there should be. */
  health: 'healthy' | 'degraded' | 'read-only' | 'damaged';
  problems: string[];
  /** With those of snapshots and tables. */
  files: number;
  chunks: number;
  chunkservers: ServerStatus[];
  /** The ids of the live chunkservers, for each disk that holds more than one. */
  sharedDisks: string[][];
}

interface ServerStatus extends StoreSpace {
  id: string;
  path: string;
  rack: string;
  state: LocatedServer['state'] | 'draining';
  /** Whether it is a mirror of the master. */
  mirror: boolean;
  replicas: number;
}

export async function clusterStatus(client: Client): Promise<ClusterStatus> {
  const { cluster, disk } = client;
  const { format, replication, chunkBytes } = cluster.config;
  const logs = await examineLogs(client, false);
  const counts = logs[0]!.state === 'unreadable' ? { files: 0, chunks: 0, missing: 0, weak: 0 } : await count(client);
  const chunkservers = cluster.servers.map((server) => serverStatus(client, server, logs[0]!.mirrors));
  const dead = chunkservers.filter(({ state }) => state === 'dead');
  const problems = [
    ...dead.map(({ id, path }) => `${id} is dead: ${path} is missing, unmounted or has lost its identity`),
    ...(cluster.size < replication ? [`only ${plural(cluster.size, 'chunkserver')} for ${replication} replicas`] : []),
    ...logs.flatMap(({ problem }) => problem ?? []),
    ...(counts.missing > 0 ? [`${plural(counts.missing, 'chunk')} without a replica in reach`] : []),
    ...(counts.weak > 0 ? [`${plural(counts.weak, 'chunk')} with too few replicas, or in too few racks`] : []),
  ];

  let health: ClusterStatus['health'] = problems.length > 0 ? 'degraded' : 'healthy';
  if (logs.some(({ state }) => state === 'read-only')) health = 'read-only';
  if (counts.missing > 0 || logs.some(({ state }) => state === 'unreadable')) health = 'damaged';
  return {
    ...{ home: cluster.home, format, replication, chunkBytes, health, problems },
    ...{ files: counts.files, chunks: counts.chunks, ...spaceOf(disk, cluster.home, client), chunkservers },
    sharedDisks: cluster
      .byDisk()
      .filter((servers) => servers.length > 1)
      .map((servers) => servers.map(({ id }) => id)),
  };
}

function count(client: Client): Promise<Record<'files' | 'chunks' | 'missing' | 'weak', number>> {
  return examineChunks(client, { thorough: false }, (ailing, survey) => {
    const missing = [...ailing.values()].filter(({ sound }) => sound.length === 0).length;
    return { files: survey.fileCount, chunks: survey.chunks.size, missing, weak: ailing.size - missing };
  });
}

function serverStatus(client: Client, server: LocatedServer, mirrors: readonly string[]): ServerStatus {
  const { id, path, rack, state } = server;
  const isLive = state === 'live';
  const sizes = isLive ? replicaSizes(client, server) : new Map<string, number>();
  const { totalBytes, freeBytes } = isLive ? client.disk.space(path) : { totalBytes: 0, freeBytes: 0 };
  return {
    ...{ id, path, rack, state: isLive && server.draining ? 'draining' : state, mirror: mirrors.includes(id) },
    ...{ replicas: sizes.size, usedBytes: totalOf(sizes), freeBytes, totalBytes },
  };
}
