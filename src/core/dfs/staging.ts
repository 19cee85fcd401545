// Chunks and logs on their way into the namespace. Their lease keeps the collector away until they have a name.
import { join } from 'node:path';
import { SengiError } from '../base/errors.js';
import { NO_FOLLOWER } from '../lsm/log-reader.js';
import { MirroredLog } from '../lsm/mirrored-log.js';
import type { Staging, StagingTicket, WriterOptions } from './api.js';
import type { ChunkStore } from './chunk-store.js';
import { keepReserve, LOGS } from './chunkserver.js';
import type { Cluster } from './cluster.js';
import { ChunkingWriter } from './file-writer.js';
import { leaseOf, mirrorCountOf, newLogId } from './ids.js';
import { Lease } from './leases.js';
import { MIRROR_COUNT } from './master.js';
import { rankServers } from './placement.js';

/** The stagings of one process. */
export class Stagings {
  private readonly open = new Map<string, LeasedStaging>();

  constructor(
    private readonly cluster: Cluster,
    private readonly chunks: ChunkStore,
  ) {}

  begin(): LeasedStaging {
    const lease = Lease.take(this.cluster.disk, this.cluster.home);
    const staging = new LeasedStaging(this.cluster, this.chunks, lease, () => this.open.delete(lease.id));
    this.open.set(lease.id, staging);
    return staging;
  }

  /** Called just before a record that names `ids` is written. Call what it returns once the record is durable. */
  offer(ids: ReadonlySet<string>): () => void {
    const owners = [...ids].map((id) => this.open.get(leaseOf(id)));
    if (owners.includes(undefined)) {
      throw new SengiError('CLOSED', 'a staged file cannot be committed after its staging has been released');
    }
    if ([...new Set(owners)].some((owner) => !owner!.lease.isInPlace())) {
      throw new SengiError('DAMAGED_HOME', `${this.cluster.home} was removed or moved while a file was being written`);
    }
    for (const [i, id] of [...ids].entries()) owners[i]!.offered.set(id, false);
    return () => {
      for (const [i, id] of [...ids].entries()) owners[i]!.offered.set(id, true);
    };
  }

  releaseAll(): void {
    for (const staging of this.open.values()) staging.release();
  }
}

export class LeasedStaging implements Staging {
  /** What a transaction has named, and whether that is known to have been committed. */
  readonly offered = new Map<string, boolean>();
  private readonly writers: ChunkingWriter[] = [];
  private readonly logs: string[] = [];
  private isShared = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly chunks: ChunkStore,
    readonly lease: Lease,
    private readonly unregister: () => boolean,
  ) {}

  ticket(): StagingTicket {
    this.isShared = true;
    return this.ownTicket();
  }

  createWriter(options: WriterOptions = {}): ChunkingWriter {
    this.writers.push(new ChunkingWriter(this.chunks, this.ownTicket(), options));
    return this.writers.at(-1)!;
  }

  async createLog(replication = this.cluster.config.replication): Promise<string> {
    const id = newLogId(this.lease.id, replication === 1 ? 1 : MIRROR_COUNT);
    const { cluster } = this;
    const count = Math.min(mirrorCountOf(id), cluster.size);
    const mirrors = rankServers(cluster.disk, id, cluster.writable()).map((server) => server.id);
    // A dead chunkserver is named if there is no other, so that the log fills up when it returns.
    const dead = cluster.servers.filter(({ state, draining }) => state === 'dead' && !draining);
    mirrors.push(...dead.map((server) => server.id));
    this.logs.push(id);
    const log = new MirroredLog(cluster.logOptions(id), NO_FOLLOWER);
    await log.create(mirrors.slice(0, count), new Uint8Array()).finally(() => log.close());
    return id;
  }

  release(): void {
    if (!this.unregister()) return;
    let isClean = false;
    try {
      this.removeUnoffered();
      isClean = ![...this.offered.values()].includes(false);
    } catch {
      // What is left is garbage like that of a crash, and is collected in the same way.
    }
    if (isClean) this.lease.release();
    else this.lease.abandon();
  }

  private removeUnoffered(): void {
    const isStray = (id: string): boolean => leaseOf(id) === this.lease.id && !this.offered.has(id);
    for (const writer of this.writers) writer.abort();
    const written = this.writers.flatMap((writer) => writer.chunks.map(({ id }) => id));
    for (const server of this.cluster.lastLive()) {
      for (const id of (this.isShared ? this.chunks.list(server) : written).filter(isStray))
        this.chunks.remove(server, id);
      for (const id of this.logs.filter(isStray)) this.cluster.disk.remove(join(server.path, LOGS, id));
    }
  }

  private ownTicket(): StagingTicket {
    const { cluster } = this;
    const servers = cluster.writable().filter((server) => keepReserve(cluster.disk, server));
    const { chunkBytes, replication } = cluster.config;
    return { lease: this.lease.id, servers, serverCount: cluster.size, chunkBytes, replication };
  }
}
