// The Disk that is the operating system's own.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { errorCode } from '../base/errors.js';
import type { Disk, DiskFile, DiskStat, EntryKind, LockMode, OpenMode } from './disk.js';

const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL } = fs.constants;
const OPEN_FLAGS: Record<OpenMode, number> = {
  read: O_RDONLY,
  update: O_RDWR,
  create: O_RDWR | O_CREAT | O_EXCL,
  ensure: O_RDWR | O_CREAT,
};

const write = promisify(fs.write);
const fsync = promisify(fs.fsync);
const fdatasync = promisify(fs.fdatasync);

export const nodeDisk: Disk = {
  open: (path, mode) => new NodeFile(fs.openSync(path, OPEN_FLAGS[mode])),
  stat(path) {
    try {
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      return stats && statOf(stats);
    } catch (error) {
      if (errorCode(error) === 'ENOTDIR') return undefined;
      throw error;
    }
  },
  list: (directory) =>
    fs.readdirSync(directory, { withFileTypes: true }).map((entry) => ({ name: entry.name, kind: kindOf(entry) })),
  readFile: (path) => fs.readFileSync(path),
  writeFile: (path, data) => fs.writeFileSync(path, data),
  makeDirectory(path, options = {}) {
    fs.mkdirSync(path, { recursive: options.parents ?? false, mode: options.mode });
  },
  makeTemporaryDirectory: (prefix) => fs.mkdtempSync(prefix),
  rename: (from, to) => fs.renameSync(from, to),
  remove: (path) => fs.rmSync(path, { recursive: true, force: true }),
  async syncDirectory(path) {
    const fd = fs.openSync(path, O_RDONLY);
    await fsync(fd).finally(() => fs.closeSync(fd));
  },
  setMode: (path, mode) => fs.chmodSync(path, mode),
  realPath: (path) => fs.realpathSync.native(path),
  space(path) {
    const { bsize, blocks, bavail, type } = fs.statfsSync(path);
    return { totalBytes: blocks * bsize, freeBytes: bavail * bsize, type };
  },
};

function statOf(stats: fs.Stats): DiskStat {
  const { size, mtimeMs: modifiedMs, uid: ownerId, dev: device, ino: inode } = stats;
  return { kind: kindOf(stats), size, modifiedMs, mode: stats.mode & 0o7777, ownerId, device, inode };
}

function kindOf(entry: fs.Stats | fs.Dirent): EntryKind {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'directory';
  return entry.isSymbolicLink() ? 'link' : 'other';
}

interface LockAddon {
  /** Throws EAGAIN if another holds it. A length of 0 is the whole file. */
  tryLock(fd: number, offset: 0, length: 0, isExclusive: boolean): void;
  unlock(fd: number, offset: 0, length: 0): void;
}

let lockAddon: LockAddon | undefined;

/**
 * Loaded on first use: a process that takes no lock needs no native code. The package's own loader would add 10 ms to
 * every command, so its binary is named directly, which is one reason that its version is pinned.
 */
function locks(): LockAddon {
  const binary = `fs-native-extensions/prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;
  lockAddon ??= createRequire(import.meta.url)(binary) as LockAddon;
  return lockAddon;
}

class NodeFile implements DiskFile {
  /** Its owner, and each write in the background: the descriptor must not be reused while one might still start. */
  private users = 1;

  constructor(private readonly fd: number) {}

  read(target: Uint8Array, position: number): number {
    let done = 0;
    while (done < target.length) {
      const count = fs.readSync(this.fd, target, done, target.length - done, position + done);
      if (count === 0) break;
      done += count;
    }
    return done;
  }

  write(data: Uint8Array, position: number): void {
    for (let done = 0; done < data.length; ) {
      done += fs.writeSync(this.fd, data, done, data.length - done, position + done);
    }
  }

  async writeInBackground(data: Uint8Array, position: number): Promise<void> {
    this.users++;
    try {
      for (let done = 0; done < data.length; ) {
        done += (await write(this.fd, data, done, data.length - done, position + done)).bytesWritten;
      }
    } finally {
      this.close();
    }
  }

  size(): number {
    return fs.fstatSync(this.fd).size;
  }

  stat(): DiskStat {
    return statOf(fs.fstatSync(this.fd));
  }

  truncate(size: number): void {
    fs.ftruncateSync(this.fd, size);
  }

  sync(): Promise<void> {
    return fdatasync(this.fd);
  }

  tryLock(mode: LockMode): boolean {
    try {
      locks().tryLock(this.fd, 0, 0, mode === 'exclusive');
      return true;
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return false;
      throw error;
    }
  }

  unlock(): void {
    locks().unlock(this.fd, 0, 0);
  }

  close(): void {
    if (--this.users === 0) fs.closeSync(this.fd);
  }

  closeInBackground(): void {
    if (--this.users === 0) fs.close(this.fd, () => {});
  }
}
