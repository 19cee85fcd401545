// The trash, laid out as Hadoop's is. What is removed keeps its whole path, under
//
//   /user/NAME/.Trash/Current         what was removed lately; its modification time is that of the last removal
//   /user/NAME/.Trash/yyMMddHHmmss    a checkpoint: what was removed up to that time, in UTC
//
// Current becomes a checkpoint when its day ends, and early if a path in it is removed a second time, so no version is
// replaced or renamed. Checkpoints are deleted whole once they are older than the retention.

import { posix } from 'node:path';
import type { FileStatus, FileStore, NamespaceReader, Transaction } from '../../dfs/api.js';
import { refusal, SNAPSHOTS } from '../../dfs/paths.js';
import { glob } from '../glob.js';
import { PathError } from '../path-error.js';
import { isWithin } from '../place.js';
import { StoreFileSystem } from '../store-file-system.js';

const DAY_MS = 86_400_000;
export const RETENTION_MS = 7 * DAY_MS;
const CHECKPOINT_NAME = /^(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(?:-(\d+))?$/;

export interface TrashItem {
  /** Where it was. */
  path: string;
  /** Where it is now. */
  trashPath: string;
  kind: 'file' | 'directory';
  /** With everything in it. */
  size: number;
  /** When it may be deleted for good. */
  expiresMs: number;
}

/** Current or a checkpoint. */
interface Bin {
  path: string;
  /** Nothing in it was removed later than this. */
  closesMs: number;
  /** Orders checkpoints that were made in the same second. */
  serial: number;
}

export class Trash {
  readonly directory: string;
  readonly current: string;
  private readonly fs: StoreFileSystem;

  constructor(
    private readonly store: FileStore,
    private readonly now: () => number = Date.now,
  ) {
    this.directory = `${store.userDirectory}/.Trash`;
    this.current = `${this.directory}/Current`;
    this.fs = new StoreFileSystem(store);
  }

  /** Moves a file or tree to the trash, and returns its path there. */
  add(path: string): Promise<string> {
    return this.fs.changes.apply((transaction) => this.addWithin(transaction, path));
  }

  /** The same, as part of a larger change. */
  addWithin(transaction: Transaction, given: string): string {
    const path = posix.resolve(this.store.userDirectory, given);
    const trashPath = this.current + path;
    if (!transaction.stat(path)) throw new PathError('NO_SUCH_FILE', given);
    if (path.split('/').includes(SNAPSHOTS)) throw refusal('READ_ONLY', given);
    if (isWithin(this.directory, path) || isWithin(path, this.directory)) {
      throw new PathError('HOLDS_TRASH', given, {
        reason: 'Cannot go to the trash, as it holds the trash or is in it',
        remedy: 'Remove what is in it instead, or add -skipTrash to delete it for good.',
      });
    }
    const current = transaction.stat(this.current);
    if (current && (endOfDay(current.modifiedMs) <= this.now() || !isFree(transaction, trashPath))) {
      this.checkpoint(transaction);
    }
    transaction.mkdir(posix.dirname(trashPath), { parents: true });
    transaction.rename(path, trashPath);
    transaction.setAttributes(this.current, { modifiedMs: this.now() });
    return trashPath;
  }

  /** What is in the trash, newest first. A directory that still stands outside it is shown by its removed contents. */
  list(): TrashItem[] {
    const itemsIn = (bin: Bin, directory: string): TrashItem[] =>
      [...this.store.list(directory)].flatMap(({ path: trashPath, kind }) => {
        const path = trashPath.slice(bin.path.length);
        if (kind === 'directory' && this.store.stat(path)?.kind === kind) return itemsIn(bin, trashPath);
        return [
          { path, trashPath, kind, size: this.store.usage(trashPath).bytes, expiresMs: bin.closesMs + RETENTION_MS },
        ];
      });
    return this.bins(this.store).flatMap((bin) => itemsIn(bin, bin.path));
  }

  /**
   * The paths in the trash that a glob means: the newest version of each removed path that it matches, or if it points
   * into the trash, just what it matches there.
   */
  private async find(pattern: string): Promise<string[]> {
    const found = new Map<string, string>();
    const absolute = posix.resolve(this.store.userDirectory, pattern);
    for (const root of isWithin(absolute, this.directory) ? [''] : this.bins(this.store).map((bin) => bin.path)) {
      for (const { path } of await glob(this.fs, { path: root + absolute, prefix: '' })) {
        if (!found.has(path.slice(root.length))) found.set(path.slice(root.length), path);
      }
    }
    return [...found.values()];
  }

  /**
   * Puts back what a glob means (see `find`), and returns the paths restored. A directory that exists is filled in.
   * Nothing is ever replaced: if a file is in the way, nothing is restored.
   */
  async restore(pattern: string): Promise<string[]> {
    const trashPaths = await this.find(pattern);
    const putAllBack = (transaction: Transaction): string[] => {
      const moved = trashPaths.flatMap((trashPath) => this.putBack(transaction, trashPath));
      this.removeEmptied(transaction, moved);
      return moved.map((trashPath) => this.originOf(trashPath));
    };
    const restored = trashPaths.length > 0 ? await this.store.transact(putAllBack) : [];
    if (restored.length > 0) return restored;
    throw new PathError('NO_SUCH_FILE', pattern, { reason: 'Is not in the trash', remedy: 'See `sengi dfs trash`.' });
  }

  /** Deletes for good what has been in the trash longer than `retentionMs`, seven days by default. 0 empties it. */
  async expire(retentionMs = RETENTION_MS): Promise<void> {
    const expired = (names: NamespaceReader): Bin[] =>
      this.bins(names).filter(({ closesMs }) => retentionMs === 0 || closesMs + retentionMs <= this.now());
    if (expired(this.store).length === 0) return;
    await this.store.transact((transaction) => {
      for (const { path } of expired(transaction)) transaction.remove(path, { recursive: true, snapshots: true });
    });
  }

  private originOf(trashPath: string): string {
    return trashPath.slice(this.directory.length).replace(/^\/[^/]*/, '') || '/';
  }

  /** Returns the paths in the trash that it moved. */
  private putBack(transaction: Transaction, trashPath: string): string[] {
    const path = this.originOf(trashPath);
    const [status, existing] = [transaction.stat(trashPath), transaction.stat(path)];
    if (!status) return [];
    if (existing?.kind === 'directory' && status.kind === 'directory') {
      return [...transaction.list(trashPath)].flatMap((child) => this.putBack(transaction, child.path));
    }
    if (existing) {
      throw new PathError('FILE_EXISTS', path, {
        remedy: `Move it away, or take ${trashPath} out with \`sengi dfs mv\`.`,
      });
    }
    transaction.mkdir(posix.dirname(path), { parents: true });
    transaction.rename(trashPath, path);
    return [trashPath];
  }

  /** The empty directories left behind would pass for a newer version of their paths. Snapshots keep theirs. */
  private removeEmptied(transaction: Transaction, moved: readonly string[]): void {
    const parents = new Set<string>();
    for (const path of moved)
      for (let above = posix.dirname(path); above !== this.directory; above = posix.dirname(above)) parents.add(above);
    // Each is looked at once, after all below it: a look steps over every entry that has been removed.
    for (const parent of [...parents].sort((a, b) => b.length - a.length))
      if (isBare(transaction, parent)) transaction.remove(parent);
  }

  private checkpoint(transaction: Transaction): void {
    const closesMs = transaction.stat(this.current)!.modifiedMs;
    const name = new Date(closesMs).toISOString().replace(/\D/g, '').slice(2, 14);
    let path = `${this.directory}/${name}`;
    for (let serial = 1; transaction.stat(path); serial++) path = `${this.directory}/${name}-${serial}`;
    transaction.rename(this.current, path);
  }

  /** Newest first. */
  private bins(names: NamespaceReader): Bin[] {
    if (names.stat(this.directory)?.kind !== 'directory') return [];
    return [...names.list(this.directory)]
      .flatMap(binOf)
      .sort((a, b) => b.closesMs - a.closesMs || b.serial - a.serial);
  }
}

function binOf({ path, name, kind, modifiedMs }: FileStatus): Bin[] {
  if (kind !== 'directory') return [];
  if (name === 'Current') return [{ path, closesMs: modifiedMs, serial: Infinity }];
  const [, year, month, day, hour, minute, second, serial = 0] = CHECKPOINT_NAME.exec(name) ?? [];
  const closesMs = Date.parse(`20${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  return Number.isNaN(closesMs) ? [] : [{ path, closesMs, serial: Number(serial) }];
}

const endOfDay = (ms: number): number => (Math.floor(ms / DAY_MS) + 1) * DAY_MS;

/** Whether it is a directory with neither entries nor snapshots. */
export function isBare(names: NamespaceReader, path: string): boolean {
  if (names.stat(path)?.kind !== 'directory') return false;
  for (const _ of names.list(path)) return false;
  return names.listSnapshots(path).length === 0;
}

/** Whether nothing is at `path`, and no file stands where a directory above it would go. */
function isFree(names: NamespaceReader, path: string): boolean {
  if (names.stat(path)) return false;
  for (let above = posix.dirname(path); ; above = posix.dirname(above)) {
    const status = names.stat(above);
    if (status) return status.kind === 'directory';
  }
}
