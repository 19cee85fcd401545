// The machine's own files. Links are followed for reading. A file is written under a hidden name beside its own and
// renamed when whole, so a failure leaves the old contents or nothing.
import { posix } from 'node:path';
import { SengiError } from '../base/errors.js';
import { nodeDisk } from '../disk/node-disk.js';
import * as userFiles from '../disk/user-files.js';
import type {
  Attributes,
  ByteSource,
  FileReader,
  FileStatus,
  FileSystem,
  WriteBatch,
  WriteOptions,
} from './file-system.js';

export class LocalFileSystem implements FileSystem {
  readonly kind = 'local';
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
      else if (name.includes('\ufffd')) statuses.push({ ...UNREADABLE, name });
    }
    return statuses;
  }

  async open(path: string): Promise<FileReader> {
    const file = nodeDisk.open(path, 'read');
    return {
      size: file.size(),
      read: async (target, position) => file.read(target, position),
      close: () => file.close(),
    };
  }

  async startBatch(): Promise<WriteBatch> {
    return {
      makeDirectory: (path) => this.makeDirectory(path),
      writeFile: (path, bytes, options = {}) => this.writeFile(path, bytes, options),
      commit: async () => {},
      discard: async () => {},
    };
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

  /** Removes the files being written, for a process that is about to die of a signal. */
  abandonWrites(): void {
    for (const path of this.unfinished) nodeDisk.remove(path);
  }

  private async writeFile(path: string, bytes: ByteSource, options: WriteOptions): Promise<void> {
    const hidden = `${posix.dirname(path)}/.sengi-${Math.random().toString(36).slice(2)}.part`;
    const replaced = options.overwrite ? userFiles.linkStats(path) : undefined;
    const file = nodeDisk.open(hidden, 'create');
    this.unfinished.add(hidden);
    try {
      // What replaces a private file is private from its first byte.
      if (replaced?.isFile()) userFiles.setMode(hidden, replaced.mode & 0o777);
      let position = 0;
      for await (const piece of bytes) {
        file.write(piece, position);
        position += piece.length;
      }
      await this.setAttributes(hidden, options);
      if (!options.overwrite) refuseExisting(path);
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

const UNREADABLE = { kind: 'other', size: 0, modifiedMs: 0, mode: 0, replication: 0 } as const;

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
  };
}

function refuseExisting(path: string): void {
  if (userFiles.linkStats(path)) throw new SengiError('FILE_EXISTS', `${path} already exists`);
}
