// An exclusive kernel lock that is fair and names its holder. It dies with its process, so no time-out ever breaks it.
//
// A waiter polls, because a wait in the kernel would hold one of the few threads that this process needs to sync what
// it has already locked. It first takes a second lock, the turnstile, which a holder that comes back for more must
// pass as well: so a busy writer cannot starve the others.
import { type Disk, type DiskFile, type DiskStat, isSameFile } from './disk.js';

const HOLDER_BYTES = 96;
const LONG_WAIT_MS = 3000;
const MAX_POLL_MS = 16;

export class FileLock {
  private readonly file: DiskFile;
  private readonly turnstile: DiskFile;
  private readonly identity: DiskStat;

  constructor(
    private readonly disk: Disk,
    private readonly path: string,
  ) {
    this.file = disk.open(path, 'ensure');
    try {
      this.identity = this.file.stat();
      this.turnstile = disk.open(`${path}-turnstile`, 'ensure');
    } catch (error) {
      this.file.close();
      throw error;
    }
  }

  /** `onLongWait` is told once who holds the lock. */
  async acquire(onLongWait: (holder: string) => void): Promise<void> {
    let warnAt = Date.now() + LONG_WAIT_MS;
    const pause = (ms: number): Promise<void> => {
      if (Date.now() > warnAt) {
        warnAt = Number.POSITIVE_INFINITY;
        onLongWait(this.readHolder().toString().trim() || 'another process');
      }
      return new Promise((resolve) => setTimeout(resolve, ms));
    };
    for (let ms = 1; !this.turnstile.tryLock('exclusive'); ms = Math.min(2 * ms, MAX_POLL_MS)) await pause(ms);
    try {
      for (let polls = 0; !this.file.tryLock('exclusive'); polls++) await pause(polls < 100 ? 1 : MAX_POLL_MS);
    } finally {
      this.turnstile.unlock();
    }
    this.signAsHolder();
  }

  tryAcquire(): boolean {
    const isFree = this.file.tryLock('exclusive');
    if (isFree) this.signAsHolder();
    return isFree;
  }

  /** False once the file has been removed or its disk has gone, after which this lock excludes nobody. */
  isInPlace(): boolean {
    return isSameFile(this.identity, this.disk.stat(this.path));
  }

  release(): void {
    this.file.unlock();
  }

  close(): void {
    this.file.close();
    this.turnstile.close();
  }

  private readHolder(): Buffer {
    const holder = Buffer.alloc(HOLDER_BYTES, ' ');
    this.file.read(holder, 0);
    return holder;
  }

  private signAsHolder(): void {
    const name = Buffer.alloc(HOLDER_BYTES, ' ');
    name.write(`process ${process.pid} (${process.argv.slice(2, 4).join(' ') || process.title})`);
    try {
      if (!this.readHolder().equals(name)) this.file.write(name, 0);
    } catch {
      // The name is a courtesy, and a full disk must still be lockable.
    }
  }
}
