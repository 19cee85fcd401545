// The user's files on their way to executors. A parcel is one file that Spark distributes, holding the contents of its
// entries one after another. Each path is sent once in a job.
import { dirname, join } from 'node:path';
import { MIB } from '../../base/units.js';
import type { DiskFile } from '../../disk/disk.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { makeLink } from '../../disk/streams.js';
import { LocalFileSystem } from '../../io/local-file-system.js';
import { PathError } from '../../io/path-error.js';
import { type Entry, entriesIn, entryAt } from '../../io/place.js';
import type { NeedsFiles } from '../../io/shipped.js';
import { walk } from '../../io/walk.js';

export interface Parcel {
  name: string;
  entries: ParcelEntry[];
}

type ParcelEntry = { path: string } & (
  | { kind: 'file'; size: number; mode: number }
  | { kind: 'directory' }
  | { kind: 'link'; target: string }
);

/** Up to the end of the name of the innermost package. */
const PACKAGE_ROOT = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;

/** All that the objects within a stage's arguments ask for. */
export function filesNeededBy(args: unknown): string[] {
  const objects = new Set<unknown>([args]);
  for (const value of objects) {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    for (const member of Object.values(value)) if (typeof member === 'object') objects.add(member);
  }
  return [...objects].flatMap((value) => (value as NeedsFiles | undefined)?.filesToShip ?? []);
}

export class Packer {
  readonly parcels: Parcel[] = [];
  private readonly seen = new Set<string>();
  /** Scripts run in the current directory, which must be there even if nothing in it is. */
  private entries: ParcelEntry[] = [{ kind: 'directory', path: process.cwd() }];

  constructor(private readonly directory: string) {}

  /** Packs what no earlier parcel holds. Returns the paths of all parcels. */
  async pack(paths: readonly string[]): Promise<string[]> {
    for (const path of paths) {
      const root = PACKAGE_ROOT.exec(path)?.[0];
      await (root && disk.stat(join(root, 'package.json')) ? this.addPackage(root) : this.addTree(path));
    }
    if (this.entries.length > 0) this.write({ name: `sengi-parcel-${this.parcels.length}`, entries: this.entries });
    this.entries = [];
    return this.parcels.map(({ name }) => join(this.directory, name));
  }

  private async addTree(path: string, isWanted = (_entry: Entry) => true): Promise<void> {
    const root = await entryAt({ fs: new LocalFileSystem(), path, shown: path });
    if (root === undefined)
      throw new PathError('NO_SUCH_FILE', path, { reason: 'Cannot be shipped, as it does not exist' });
    const list = async (directory: Entry): Promise<Entry[]> => (await entriesIn(directory)).filter(isWanted);
    for await (const { path, status } of walk(root, { followLinks: true, list })) {
      const { kind, size, mode } = status;
      if (kind !== 'other' && this.isNew(path)) this.entries.push({ kind, path, size, mode });
    }
  }

  /** With the packages that it depends on, where Node finds them. pnpm puts links there. */
  private async addPackage(path: string): Promise<void> {
    if (!this.isNew(`${path}/`)) return;
    const root = disk.realPath(path);
    if (root !== path) {
      this.entries.push({ kind: 'link', path, target: root });
      return this.addPackage(root);
    }
    await this.addTree(root, ({ status }) => !['node_modules', '.git'].includes(status.name));
    const manifest = JSON.parse(disk.readFile(join(root, 'package.json')).toString());
    const names = Object.keys({
      ...manifest.dependencies,
      ...manifest.optionalDependencies,
      ...manifest.peerDependencies,
    });
    for (const name of names) {
      const found = findPackage(name, root);
      if (found) await this.addPackage(found);
    }
  }

  private isNew(key: string): boolean {
    return !this.seen.has(key) && Boolean(this.seen.add(key));
  }

  private write(parcel: Parcel): void {
    using(disk.open(join(this.directory, parcel.name), 'create'), (packed) => {
      for (const entry of parcel.entries) {
        if (entry.kind !== 'file') continue;
        entry.size = using(disk.open(entry.path, 'read'), (file) => append(file, 0, entry.size, packed));
      }
    });
    this.parcels.push(parcel);
  }
}

/** Several processes may unpack the same parcel at once. Each file appears whole, and a mark says when all have. */
export function unpack({ name, entries }: Parcel, from: string, root: string): void {
  const mark = join(root, `.${name}`);
  if (disk.stat(mark)) return;
  using(disk.open(join(from, name), 'read'), (packed) => {
    let position = 0;
    for (const entry of entries) {
      const path = join(root, entry.path);
      disk.makeDirectory(entry.kind === 'directory' ? path : dirname(path), { parents: true });
      if (entry.kind === 'directory') continue;
      const partial = `${path}.${process.pid}.partial`;
      if (entry.kind === 'link') makeLink(join(root, entry.target), partial);
      else {
        position += using(disk.open(partial, 'create'), (file) => append(packed, position, entry.size, file));
        disk.setMode(partial, entry.mode | 0o600);
      }
      disk.rename(partial, path);
    }
  });
  disk.writeFile(mark, '');
}

function findPackage(name: string, from: string): string | undefined {
  const path = join(from, 'node_modules', name);
  if (disk.stat(join(path, 'package.json'))) return path;
  return from === '/' ? undefined : findPackage(name, dirname(from));
}

/** Returns the bytes copied, which are fewer if `from` ends early. */
function append(from: DiskFile, start: number, length: number, to: DiskFile): number {
  const buffer = Buffer.allocUnsafe(Math.min(length, MIB));
  let copied = 0;
  for (let count = 1; copied < length && count > 0; copied += count) {
    count = from.read(buffer.subarray(0, length - copied), start + copied);
    to.write(buffer.subarray(0, count), to.size());
  }
  return copied;
}

function using<T>(file: DiskFile, work: (file: DiskFile) => T): T {
  try {
    return work(file);
  } finally {
    file.close();
  }
}
