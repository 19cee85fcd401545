// The store as a FileSystem. Changes that are started together are committed together.
import { posix } from 'node:path';
import type { Attributes, FileStore, FileStatus as StoreStatus, WriteFilesOptions } from '../dfs/api.js';
import type { FileReader, FileStatus, FileSystem, NewEntry, WriteOptions } from './file-system.js';
import { glob } from './glob.js';
import { GroupCommit } from './group-commit.js';
import { PathError } from './path-error.js';
import type { Place } from './place.js';

/** The group that HDFS gives every file by default. The store has one user and no groups. */
export const GROUP = 'supergroup';

export class StoreFileSystem implements FileSystem {
  readonly kind = 'store';
  readonly origin = 'hdfs://';
  readonly workingDirectory: string;
  readonly changes: GroupCommit;
  private readonly owner: string;

  constructor(readonly store: FileStore) {
    this.workingDirectory = store.userDirectory;
    this.owner = posix.basename(store.userDirectory);
    this.changes = new GroupCommit(store);
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    const status = this.store.stat(path);
    return status && this.describe(status);
  }

  async list(directory: string): Promise<FileStatus[]> {
    return Array.from(this.store.list(directory), (status) => this.describe(status));
  }

  async open(path: string): Promise<FileReader> {
    const reader = this.store.openReader(path);
    return {
      size: reader.size,
      read: async (target, position) => reader.read(target, position),
      pieces: (range) => reader.pieces(range),
      close: () => reader.close(),
    };
  }

  writeFiles<T extends NewEntry>(entries: Iterable<T> | AsyncIterable<T>, options?: WriteOptions<T>): Promise<void> {
    return this.store.writeFiles(entries, options as WriteFilesOptions); // It hands back the entries it was given.
  }

  makeDirectory(path: string, options?: { parents?: boolean }): Promise<void> {
    return this.changes.apply((transaction) => transaction.mkdir(path, options));
  }

  rename(from: string, to: string): Promise<void> {
    return this.changes.apply((transaction) => transaction.rename(from, to));
  }

  remove(path: string, options?: { recursive?: boolean }): Promise<void> {
    return this.changes.apply((transaction) => transaction.remove(path, options));
  }

  setAttributes(path: string, attributes: Attributes): Promise<void> {
    return this.changes.apply((transaction) => transaction.setAttributes(path, attributes));
  }

  copy(from: string, to: string, options: { overwrite: boolean; preserve: boolean }): Promise<void> {
    return this.changes.apply((transaction) => transaction.copy(from, to, options));
  }

  private describe({ name, kind, size, modifiedMs, mode, replication, chunkBytes }: StoreStatus): FileStatus {
    return { name, kind, size, modifiedMs, mode, replication, chunkBytes, owner: this.owner, group: GROUP };
  }
}

/** For what only the store can do, such as `snapshots`. */
export function requireStore(place: Place, feature: string): StoreFileSystem {
  if (place.fs instanceof StoreFileSystem) return place.fs;
  throw new PathError('NOT_IN_STORE', place.shown, {
    reason: `Is not in the store, and only the store has ${feature}`,
  });
}

/** The absolute paths in a store that match a glob, in order. */
export async function globStore(store: FileStore, pattern: string): Promise<string[]> {
  return (await glob(new StoreFileSystem(store), { path: pattern, prefix: '' })).map(({ path }) => path);
}
