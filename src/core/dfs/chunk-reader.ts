// Reads one chunk. No byte is returned before its block's checksum has passed, and each block may come from any
// replica, so a chunk is readable as long as every block is sound somewhere.
import { join } from 'node:path';
import { errorCode, isSystemError, SengiError } from '../base/errors.js';
import type { Disk, DiskFile } from '../disk/disk.js';
import type { Chunk, Chunkserver } from './api.js';
import { checksumTableBytes, isIntactBlock } from './chunk-format.js';

export interface ChunkSource {
  disk: Disk;
  folder: string;
  /** `fresh` asks again who is alive, after none of the usual ones could help. */
  servers(fresh: boolean): readonly Chunkserver[];
  onDamage(chunk: Chunk, server: Chunkserver): void;
}

interface Replica {
  server: Chunkserver;
  file: DiskFile;
  checksums?: Buffer;
}

export class ChunkReader {
  /** Those opened so far, the one that last worked first. */
  private replicas: Replica[] = [];
  /** The last block that was wanted only in part. */
  private block: Buffer | undefined;
  private blockOffset = -1;

  /** Readers with different values of `spread` start from different chunkservers. */
  constructor(
    private readonly source: ChunkSource,
    readonly chunk: Chunk,
    private readonly spread = 0,
  ) {}

  /** Opens every replica now, so that the chunk stays readable if it is deleted. */
  hold(): void {
    while (this.openAnother(false));
    if (!this.replicaAt(0)) throw this.lost();
  }

  /** Fills `target`, which must lie within the chunk. */
  read(target: Uint8Array, offset: number): void {
    const { bytes, blockBytes } = this.chunk;
    const end = offset + target.length;
    const wholeEnd = end === bytes ? end : end - (end % blockBytes);
    for (let at = offset; at < end; ) {
      const start = at - (at % blockBytes);
      if (at === start && at < wholeEnd && start !== this.blockOffset) {
        this.readBlocks(target.subarray(at - offset, wholeEnd - offset), at);
        at = wholeEnd;
      } else {
        at += this.blockAt(start).copy(target, at - offset, at - start);
      }
    }
  }

  /** False if it could not even read the bytes. */
  readUnverified(target: Uint8Array, offset: number): boolean {
    const replica = this.replicaAt(0);
    return replica !== undefined && fill(replica.file, target, offset);
  }

  close(): void {
    for (const { file } of this.replicas.splice(0)) file.close();
  }

  private blockAt(offset: number): Buffer {
    const { bytes, blockBytes } = this.chunk;
    this.block ??= Buffer.allocUnsafe(Math.min(bytes, blockBytes));
    const block = this.block.subarray(0, Math.min(blockBytes, bytes - offset));
    if (offset !== this.blockOffset) {
      this.blockOffset = -1;
      this.readBlocks(block, offset);
      this.blockOffset = offset;
    }
    return block;
  }

  private readBlocks(target: Uint8Array, offset: number): void {
    const { blockBytes } = this.chunk;
    const first = this.replicaAt(0);
    const isRead = first !== undefined && fill(first.file, target, offset);
    for (let done = 0; done < target.length; done += blockBytes) {
      const block = target.subarray(done, done + blockBytes);
      if (!isRead || !this.isIntact(first, block, offset + done)) this.readFromAny(block, offset + done);
    }
  }

  private readFromAny(block: Uint8Array, offset: number): void {
    for (let i = 0; ; i++) {
      const replica = this.replicaAt(i);
      if (!replica) throw this.lost(offset);
      if (!fill(replica.file, block, offset) || !this.isIntact(replica, block, offset)) continue;
      for (const { server } of this.replicas.slice(0, i)) this.source.onDamage(this.chunk, server);
      this.replicas.unshift(...this.replicas.splice(i, 1));
      return;
    }
  }

  private isIntact(replica: Replica, block: Uint8Array, offset: number): boolean {
    if (!replica.checksums) {
      const table = Buffer.allocUnsafe(checksumTableBytes(this.chunk));
      if (!fill(replica.file, table, this.chunk.bytes)) return false;
      replica.checksums = table;
    }
    return isIntactBlock(this.chunk, replica.checksums, offset, block);
  }

  private replicaAt(index: number): Replica | undefined {
    // The second look also finds a replica that moved while the first was under way.
    return this.replicas[index] ?? this.openAnother(false) ?? this.openAnother(true);
  }

  private openAnother(fresh: boolean): Replica | undefined {
    const { disk, folder } = this.source;
    const servers = this.source.servers(fresh);
    for (let i = 0; i < servers.length; i++) {
      const server = servers[(i + this.spread) % servers.length]!;
      if (this.replicas.some((replica) => replica.server.id === server.id)) continue;
      const path = join(server.path, folder, this.chunk.id);
      try {
        if (!disk.stat(path)) continue;
        this.replicas.push({ server, file: disk.open(path, 'read') });
        return this.replicas.at(-1);
      } catch (error) {
        if (!isSystemError(error) || errorCode(error) === 'EMFILE') throw error;
      }
    }
    return undefined;
  }

  private lost(offset?: number): SengiError {
    const { id } = this.chunk;
    const message =
      this.replicas.length === 0
        ? `no live chunkserver holds chunk ${id}`
        : `chunk ${id} is damaged at byte ${offset} in every replica in reach`;
    return new SengiError('DATA_LOST', message, {
      remedy: 'Mount any disk that `sengi cluster status` shows as dead. `sengi cluster fsck` names all damaged files.',
    });
  }
}

function fill(file: DiskFile, target: Uint8Array, position: number): boolean {
  try {
    return file.read(target, position) === target.length;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return false;
  }
}
