// The replicas in one folder of every chunkserver: finding, checking, copying and mending them. Since chunks never
// change and a copy gets its name only when whole, any process may mend one at any time, without a lock.
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { errorCode, errorMessage, isSystemError } from '../base/errors.js';
import { MIB } from '../base/units.js';
import type { Disk } from '../disk/disk.js';
import type { Chunk, Chunkserver } from './api.js';
import { replicaBytes } from './chunk-format.js';
import { ChunkReader, type ChunkSource } from './chunk-reader.js';
import { ChunkWriter } from './chunk-writer.js';
import { isOwnedByUser } from './home.js';

const PIECE_BYTES = MIB;

export class ChunkStore implements ChunkSource {
  private readonly mending = new Map<string, Promise<void>>();
  private spare: ChunkReader | undefined;
  private spareTimer: NodeJS.Immediate | undefined;

  constructor(
    readonly disk: Disk,
    readonly folder: string,
    readonly servers: (fresh: boolean) => readonly Chunkserver[],
    readonly warn: (message: string) => void,
  ) {}

  pathOf(server: Chunkserver, id: string): string {
    return join(server.path, this.folder, id);
  }

  /** The names in one chunkserver's folder. */
  list(server: Chunkserver): string[] {
    try {
      return this.disk.list(join(server.path, this.folder)).map(({ name }) => name);
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return [];
      throw error;
    }
  }

  holders(id: string): Chunkserver[] {
    return this.servers(false).filter((server) => this.disk.stat(this.pathOf(server, id)));
  }

  remove(server: Chunkserver, id: string): void {
    this.disk.remove(this.pathOf(server, id));
  }

  /** Removes every replica that it can, of a chunk that was never committed. */
  discard(id: string): void {
    for (const server of this.servers(false)) {
      try {
        this.remove(server, id);
      } catch {
        // Garbage collection will find it, if its disk recovers.
      }
    }
  }

  /** A reader to pass to `giveBack` when done. */
  borrow(chunk: Chunk, spread = 0): ChunkReader {
    const { spare } = this;
    if (spare?.chunk.id !== chunk.id) return new ChunkReader(this, chunk, spread);
    this.spare = undefined;
    return spare;
  }

  /** Keeps the reader until the event loop turns, since the next small file is likely to be in the same block. */
  giveBack(reader: ChunkReader): void {
    this.spare?.close();
    this.spare = reader;
    this.spareTimer ??= setImmediate(() => this.closeSpare());
  }

  /** Reads every block of one replica. */
  isSound(chunk: Chunk, server: Chunkserver): boolean {
    const reader = this.plainReader(chunk, () => [server]);
    try {
      for (const _ of piecesOf(reader));
      return this.disk.stat(this.pathOf(server, chunk.id))?.size === replicaBytes(chunk);
    } catch (error) {
      if (errorCode(error) !== 'DATA_LOST' && !isSystemError(error)) throw error;
      return false;
    } finally {
      reader.close();
    }
  }

  /** Puts a verified, durable replica on `server`, in place of any that is there. */
  async copyTo(chunk: Chunk, server: Chunkserver): Promise<void> {
    const { disk, folder } = this;
    const reader = this.plainReader(chunk, this.servers);
    const writer = new ChunkWriter({ ...chunk, disk, folder, servers: [server], count: 1, isKnown: true });
    try {
      for (const piece of piecesOf(reader)) {
        if (writer.replicaCount === 0) break;
        writer.write(piece);
      }
      if ((await writer.finish()).length === 0) throw writer.failures[0]!.error;
    } finally {
      writer.abort();
      reader.close();
    }
  }

  /** Makes sure of replicas whose writer may have been killed just before it synced their names. */
  async secure(servers: readonly Chunkserver[]): Promise<void> {
    await Promise.all(servers.map(({ path }) => this.disk.syncDirectory(join(path, this.folder))));
  }

  /** Starts to replace a replica that a read found to be bad. */
  onDamage(chunk: Chunk, server: Chunkserver): void {
    const path = this.pathOf(server, chunk.id);
    if (this.mending.has(path)) return;
    this.warn(`the replica ${path} is damaged; another was read instead`);
    const mend = async (): Promise<void> => {
      await nextTurn();
      const isLive = this.servers(true).some(({ id }) => id === server.id);
      if (isLive && isOwnedByUser(this.disk, server.path) && !this.isSound(chunk, server)) {
        await this.copyTo(chunk, server);
      }
    };
    this.mending.set(
      path,
      mend()
        .catch((error: unknown) => this.warn(`cannot repair ${path}: ${errorMessage(error)}`))
        .finally(() => this.mending.delete(path)),
    );
  }

  async close(): Promise<void> {
    this.closeSpare();
    await Promise.all(this.mending.values());
  }

  closeSpare(): void {
    clearImmediate(this.spareTimer);
    this.spare?.close();
    this.spare = this.spareTimer = undefined;
  }

  /** One that starts no mending of its own. */
  private plainReader(chunk: Chunk, servers: ChunkSource['servers']): ChunkReader {
    return new ChunkReader({ disk: this.disk, folder: this.folder, servers, onDamage: () => {} }, chunk);
  }
}

function* piecesOf(reader: ChunkReader): Generator<Buffer> {
  const { bytes } = reader.chunk;
  const buffer = Buffer.allocUnsafe(Math.min(bytes, PIECE_BYTES));
  for (let offset = 0; offset < bytes; offset += buffer.length) {
    const piece = buffer.subarray(0, bytes - offset);
    reader.read(piece, offset);
    yield piece;
  }
}
