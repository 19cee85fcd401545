// The master is an LSM tree on a mirrored log. The log's base lists the checkpoints and its records are the changes
// since, which are kept short: so opening the master costs the same however many files there are.
import { errorCode, errorMessage, isSystemError, SengiError } from '../base/errors.js';
import { pack, unpack } from '../base/message-pack.js';
import { KIB, MIB } from '../base/units.js';
import { BlockCache } from '../lsm/block-cache.js';
import type { LogFollower } from '../lsm/log-reader.js';
import { type LogWriter, MirroredLog } from '../lsm/mirrored-log.js';
import type { SSTableInfo } from '../lsm/storage.js';
import { LsmTree } from '../lsm/tree.js';
import type { Chunk, Chunkserver } from './api.js';
import { CheckpointStorage, checkpointChunk } from './checkpoints.js';
import { ChunkStore } from './chunk-store.js';
import { CHECKPOINTS, MASTER_LOG } from './chunkserver.js';
import type { Cluster } from './cluster.js';
import { readLedger } from './entries.js';
import { spreadOverRacks } from './placement.js';
import { Records } from './records.js';

export const MIRROR_COUNT = 3;
const CHECKPOINT_AFTER_BYTES = 32 * KIB;
/** Checkpoints that hold this many entries beyond twice the names in use are merged, which drops the dead ones. */
const SPARE_ENTRIES = 10_000;
const CACHE_BYTES = 16 * MIB;
const RELOAD_ATTEMPTS = 5;

/** The state at one moment, which stays readable until it is closed. */
export interface MasterSnapshot {
  records: Records;
  close(): void;
}

export class Master implements LogFollower {
  readonly log: MirroredLog;
  readonly checkpointStore: ChunkStore;
  /** Changes whenever the state does. */
  version = 0;
  private manifest: SSTableInfo[] = [];
  private tail: Buffer[] = [];
  private tailBytes = 0;
  private storage: CheckpointStorage | undefined;
  private tree: LsmTree | undefined;
  private isTidy = false;

  static async create(cluster: Cluster): Promise<void> {
    const master = new Master(cluster);
    const mirrors = spreadOverRacks(cluster.live()).slice(0, MIRROR_COUNT);
    await master.log
      .create(
        mirrors.map(({ id }) => id),
        pack([]),
      )
      .finally(() => master.close());
  }

  constructor(
    private readonly cluster: Cluster,
    private readonly checkpointAfterBytes = CHECKPOINT_AFTER_BYTES,
  ) {
    this.log = new MirroredLog(cluster.logOptions(MASTER_LOG), this);
    const servers = (fresh: boolean) => (fresh ? cluster.live() : cluster.lastLive());
    this.checkpointStore = new ChunkStore(cluster.disk, CHECKPOINTS, servers, cluster.warn);
  }

  reset(base: Uint8Array): void {
    const manifest = unpack(base) as SSTableInfo[];
    const { storage, tree } = this.openTree(manifest);
    this.storage?.close();
    Object.assign(this, { manifest, storage, tree, tail: [], tailBytes: 0, isTidy: false });
    this.version++;
  }

  apply(record: Buffer): void {
    this.tree!.apply(record);
    this.tail.push(record);
    this.tailBytes += record.length;
    this.version++;
  }

  catchUp(): void {
    for (let attempt = 1; ; attempt++) {
      try {
        this.log.catchUp();
        return;
      } catch (error) {
        // A checkpoint may have been replaced between reading the log and opening the files that it names.
        if (errorCode(error) !== 'DATA_LOST' || attempt === RELOAD_ATTEMPTS) throw error;
      }
    }
  }

  /** Valid until `version` changes. */
  records(): Records {
    return new Records(this.tree);
  }

  /** Runs `work` under the master's lock, when all that the state holds is durable. */
  exclusively<T>(work: (writer: LogWriter) => T | Promise<T>): Promise<T> {
    this.catchUp();
    return this.log.write(async (writer) => {
      await this.cluster.heal();
      const result = await work(writer);
      await this.maintain(writer).catch((error: unknown) => {
        if (!isSystemError(error) && !(error instanceof SengiError)) throw error;
        this.cluster.warn(`cannot checkpoint the master, whose log will grow until it can: ${errorMessage(error)}`);
      });
      return result;
    });
  }

  /** Commits what `change` does to the records. */
  transact<T>(change: (records: Records) => T): Promise<T> {
    return this.exclusively(async (writer) => {
      const records = this.records();
      const result = change(records);
      const record = records.encodeChanges();
      if (record.length > 0) await writer.append(record);
      return result;
    });
  }

  snapshot(): MasterSnapshot {
    const { storage, tree } = this.openTree(this.manifest);
    for (const record of this.tail) tree.apply(record);
    return { records: new Records(tree), close: () => storage.close() };
  }

  /** Those that `server` lacks, and if `thorough`, those that are damaged there. */
  faultyCheckpoints(server: Chunkserver, thorough: boolean): Chunk[] {
    const held = this.checkpointStore.list(server);
    return this.manifest
      .map(checkpointChunk)
      .filter((chunk) => !held.includes(chunk.id) || (thorough && !this.checkpointStore.isSound(chunk, server)));
  }

  async supply(servers: readonly Chunkserver[], thorough: boolean): Promise<void> {
    for (const server of servers) {
      for (const chunk of this.faultyCheckpoints(server, thorough)) await this.checkpointStore.copyTo(chunk, server);
    }
  }

  async close(): Promise<void> {
    this.storage?.close();
    this.log.close();
    await this.checkpointStore.close();
  }

  private async maintain(writer: LogWriter): Promise<void> {
    if (this.tailBytes > this.checkpointAfterBytes) {
      const stored = this.manifest.reduce((sum, { entries }) => sum + entries, 0);
      const major = stored > 2 * readLedger(this.records()).entries + SPARE_ENTRIES;
      await writer.restart(pack(await this.tree!.compact({ major })));
    }
    if (this.isTidy) return;
    // A mirror that is behind keeps the checkpoints that its own log names, in case it is ever the last one left.
    const sound = this.liveAmong(this.log.soundMirrors(false));
    await this.supply(sound, false);
    for (const server of sound) {
      for (const name of this.checkpointStore.list(server)) {
        if (!this.manifest.some(({ file }) => file === name)) this.checkpointStore.remove(server, name);
      }
    }
    this.isTidy = true;
  }

  private liveAmong(ids: readonly string[]): Chunkserver[] {
    return this.cluster.lastLive().filter(({ id }) => ids.includes(id));
  }

  private openTree(manifest: readonly SSTableInfo[]): { storage: CheckpointStorage; tree: LsmTree } {
    const mirrors = () => ({ live: this.liveAmong(this.log.mirrors), count: this.log.mirrors.length });
    const storage = new CheckpointStorage(this.checkpointStore, manifest, mirrors);
    try {
      return { storage, tree: new LsmTree(storage, manifest, { cache: new BlockCache(CACHE_BYTES) }) };
    } catch (error) {
      storage.close();
      throw error;
    }
  }
}
