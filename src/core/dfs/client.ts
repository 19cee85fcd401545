// One process's hold on a store that exists: its chunkservers, its master, and its leases.
import { join } from 'node:path';
import type { Disk } from '../disk/disk.js';
import { FileLock } from '../disk/file-lock.js';
import { ChunkStore } from './chunk-store.js';
import { CHUNKS } from './chunkserver.js';
import type { Cluster } from './cluster.js';
import { checkWritable } from './home.js';
import { Pins } from './leases.js';
import { Master } from './master.js';
import { Stagings } from './staging.js';
import { NamespaceTransaction } from './transaction.js';

export class Client {
  readonly disk: Disk;
  readonly master: Master;
  readonly chunks: ChunkStore;
  readonly stagings: Stagings;
  readonly pins: Pins;
  /** Whether this process has asked to write, and may. */
  isWriter = false;

  constructor(
    readonly cluster: Cluster,
    private readonly userDirectory: string,
    checkpointAfterBytes?: number,
  ) {
    this.disk = cluster.disk;
    this.master = new Master(cluster, checkpointAfterBytes);
    this.chunks = new ChunkStore(
      this.disk,
      CHUNKS,
      (fresh) => (fresh ? cluster.live() : cluster.lastLive()),
      cluster.warn,
    );
    this.stagings = new Stagings(cluster, this.chunks);
    this.pins = new Pins(this.disk, cluster.home);
  }

  becomeWriter(): this {
    if (!this.isWriter) checkWritable(this.disk, this.cluster.home);
    this.isWriter = true;
    return this;
  }

  async commit<T>(change: (transaction: NamespaceTransaction) => T): Promise<T> {
    let confirm = (): void => {};
    const result = await this.master.transact((records) => {
      const transaction = new NamespaceTransaction(records, this.userDirectory, this.cluster.config.chunkBytes);
      transaction.ensureUserDirectory();
      const result = change(transaction);
      if (result instanceof Promise) throw new TypeError('a transaction holds a lock, so it cannot be async');
      transaction.ensureUserDirectory();
      confirm = this.stagings.offer(transaction.adopted);
      return result;
    });
    confirm();
    return result;
  }

  /** Replicas are moved and deleted only under this lock, so that two processes never each delete the other's spare. */
  async maintain<T>(work: () => Promise<T>): Promise<T> {
    const lock = this.becomeWriter().maintenanceLock();
    try {
      await lock.acquire((holder) => this.cluster.warn(`waiting for ${holder}, which is maintaining the store`));
      return await work();
    } finally {
      lock.close();
    }
  }

  /** Does nothing if another process is maintaining the store. */
  async maintainIfFree(work: () => Promise<unknown>): Promise<void> {
    const lock = this.maintenanceLock();
    try {
      if (lock.tryAcquire()) await work();
    } finally {
      lock.close();
    }
  }

  async close(): Promise<void> {
    this.stagings.releaseAll();
    await this.chunks.close();
    this.pins.close();
    await this.master.close();
  }

  private maintenanceLock(): FileLock {
    return new FileLock(this.disk, join(this.cluster.home, 'maintenance-lock'));
  }
}
