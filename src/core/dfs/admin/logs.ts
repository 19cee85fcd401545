// Checks, mends and moves the mirrored logs: the master's with its checkpoints, and those of tablets.
import { join } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { NO_FOLLOWER } from '../../lsm/log-reader.js';
import { MirroredLog } from '../../lsm/mirrored-log.js';
import type { Chunkserver } from '../api.js';
import { LOGS, MASTER_LOG } from '../chunkserver.js';
import type { Client } from '../client.js';
import { isOwnedByUser } from '../home.js';
import { mirrorCountOf } from '../ids.js';
import { MIRROR_COUNT } from '../master.js';
import { countRacks, rankServers, spreadOverRacks } from '../placement.js';
import { KEPT_LOGS } from '../records.js';
import { keptLogs } from '../survey.js';

export interface LogHealth {
  /** `master`, or the id of a tablet's log. */
  log: string;
  /** Chunkserver ids. */
  mirrors: string[];
  sound: string[];
  wanted: number;
  state: 'whole' | 'degraded' | 'read-only' | 'unreadable';
  /** Unless it is whole. */
  problem?: string;
}

/** The master's first. If that one cannot be read, the others are unknown. */
export async function examineLogs(client: Client, thorough: boolean): Promise<LogHealth[]> {
  const healths = [await examineLog(client, MASTER_LOG, thorough)];
  if (healths[0]!.state === 'unreadable') return healths;
  for (const id of tabletLogs(client)) {
    const health = await examineLog(client, id, thorough);
    if (health.state === 'whole' || tabletLogs(client).includes(id)) healths.push(health);
  }
  return healths;
}

export async function examineLog(client: Client, id: string, thorough: boolean): Promise<LogHealth> {
  const { cluster, disk, master } = client;
  const owner = id === MASTER_LOG ? '' : ` of ${master.records().get(KEPT_LOGS, id)}`;
  const name = cluster.logOptions(id).name + owner;
  const wanted = wantedMirrors(client, id);
  const look = (log: MirroredLog): LogHealth => {
    const hasCheckpoints = (server: Chunkserver): boolean =>
      id !== MASTER_LOG || master.faultyCheckpoints(server, thorough).length === 0;
    const soundIds = log.soundMirrors(thorough);
    const servers = cluster.live().filter((server) => soundIds.includes(server.id) && hasCheckpoints(server));
    const health = { log: id, mirrors: [...log.mirrors], sound: servers.map((server) => server.id), wanted };
    const count = `${name} has ${servers.length} of ${Math.max(wanted, log.mirrors.length)} sound mirrors`;
    if (!log.hasMajority) return { ...health, state: 'read-only', problem: `${count}, so it is read-only` };
    if (servers.length < Math.max(wanted, log.mirrors.length)) return { ...health, state: 'degraded', problem: count };
    if (countRacks(servers) >= Math.min(wanted, countRacks(cluster.writable()))) return { ...health, state: 'whole' };
    return { ...health, state: 'degraded', problem: `${name} has mirrors that share a rack` };
  };
  try {
    return await withLog(client, id, (log) => {
      const health = look(log);
      const mayBeBusy = health.state === 'degraded' && isOwnedByUser(disk, cluster.home);
      return mayBeBusy ? log.whileLocked(() => look(log)) : health;
    });
  } catch (error) {
    if (!(error instanceof SengiError)) throw error;
    return { log: id, mirrors: [], sound: [], wanted, state: 'unreadable', problem: error.message + owner };
  }
}

/** Rewrites bad mirrors, and replaces those that are dead, leaving or crowded. The caller holds the maintenance lock. */
export async function restoreLog(client: Client, id: string): Promise<void> {
  const { cluster, disk, master } = client;
  await withLog(client, id, async (log) => {
    log.soundMirrors(true);
    const target = chooseMirrors(client, id, log.mirrors);
    const supply = () =>
      master.supply(
        cluster.live().filter((server) => target.includes(server.id)),
        true,
      );
    if (id === MASTER_LOG) await master.exclusively(supply);
    await log.moveTo(target);
    if (id === MASTER_LOG) await master.exclusively(supply);
    if (log.soundMirrors(false).length < target.length) return;
    for (const server of cluster.live().filter((each) => !target.includes(each.id))) {
      disk.remove(join(server.path, LOGS, id));
      const { checkpointStore } = master;
      if (id === MASTER_LOG) for (const name of checkpointStore.list(server)) checkpointStore.remove(server, name);
    }
  });
}

/** Keeps the present mirrors where it can. A dead one stays only if there is nothing to take its place. */
export function chooseMirrors(client: Client, id: string, present: readonly string[]): string[] {
  const { cluster, disk } = client;
  const staying = cluster.writable();
  const kept = staying.filter((server) => present.includes(server.id));
  const dead = cluster.servers.filter(
    ({ id, state, draining }) => state === 'dead' && !draining && present.includes(id),
  );
  return [...spreadOverRacks([...kept, ...rankServers(disk, id, staying, kept)]), ...dead]
    .slice(0, wantedMirrors(client, id))
    .map((server) => server.id);
}

export async function withLog<T>(client: Client, id: string, use: (log: MirroredLog) => T | Promise<T>): Promise<T> {
  if (id === MASTER_LOG) return use(client.master.log);
  const log = new MirroredLog(client.cluster.logOptions(id), NO_FOLLOWER);
  try {
    return await use(log);
  } finally {
    log.close();
  }
}

export function tabletLogs({ master }: Client): string[] {
  master.catchUp();
  return keptLogs(master.records());
}

function wantedMirrors({ cluster }: Client, id: string): number {
  return Math.min(id === MASTER_LOG ? MIRROR_COUNT : mirrorCountOf(id), cluster.size);
}
