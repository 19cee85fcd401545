// One mirror of a log: a directory that holds the file `log`, a lock, and while an epoch begins, `next-EPOCH`.
import { dirname, join } from 'node:path';
import { errorCode, isSystemError } from '../base/errors.js';
import { MIB } from '../base/units.js';
import { type Disk, type DiskFile, type DiskStat, isSameFile } from '../disk/disk.js';
import { FileLock } from '../disk/file-lock.js';
import { decodeOpening, FRAME_HEADER_BYTES, frameBytesOf, type Opening } from './log-format.js';

/** Where a log may have a mirror. */
export interface LogSite {
  id: string;
  directory: string;
  /** Called when the disk is full, before the write is tried once more. */
  makeRoom(): void;
}

const NEXT = 'next-';
/** The last close of a log that has been replaced takes about a millisecond for each of these. */
const SLOW_TO_FREE_BYTES = 4 * MIB;
const probe = Buffer.alloc(1);

export class LogMirror {
  /** Undefined while the file is missing or its opening is damaged. Such a mirror has no vote. */
  opening: Opening | undefined;
  /** Where the records start. */
  start = 0;
  /** As of the last `refresh`, or this process's last write. */
  size = 0;
  private readonly path: string;
  private reader: DiskFile | undefined;
  private writer: DiskFile | undefined;
  /** Of the open file. A handle that has failed has none, so that the next `refresh` opens the file again. */
  private identity: DiskStat | undefined;
  private fileLock: FileLock | undefined;

  constructor(
    private readonly disk: Disk,
    readonly site: LogSite,
  ) {
    this.path = join(site.directory, 'log');
  }

  /** False after a read has failed, since the records that it hid may be in no other mirror in reach. */
  get canVote(): boolean {
    return this.opening !== undefined && this.identity !== undefined;
  }

  refresh(): void {
    try {
      const stat = this.disk.stat(this.path);
      if (stat && this.opening && isSameFile(stat, this.identity)) {
        this.size = stat.size;
        return;
      }
      this.closeLog();
      if (!stat) return;
      this.reader = this.disk.open(this.path, 'read');
      this.identity = this.reader.stat();
      this.size = this.identity.size;
      this.start = frameBytesOf(this.read(0, FRAME_HEADER_BYTES)) ?? 0;
      this.opening = decodeOpening(this.read(0, this.start));
    } catch (error) {
      if (!isSystemError(error)) throw error;
      this.closeLog();
    }
  }

  /** Reads the opening again, which `refresh` does only for another file. */
  hasSoundOpening(): boolean {
    return decodeOpening(this.read(0, this.start)) !== undefined;
  }

  /** Short if the file is, and empty if the disk cannot read it. */
  read(start: number, end = this.size): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(end, this.size) - start));
    try {
      return bytes.subarray(0, this.reader!.read(bytes, start));
    } catch {
      this.identity = undefined;
      return bytes.subarray(0, 0);
    }
  }

  /** One read, since every change to a log makes its file longer. */
  hasGrown(): boolean {
    try {
      return !this.canVote || this.reader!.read(probe, this.size) > 0;
    } catch {
      return true;
    }
  }

  /** Makes the directory if it is missing, but never the chunkserver above it. */
  async lock(onLongWait: (holder: string) => void): Promise<void> {
    for (;;) {
      if (!this.fileLock && !this.disk.stat(this.site.directory)) await this.makeDirectory();
      this.fileLock ??= this.withRoom(() => new FileLock(this.disk, join(this.site.directory, 'lock')));
      await this.fileLock.acquire(onLongWait);
      if (this.fileLock.isInPlace()) return;
      this.fileLock.close();
      this.fileLock = undefined;
    }
  }

  unlock(): void {
    this.fileLock?.release();
  }

  write(bytes: Uint8Array, position: number): void {
    this.writer ??= this.disk.open(this.path, 'update');
    this.withRoom(() => this.writer!.write(bytes, position));
    this.size = Math.max(this.size, position + bytes.length);
  }

  sync(): Promise<void> {
    return this.writer!.sync();
  }

  /** The epochs that were prepared here and never installed. */
  preparedEpochs(): number[] {
    const names = this.disk.list(this.site.directory).map(({ name }) => name);
    return names.filter((name) => name.startsWith(NEXT)).map((name) => Number(name.slice(NEXT.length)));
  }

  /** Writes an epoch's file beside the log. Its durable name is this mirror's promise that no writer will miss it. */
  async prepare(epoch: number, contents: Uint8Array): Promise<void> {
    if (this.opening) this.write(probe, this.size); // Readers that hold the old file see it grow, and look again.
    const file = this.withRoom(() => this.disk.open(this.nextPath(epoch), 'create'));
    try {
      this.withRoom(() => file.write(contents, 0));
      await file.sync();
    } finally {
      file.close();
    }
    await this.disk.syncDirectory(this.site.directory);
  }

  async install(epoch: number): Promise<void> {
    this.disk.rename(this.nextPath(epoch), this.path);
    await this.disk.syncDirectory(this.site.directory);
    for (const older of this.preparedEpochs()) this.discard(older);
  }

  discard(epoch: number): void {
    this.disk.remove(this.nextPath(epoch));
  }

  close(): void {
    this.closeLog();
    this.fileLock?.close();
    this.fileLock = undefined;
  }

  private async makeDirectory(): Promise<void> {
    try {
      this.withRoom(() => this.disk.makeDirectory(this.site.directory));
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
    await this.disk.syncDirectory(dirname(this.site.directory));
  }

  private withRoom<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (errorCode(error) !== 'ENOSPC') throw error;
      this.site.makeRoom();
      return work();
    }
  }

  private nextPath(epoch: number): string {
    return join(this.site.directory, NEXT + epoch);
  }

  private closeLog(): void {
    this.writer?.close();
    if (this.size > SLOW_TO_FREE_BYTES) this.reader?.closeInBackground();
    else this.reader?.close();
    this.reader = this.writer = this.opening = this.identity = undefined;
  }
}
