// The machine's own files. Links are followed for reading. A file is written under a hidden name beside its own and
// renamed when whole, so a failure leaves the old contents or nothing.
import { posix } from 'node:path';
import { KIB } from '../base/units.js';
import type { Attributes, ByteRange } from '../dfs/api.js';
import type { DiskFile } from '../disk/disk.js';
import { nodeDisk } from '../disk/node-disk.js';
import * as userFiles from '../disk/user-files.js';
import type { ByteSource, FileReader, FileStatus, FileSystem, NewEntry, WriteOptions } from './file-system.js';
import { PathError } from './path-error.js';

/** Small enough to stay in the processor's cache while it is checksummed and written three times. */
const PIECE_BYTES = 512 * KIB;

export class LocalFileSystem implements FileSystem {
  readonly kind = 'local';
  readonly origin = 'file:';
  private readonly unfinished = new Set<string>();

  constructor(private readonly directory?: string) {}

  get workingDirectory(): string {
    return this.directory ?? process.cwd();
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    return statusAt(path, posix.basename(path));
  }

  async list(directory: string): Promise<FileStatus[]> {
    const statuses: FileStatus[] = [];
    for (const name of userFiles.listNames(directory).sort()) {
      const status = statusAt(`${directory}/${name}`, name);
      if (status) statuses.push(status);
      // A name that is not UTF-8 cannot be looked up again. It is listed, so that a copy fails on it and says so.
      else if (name.includes('\ufffd')) statuses.push({ ...statusAt(directory, name)!, kind: 'other' });
    }
    return statuses;
  }

  async open(path: string): Promise<FileReader> {
    return new LocalReader(nodeDisk.open(path, 'read'));
  }

  async writeFiles<T extends NewEntry>(
    entries: Iterable<T> | AsyncIterable<T>,
    options: WriteOptions<T> = {},
  ): Promise<void> {
    for await (const entry of entries) {
      try {
        if (entry.source) await this.writeFile(entry, entry.source, options.overwrite ?? false);
        else nodeDisk.makeDirectory(entry.path, { mode: entry.mode });
        options.onCommit?.(entry);
      } catch (error) {
        if (!options.onError) throw error;
        options.onError(entry, error);
      }
    }
  }

  async makeDirectory(path: string, options?: { parents?: boolean }): Promise<void> {
    nodeDisk.makeDirectory(path, options);
  }

  async rename(from: string, to: string): Promise<void> {
    refuseExisting(to);
    nodeDisk.rename(from, to);
  }

  async remove(path: string, { recursive = false } = {}): Promise<void> {
    if (!recursive && userFiles.linkStats(path)?.isDirectory()) userFiles.removeEmptyDirectory(path);
    else nodeDisk.remove(path);
  }

  async setAttributes(path: string, { mode, modifiedMs }: Attributes): Promise<void> {
    if (modifiedMs !== undefined) userFiles.setModifiedTime(path, modifiedMs);
    if (mode !== undefined) userFiles.setMode(path, mode);
  }

  abandonWrites(): void {
    for (const path of this.unfinished) nodeDisk.remove(path);
  }

  private async writeFile(entry: NewEntry, bytes: ByteSource, overwrite: boolean): Promise<void> {
    const { path } = entry;
    const hidden = `${posix.dirname(path)}/.sengi-${Math.random().toString(36).slice(2)}.part`;
    const replaced = overwrite ? userFiles.linkStats(path) : undefined;
    const mode = entry.mode ?? (replaced?.isFile() ? replaced.mode & 0o777 : undefined);
    const file = nodeDisk.open(hidden, 'create');
    this.unfinished.add(hidden);
    try {
      await this.setAttributes(hidden, { mode }); // A private file is private from its first byte.
      let position = 0;
      for await (const piece of bytes) {
        file.write(piece, position);
        position += piece.length;
      }
      await this.setAttributes(hidden, { modifiedMs: entry.modifiedMs });
      if (!overwrite) refuseExisting(path);
      nodeDisk.rename(hidden, path);
    } catch (error) {
      nodeDisk.remove(hidden);
      throw error;
    } finally {
      this.unfinished.delete(hidden);
      file.close();
    }
  }
}

class LocalReader implements FileReader {
  readonly size: number;

  constructor(private readonly file: DiskFile) {
    this.size = file.size();
  }

  async read(target: Uint8Array, position: number): Promise<number> {
    return this.file.read(target, position);
  }

  async *pieces({ start = 0, end = Infinity }: ByteRange = {}): AsyncGenerator<Uint8Array> {
    // A file that grows meanwhile is read as far as it went when it was opened. Files in /proc claim to be empty.
    const stop = Math.min(end, this.size || Infinity);
    const buffer = Buffer.allocUnsafe(Math.min(PIECE_BYTES, this.size || KIB));
    for (let position = start; position < stop; ) {
      const count = this.file.read(buffer.subarray(0, Math.min(buffer.length, stop - position)), position);
      if (count === 0) return;
      position += count;
      yield buffer.subarray(0, count);
    }
  }

  close(): void {
    this.file.close();
  }
}

function statusAt(path: string, name: string): FileStatus | undefined {
  const stats = userFiles.linkStats(path);
  if (!stats?.isSymbolicLink()) return stats && statusOf(name, stats);
  const target = userFiles.followLink(path);
  return target ? { ...statusOf(name, target.stats), linkTarget: target.path } : statusOf(name, stats);
}

function statusOf(name: string, stats: userFiles.Stats): FileStatus {
  const isFile = stats.isFile();
  return {
    name,
    kind: isFile ? 'file' : stats.isDirectory() ? 'directory' : 'other',
    size: isFile ? stats.size : 0,
    modifiedMs: Math.round(stats.mtimeMs),
    mode: stats.mode & 0o1777,
    replication: isFile ? 1 : 0,
    chunkBytes: isFile ? stats.blksize : 0,
    owner: String(stats.uid),
    group: String(stats.gid),
  };
}

function refuseExisting(path: string): void {
  if (userFiles.linkStats(path)) throw new PathError('FILE_EXISTS', path);
}
