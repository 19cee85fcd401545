// The store as its users see it. It may not exist yet: then it reads as empty, and the first write creates it.

import type { Readable, Writable } from 'node:stream';
import { checksumOf } from '../base/checksum.js';
import { errorMessage, SengiError } from '../base/errors.js';
import { Throttle } from '../base/throttle.js';
import { Turns } from '../base/turns.js';
import type { Disk } from '../disk/disk.js';
import { nodeDisk } from '../disk/node-disk.js';
import type { LogFollower } from '../lsm/log-reader.js';
import { MirroredLog } from '../lsm/mirrored-log.js';
import type * as api from './api.js';
import { readTail } from './append.js';
import { Client } from './client.js';
import { Cluster } from './cluster.js';
import { collectGarbage, collectIfDue } from './collector.js';
import { createStore, DEFAULT_SETTINGS, type InitOptions } from './create-store.js';
import { NO_RUN, readDenseRun } from './defragment.js';
import { clampRange } from './extents.js';
import { PinnedReader } from './file-reader.js';
import { isOwnedByUser, resolveHome, userName } from './home.js';
import { Namespace } from './namespace.js';
import { joinNames } from './paths.js';
import { checkReplication } from './placement.js';
import { pour } from './pour.js';
import { Records } from './records.js';
import { restoreReplicas } from './replicas.js';
import { spaceOf } from './space.js';
import type { LeasedStaging } from './staging.js';
import { createHandle, createReadStream, createWriteStream, withReader } from './streams.js';
import { NamespaceTransaction } from './transaction.js';
import { writeFiles } from './write-files.js';

export interface OpenOptions extends api.StoreOptions {
  disk?: Disk;
  /** How long the master's log may grow. Tests make it tiny. */
  checkpointAfterBytes?: number;
}

/** Each holds a file open on every replica. */
const WRITES_AT_ONCE = 32;

const EMPTY_FILE: api.StagedFile = { size: 0, replication: 1, extents: [] };

export class Store extends Namespace implements api.FileStore {
  readonly disk: Disk;
  readonly home: string;
  readonly userDirectory = `/user/${userName()}`;
  readonly warn: (message: string) => void;
  private openClient: Client | undefined;
  private creation: Promise<void> | undefined;
  private view: { version: number; records: Records } | undefined;
  private isClosed = false;
  private readonly turns = new Turns(WRITES_AT_ONCE);

  constructor(private readonly options: OpenOptions) {
    super();
    this.disk = options.disk ?? nodeDisk;
    this.home = resolveHome(options.home);
    this.warn = options.onWarning ?? ((message) => process.emitWarning(message, 'SengiWarning'));
  }

  /** Undefined while there is no store. */
  get client(): Client | undefined {
    if (this.isClosed) throw new SengiError('CLOSED', 'the store has been closed');
    if (!this.openClient) {
      const cluster = Cluster.open(this.disk, this.home, this.warn);
      this.openClient = cluster && new Client(cluster, this.userDirectory, this.options.checkpointAfterBytes);
    }
    return this.openClient;
  }

  /** Creates the store with settings other than those that a first write would give it. */
  async create(options: InitOptions = {}): Promise<void> {
    if (this.client || !(await createStore(this.disk, this.home, options, this.warn))) {
      throw new SengiError('FILE_EXISTS', `there is a store in ${this.home} already`, {
        remedy: 'Give it more disks with `sengi cluster add`, or name another home with --home or SENGI_HOME.',
      });
    }
    this.options.onCreate?.(this.home);
  }

  /** Changes whenever the master's state does. */
  version(): number {
    const master = this.client?.master;
    master?.catchUp();
    return master?.version ?? 0;
  }

  /** A log that `Staging.createLog` made. The caller closes it, and calls `checkWritable` before it writes. */
  openLog(id: string, follower: LogFollower): MirroredLog {
    return new MirroredLog(this.client!.cluster.logOptions(id), follower);
  }

  checkWritable(): void {
    this.client?.becomeWriter();
  }

  async transact<T>(change: (transaction: NamespaceTransaction) => T): Promise<T> {
    const client = await this.writer();
    const result = await client.commit(change);
    await collectIfDue(client, false);
    return result;
  }

  mkdir(path: string, options?: api.MkdirOptions): Promise<void> {
    return this.change((transaction) => transaction.mkdir(path, options));
  }

  rename(from: string, to: string, options?: { overwrite?: boolean }): Promise<void> {
    return this.change((transaction) => transaction.rename(from, to, options));
  }

  copy(from: string, to: string, options?: api.CopyOptions): Promise<void> {
    return this.change((transaction) => transaction.copy(from, to, options));
  }

  remove(path: string, options?: api.RemoveOptions): Promise<void> {
    return this.change((transaction) => transaction.remove(path, options));
  }

  setAttributes(path: string, attributes: api.Attributes): Promise<void> {
    return this.change((transaction) => transaction.setAttributes(path, attributes));
  }

  truncate(path: string, size: number): Promise<void> {
    return this.change((transaction) => transaction.truncate(path, size));
  }

  createSnapshot(directory: string, name: string): Promise<void> {
    return this.change((transaction) => transaction.createSnapshot(directory, name));
  }

  restoreSnapshot(directory: string, name: string): Promise<void> {
    return this.change((transaction) => transaction.restoreSnapshot(directory, name));
  }

  deleteSnapshot(directory: string, name: string): Promise<void> {
    return this.change((transaction) => transaction.deleteSnapshot(directory, name));
  }

  async setReplication(path: string | readonly string[], replication: number): Promise<void> {
    checkReplication(replication);
    const paths = [path].flat();
    for (const each of paths) this.nodeAt(this.split(each));
    const client = await this.writer();
    await client.maintain(async () => {
      const files = await client.commit((transaction) =>
        paths.flatMap((each) => transaction.setReplication(each, replication)),
      );
      const chunks = new Map(files.flatMap(({ extents }) => extents.map(({ chunk }) => [chunk.id, chunk])));
      let fewest = replication;
      await Throttle.each(chunks.values(), async (chunk) => {
        const { count } = await restoreReplicas(client, { chunk, replication });
        fewest = Math.min(fewest, count);
      });
      if (fewest < replication) this.warn(`only ${fewest} of ${replication} replicas have a live chunkserver to be on`);
      if (files.some((file) => file.replication > replication)) await collectGarbage(client);
    });
  }

  writeFile(path: string, source: api.ByteSource, options: api.WriteOptions = {}): Promise<void> {
    return this.inTurn(source, async () => {
      await this.rehearse((transaction) => transaction.addFile(path, EMPTY_FILE, options));
      await this.write([source], options, (transaction, staged) => transaction.addFile(path, staged, options));
    });
  }

  append(path: string, source: api.ByteSource, options: api.TransferOptions = {}): Promise<number> {
    return this.inTurn(source, () => this.splice(path, 'end', source, options));
  }

  async writeAt(
    path: string,
    position: number,
    source: api.ByteSource,
    options: api.TransferOptions = {},
  ): Promise<void> {
    await this.inTurn(source, () => this.splice(path, position, source, options));
  }

  writeFiles(
    entries: Iterable<api.NewEntry> | AsyncIterable<api.NewEntry>,
    options: api.WriteFilesOptions = {},
  ): Promise<void> {
    return writeFiles(this, entries, options);
  }

  async stage(): Promise<LeasedStaging> {
    const { master, stagings } = await this.writer();
    master.catchUp();
    master.log.checkMajority();
    return stagings.begin();
  }

  openReader(path: string): api.FileReader {
    const names = this.split(path);
    for (;;) {
      const { name, entry } = this.fileAt(names);
      const { version } = this.view!;
      const reader = new PinnedReader(this.client!, this.statusOf(joinNames(names), name, entry), entry.extents);
      if (!reader.hasNewPins || this.version() === version) return reader;
      const now = this.find(names)?.entry;
      if (now?.kind === 'file' && JSON.stringify(now.extents) === JSON.stringify(entry.extents)) return reader;
      reader.close();
    }
  }

  readFile(path: string, range: api.ByteRange = {}): Promise<Buffer> {
    return withReader(this, path, (file) => {
      const { start, end } = clampRange(range, file.size);
      const bytes = Buffer.allocUnsafe(end - start);
      file.read(bytes, start);
      return bytes;
    });
  }

  checksum(path: string): Promise<string> {
    return withReader(this, path, (file) => checksumOf(file.pieces()));
  }

  createReadStream(path: string, range: api.ByteRange = {}): Readable {
    return createReadStream(this, path, range);
  }

  createWriteStream(path: string, options: api.WriteOptions = {}): Writable {
    return createWriteStream(this, path, options);
  }

  async open(path: string, options: { create?: boolean } = {}): Promise<api.FileHandle> {
    const names = this.split(path);
    if (options.create && !this.find(names)) await this.append(path, '');
    this.fileAt(names);
    return createHandle(this, joinNames(names));
  }

  space(): api.StoreSpace {
    return spaceOf(this.disk, this.home, this.client);
  }

  async close(): Promise<void> {
    const client = this.openClient;
    if (this.isClosed) return;
    this.isClosed = true;
    if (!client) return;
    try {
      client.stagings.releaseAll();
      client.pins.close();
      if (client.master.log.isDamaged && isOwnedByUser(this.disk, this.home)) {
        await client.master.exclusively(() => {}).catch((error: unknown) => this.warn(errorMessage(error)));
      }
      if (client.isWriter) await collectIfDue(client, true);
    } finally {
      await client.close();
    }
  }

  protected get chunkBytes(): number {
    return (this.openClient?.cluster.config ?? DEFAULT_SETTINGS).chunkBytes;
  }

  protected records(): Records {
    const version = this.version();
    if (this.view?.version !== version) this.view = { version, records: this.draft().state };
    return this.view.records;
  }

  /** A transaction on the newest state that is never committed. */
  private draft(): NamespaceTransaction {
    const records = this.openClient?.master.records() ?? new Records(undefined);
    const transaction = new NamespaceTransaction(records, this.userDirectory, this.chunkBytes);
    transaction.ensureUserDirectory();
    return transaction;
  }

  /** Refuses at once what would be refused at the end of a long transfer. */
  private async rehearse(change: (transaction: NamespaceTransaction) => unknown): Promise<void> {
    this.version();
    try {
      change(this.draft());
    } catch (error) {
      if (!this.client) throw error;
      // The cause may be a change that a killed process left, which a power cut could still undo. A write settles it.
      await this.transact(() => {});
      change(this.draft());
    }
  }

  /** A change that is refused does not create the store. */
  private async change(change: (transaction: NamespaceTransaction) => void): Promise<void> {
    if (!this.client) await this.rehearse(change);
    await this.transact(change);
  }

  /** A stream does not wait, since the writes ahead of it may be waiting for it. */
  private inTurn<T>(source: api.ByteSource, write: () => Promise<T>): Promise<T> {
    return typeof source === 'string' || source instanceof Uint8Array ? this.turns.take(write) : write();
  }

  private async splice(
    path: string,
    position: number | 'end',
    source: api.ByteSource,
    options: api.TransferOptions,
  ): Promise<number> {
    await this.rehearse((transaction) => transaction.splice(path, position, EMPTY_FILE, []));
    const status = this.stat(path);
    const run = status ? await withReader(this, path, position === 'end' ? readTail : readDenseRun) : NO_RUN;
    return this.write([run.bytes, source], { ...options, replication: status?.replication }, (transaction, staged) =>
      transaction.splice(path, position, staged, run.extents),
    );
  }

  /** Progress is reported for the last of `sources` alone. */
  private async write<T>(
    sources: readonly api.ByteSource[],
    options: api.WriterOptions & api.TransferOptions,
    commit: (transaction: NamespaceTransaction, staged: api.StagedFile) => T,
  ): Promise<T> {
    const staging = await this.stage();
    try {
      const writer = staging.createWriter(options);
      for (const [i, source] of sources.entries()) await pour(source, writer, i === sources.length - 1 ? options : {});
      const staged = await writer.finish();
      return await this.transact((transaction) => commit(transaction, staged));
    } finally {
      staging.release();
    }
  }

  private async writer(): Promise<Client> {
    if (!this.client) {
      this.creation ??= createStore(this.disk, this.home, {}, this.warn)
        .then((isNew) => (isNew ? this.options.onCreate?.(this.home) : undefined))
        .finally(() => {
          this.creation = undefined;
        });
      await this.creation;
    }
    return this.client!.becomeWriter();
  }
}
