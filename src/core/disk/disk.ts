// The one seam to the file system. Core code is handed a Disk, so a test can hand it one that loses unsynced writes,
// fills up or flips bits. Failures are thrown as system errors, with Node's codes (ENOENT, ENOSPC, EIO).

export interface Disk {
  open(path: string, mode: OpenMode): DiskFile;
  /** Follows symbolic links. Undefined when nothing is there. */
  stat(path: string): DiskStat | undefined;
  /** In no particular order. */
  list(directory: string): DiskEntry[];
  readFile(path: string): Buffer;
  /** Creates or replaces a file, without syncing it. */
  writeFile(path: string, data: Uint8Array | string): void;
  makeDirectory(path: string, options?: { parents?: boolean; mode?: number }): void;
  /** Creates a new directory, private to the user, whose path starts with `prefix`. */
  makeTemporaryDirectory(prefix: string): string;
  /** Atomic. Replaces a file or an empty directory at `to`. */
  rename(from: string, to: string): void;
  /** Removes a file or a whole tree. Nothing being there is not an error. */
  remove(path: string): void;
  /** Makes the creations, renames and removals in a directory survive a power cut. */
  syncDirectory(path: string): Promise<void>;
  setMode(path: string, mode: number): void;
  realPath(path: string): string;
  space(path: string): DiskSpace;
}

/**
 * - `read`: an existing file.
 * - `update`: an existing file, to read and write.
 * - `create`: a new file, to read and write; fails with EEXIST if the name is taken.
 * - `ensure`: like `update`, but creates the file if it is missing.
 */
export type OpenMode = 'read' | 'update' | 'create' | 'ensure';

export type LockMode = 'shared' | 'exclusive';

export interface DiskFile {
  /** Fills `target` from `position` and returns the bytes read, which are fewer only at the end of the file. */
  read(target: Uint8Array, position: number): number;
  /** Writes all of `data`. */
  write(data: Uint8Array, position: number): void;
  /** The same off the main thread. `data` must not change until it ends, but the file may be closed meanwhile. */
  writeInBackground(data: Uint8Array, position: number): Promise<void>;
  size(): number;
  stat(): DiskStat;
  truncate(size: number): void;
  /** Runs off the main thread, so several files sync at once. After a failure the contents are unknown: never retry. */
  sync(): Promise<void>;
  /** Takes a whole-file kernel lock if it is free. It belongs to this handle and dies with it, or with the process. */
  tryLock(mode: LockMode): boolean;
  unlock(): void;
  close(): void;
  /** For a file that was only read. If its name is gone, closing it frees its space, which can take a while. */
  closeInBackground(): void;
}

export type EntryKind = 'file' | 'directory' | 'link' | 'other';

export interface DiskEntry {
  name: string;
  kind: EntryKind;
}

export interface DiskStat {
  kind: EntryKind;
  size: number;
  modifiedMs: number;
  /** Permission bits. */
  mode: number;
  ownerId: number;
  device: number;
  inode: number;
}

export interface DiskSpace {
  totalBytes: number;
  freeBytes: number;
  /** The file system's magic number, as statfs(2) gives it. */
  type: number;
}

export function isSameFile(a: DiskStat | undefined, b: DiskStat | undefined): boolean {
  return a !== undefined && a.device === b?.device && a.inode === b.inode;
}
