// Finds what falls short of its redundancy, beside any number of writers. Whatever looks wrong is looked at again,
// since a chunk may have been collected or moved meanwhile, and a log may have been in the middle of a write.
import { SengiError } from '../../base/errors.js';
import type { Chunkserver } from '../api.js';
import type { Client } from '../client.js';
import { countRacks } from '../placement.js';
import { among, wantedReplicas } from '../replicas.js';
import { type ChunkUse, Survey } from '../survey.js';

export interface ChunkHealth {
  use: ChunkUse;
  wanted: number;
  sound: Chunkserver[];
  /** Replicas that fail their checksums. */
  corrupt: Chunkserver[];
  /** Whether the sound replicas are in fewer racks than they could be. */
  isCrowded: boolean;
}

export interface Examination {
  /** Reads every block of every replica. Without it, a replica that exists counts as sound. */
  thorough: boolean;
  /** Picks the chunks to look at. Default: all. */
  select?: (survey: Survey) => ChunkUse[];
  onChunk?: (health: ChunkHealth) => void | Promise<void>;
}

/** Gives `use` the ailing chunks by id, and a survey that names them all. */
export async function examineChunks<T>(
  client: Client,
  { thorough, select = (survey) => [...survey.chunks.values()], onChunk }: Examination,
  use: (ailing: Map<string, ChunkHealth>, survey: Survey) => T | Promise<T>,
): Promise<T> {
  return Survey.of(client, false, async (first) => {
    const suspects: string[] = [];
    for (const each of select(first)) {
      const health = healthOf(client, each, thorough);
      if (isAiling(health)) suspects.push(each.chunk.id);
      await onChunk?.(health);
    }
    if (suspects.length === 0) return use(new Map(), first);
    const again = suspects.map((id) => healthOf(client, first.chunks.get(id)!, thorough)).filter(isAiling);
    return Survey.of(client, false, (second) => {
      const isCurrent = ({ use }: ChunkHealth): boolean =>
        (second.chunks.get(use.chunk.id)?.replication ?? 0) >= use.replication;
      return use(new Map(again.filter(isCurrent).map((health) => [health.use.chunk.id, health])), second);
    });
  });
}

function healthOf(client: Client, use: ChunkUse, thorough: boolean): ChunkHealth {
  const { chunks, cluster } = client;
  const staying = cluster.writable();
  const holders = chunks.holders(use.chunk.id);
  const sound = thorough ? holders.filter((server) => chunks.isSound(use.chunk, server)) : holders;
  const corrupt = holders.filter((server) => !sound.includes(server));
  const wanted = wantedReplicas(client, use.replication);
  const isCrowded = countRacks(sound) < Math.min(wanted, countRacks(staying));
  return {
    use,
    wanted,
    sound,
    corrupt: corrupt.length > 0 ? among(corrupt, chunks.holders(use.chunk.id)) : [],
    isCrowded,
  };
}

function isAiling({ sound, wanted, corrupt, isCrowded }: ChunkHealth): boolean {
  return sound.length < wanted || corrupt.length > 0 || isCrowded;
}

/** The client of a store that must exist. */
export function existingClient({ client, home }: { client: Client | undefined; home: string }): Client {
  if (client) return client;
  throw new SengiError('NO_STORE', `there is no store in ${home}`, {
    remedy:
      'The first write creates one, as does `sengi cluster init`. If the home was lost, see `sengi cluster recover`.',
  });
}
