// Brings a chunk's replicas to the right number in the right places. The caller holds the maintenance lock.
import { errorMessage, isSystemError } from '../base/errors.js';
import type { Chunk, Chunkserver } from './api.js';
import type { Client } from './client.js';
import { rankServers, spreadOverRacks } from './placement.js';

export interface Restored {
  /** The sound replicas on chunkservers that are staying. */
  count: number;
  copied: number;
  removed: number;
}

export function wantedReplicas({ cluster }: Client, replication: number): number {
  return Math.min(replication, cluster.size);
}

/**
 * `sound` are the replicas that have just been read in full. Only if it is given are others replaced or removed, so a
 * good replica is never dropped in favour of one that has rotted.
 */
export async function restoreReplicas(
  client: Client,
  { chunk, replication }: { chunk: Chunk; replication: number },
  sound?: readonly Chunkserver[],
): Promise<Restored> {
  const { chunks, cluster, disk } = client;
  const wanted = wantedReplicas(client, replication);
  const staying = cluster.writable();
  const holders = chunks.holders(chunk.id);
  const good = among(staying, sound ?? holders);
  const bad = among(staying, holders).filter((server) => !good.includes(server));
  const others = rankServers(disk, chunk.id, staying, holders);
  const order = sound ? spreadOverRacks([...good, ...bad, ...others]) : [...good, ...others];

  const kept: Chunkserver[] = [];
  let copied = 0;
  for (const server of order) {
    if (kept.length === wanted) break;
    try {
      if (!good.includes(server)) await chunks.copyTo(chunk, server).then(() => copied++);
      kept.push(server);
    } catch (error) {
      if (!isSystemError(error)) throw error;
      cluster.warn(`cannot copy chunk ${chunk.id} to ${server.path}: ${errorMessage(error)}`);
    }
  }
  const surplus =
    sound && kept.length === wanted ? among(staying, holders).filter((server) => !kept.includes(server)) : [];
  if (surplus.length > 0) await chunks.secure(kept);
  for (const server of surplus) chunks.remove(server, chunk.id);
  return { count: kept.length, copied, removed: surplus.length };
}

export function soundReplicas({ chunks }: Client, chunk: Chunk): Chunkserver[] {
  return chunks.holders(chunk.id).filter((server) => chunks.isSound(chunk, server));
}

/** Those of `servers` that are also in `others`, which may be of an earlier look at the cluster. */
export function among<S extends Chunkserver>(servers: readonly S[], others: readonly Chunkserver[]): S[] {
  return servers.filter(({ id }) => others.some((other) => other.id === id));
}
