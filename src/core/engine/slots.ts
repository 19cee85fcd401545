// Jobs that run at once share the machine's cores. Each job with work to do locks a file of its own and writes there
// how many workers it could use; every job then works out the same fair shares from the files that are locked. Nobody
// waits for a lock and no share is below one, so jobs that feed each other cannot deadlock.
//
// 0            8             16
// | wanted f64 | written f64 |     Little-endian. The time tells a job that is suspended, and so uses no core.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isSystemError } from '../base/errors.js';
import { isOwnedByUser, PRIVATE_MODE } from '../dfs/home.js';
import type { DiskFile } from '../disk/disk.js';
import { nodeDisk as disk } from '../disk/node-disk.js';

const REFRESH_MS = 100;
const SUSPENDED_MS = 5000;

export class SlotShare {
  private readonly directory = join(tmpdir(), `sengi-slots-${process.getuid?.()}`);
  private claim: { file: DiskFile; name: string } | undefined;
  private refreshedAt = 0;
  /** What the other jobs want, by the names of their files. */
  private others = new Map<string, number>();

  constructor(private readonly slots: number) {}

  /** How many workers this job may keep busy now, given how many it could. */
  allowance(wanted: number): number {
    try {
      if (Math.abs(Date.now() - this.refreshedAt) >= REFRESH_MS) this.refresh(wanted);
    } catch (error) {
      if (!isSystemError(error)) throw error; // Without the files, a job runs as if it were alone.
    }
    const own = this.claim?.name ?? '';
    return fairShares(this.slots, new Map(this.others).set(own, wanted)).get(own)!;
  }

  /** For when the job has no task to run. */
  release(): void {
    this.claim?.file.close();
    this.claim = undefined;
    this.refreshedAt = 0;
  }

  private refresh(wanted: number): void {
    const now = Date.now();
    this.refreshedAt = now;
    this.others = new Map();
    this.claim ??= this.takeClaim();
    if (this.claim === undefined) return;
    const bytes = Buffer.alloc(16);
    bytes.writeDoubleLE(now, bytes.writeDoubleLE(wanted));
    this.claim.file.write(bytes, 0);
    for (const { name } of disk.list(this.directory)) {
      if (name === this.claim.name) continue;
      const file = disk.open(join(this.directory, name), 'read');
      try {
        const isHeld = !file.tryLock('shared') && file.read(bytes, 0) === bytes.length;
        if (isHeld && now - bytes.readDoubleLE(8) < SUSPENDED_MS) this.others.set(name, bytes.readDoubleLE(0));
      } finally {
        file.close();
      }
    }
  }

  private takeClaim(): SlotShare['claim'] {
    disk.makeDirectory(this.directory, { parents: true, mode: PRIVATE_MODE });
    if (!isOwnedByUser(disk, this.directory)) return undefined;
    for (let number = 0; ; number++) {
      const name = String(number);
      const file = disk.open(join(this.directory, name), 'ensure');
      if (file.tryLock('exclusive')) return { file, name };
      file.close();
    }
  }
}

/** Equal shares of at least one, with what a job cannot use going to the others. */
export function fairShares(slots: number, wanted: ReadonlyMap<string, number>): Map<string, number> {
  const modestFirst = [...wanted].sort(([a, aWants], [b, bWants]) => aWants - bWants || (a < b ? -1 : 1));
  const shares = new Map<string, number>();
  let left = slots;
  for (const [name, wants] of modestFirst) {
    const share = Math.max(1, Math.min(wants, Math.floor(left / (wanted.size - shares.size))));
    shares.set(name, share);
    left -= share;
  }
  return shares;
}
