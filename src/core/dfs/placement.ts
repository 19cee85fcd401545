// Chooses chunkservers: first one from each rack, and otherwise at random, favouring those with more free space.
// Where a replica went is never recorded. As in GFS, the chunkservers themselves are asked.
import { crc32 } from 'node:zlib';
import { SengiError } from '../base/errors.js';
import type { Disk } from '../disk/disk.js';
import type { Chunkserver } from './api.js';

const MAX_REPLICATION = 512;

/** All of `candidates`, in the order in which they should get copies of `id` that add to those on `holders`. */
export function rankServers<S extends Chunkserver>(
  disk: Disk,
  id: string,
  candidates: readonly S[],
  holders: readonly Chunkserver[] = [],
): S[] {
  const others = candidates.filter((server) => !holders.some((holder) => holder.id === server.id));
  const lots = new Map(others.map((server) => [server, drawLot(id, server) / (freeBytes(disk, server) + 1)]));
  return spreadOverRacks(
    others.toSorted((a, b) => lots.get(a)! - lots.get(b)!),
    holders,
  );
}

/** Keeps the order, except that each pick comes from the rack that has had the fewest so far. */
export function spreadOverRacks<S extends Chunkserver>(servers: readonly S[], taken: readonly Chunkserver[] = []): S[] {
  const counts = new Map<string, number>();
  const turnOf = ({ rack }: Chunkserver): number => counts.set(rack, (counts.get(rack) ?? 0) + 1).get(rack)!;
  for (const server of taken) turnOf(server);
  const turns = new Map(servers.map((server) => [server, turnOf(server)]));
  return servers.toSorted((a, b) => turns.get(a)! - turns.get(b)!);
}

export function countRacks(servers: readonly Chunkserver[]): number {
  return new Set(servers.map(({ rack }) => rack)).size;
}

export function checkReplication(replication: number): number {
  if (Number.isInteger(replication) && replication >= 1 && replication <= MAX_REPLICATION) return replication;
  throw new SengiError('USAGE', `replication must be a whole number from 1 to ${MAX_REPLICATION}, not ${replication}`);
}

/** Exponentially distributed, so that after division by a weight, a server comes first in proportion to that weight. */
function drawLot(id: string, server: Chunkserver): number {
  const hash = Math.imul(crc32(id) ^ Math.imul(crc32(server.id), 0x9e3779b1), 0x85ebca6b);
  return -Math.log(((Math.imul(hash ^ (hash >>> 15), 0xc2b2ae35) >>> 0) + 0.5) / 2 ** 32);
}

function freeBytes(disk: Disk, server: Chunkserver): number {
  try {
    return disk.space(server.path).freeBytes;
  } catch {
    return 0;
  }
}
