// The master's state as keys and values of the LSM tree, with the changes of one transaction laid over it.
//
// 0                       6
// | folder u48, big-endian | name in UTF-8 |   →   a MessagePack value
//
// A folder is a directory's id, or one of the few below. So a directory's entries lie together in order, and renaming
// a directory moves one key however much is under it.
import { pack, unpack } from '../base/message-pack.js';
import { WriteBatch } from '../lsm/entry.js';
import type { LsmTree } from '../lsm/tree.js';

/** Holds the ledger. */
export const BOOKS = 0;
/** Metadata records, by key. */
export const METADATA = 1;
/** The ids of tablet logs. */
export const KEPT_LOGS = 2;
/** The entries of the two roots. This folder and all after it hold entries. */
export const ROOTS = 3;

const FOLDER_BYTES = 6;
const MAX_REMEMBERED = 4096;

export class Records {
  /** Undefined stands for a deletion. */
  private readonly changes = new Map<number, Map<string, unknown>>();
  private readonly remembered = new Map<number, Map<string, unknown>>();
  /** The names of the directory that was last looked in, each with its folder. A deletion may have moved any of them. */
  readonly trail: { name: string; folder: number }[] = [];
  private lookUps = 0;
  private readonly newFolders = new Set<number>();

  /** Without a tree, the store is empty. */
  constructor(private readonly tree: LsmTree | undefined) {}

  /** The caller must not change what it gets. */
  get(folder: number, name: string): unknown {
    const changed = this.changes.get(folder);
    if (changed?.has(name)) return changed.get(name);
    if (this.newFolders.has(folder)) return undefined;
    const known = this.remembered.get(folder);
    if (known?.has(name)) return known.get(name);

    const stored = this.tree?.get(keyOf(folder, name));
    const value = stored && unpack(stored);
    if (++this.lookUps % MAX_REMEMBERED === 0) this.remembered.clear();
    else this.remembered.set(folder, (known ?? new Map()).set(name, value));
    return value;
  }

  /** Up to about `limit` records of a folder, in order, from the name `first` on. Fewer means that there are no more. */
  page(folder: number, first: string, limit: number): [name: string, value: unknown][] {
    const changed = this.changes.get(folder);
    const page: [string, unknown][] = [];
    const start = keyOf(folder, first);
    let last: Buffer | undefined;
    const stored = this.newFolders.has(folder) ? undefined : this.tree?.entries({ start, end: keyOf(folder + 1, '') });
    for (const [key, value] of stored ?? []) {
      const name = key.toString('utf8', FOLDER_BYTES);
      if (changed?.has(name) || page.push([name, unpack(value)]) < limit) continue;
      last = key;
      break;
    }
    if (!changed) return page;
    return [...page, ...changed]
      .map((record) => ({ record, key: keyOf(folder, record[0]) }))
      .filter(({ record, key }) => record[1] !== undefined && key.compare(start) >= 0 && !(last?.compare(key) === -1))
      .sort((a, b) => a.key.compare(b.key))
      .map(({ record }) => record);
  }

  /** Every stored record of `folder` and all after it. It does not see changes. */
  *scanFrom(folder: number): Generator<[folder: number, name: string, value: unknown]> {
    for (const [key, value] of this.tree?.entries({ start: keyOf(folder, '') }) ?? []) {
      yield [key.readUIntBE(0, FOLDER_BYTES), key.toString('utf8', FOLDER_BYTES), unpack(value)];
    }
  }

  /** An undefined value deletes the record. */
  set(folder: number, name: string, value: unknown): void {
    if (value === undefined) this.trail.length = 0;
    const changed = this.changes.get(folder) ?? new Map<string, unknown>();
    this.changes.set(folder, changed.set(name, value));
  }

  /** Says that the tree holds nothing in this folder, which spares looking. */
  declareNew(folder: number): void {
    this.newFolders.add(folder);
  }

  /** The changes as one log record, which is empty if there are none. */
  encodeChanges(): Buffer {
    const batch = new WriteBatch();
    for (const [folder, changed] of this.changes) {
      for (const [name, value] of changed) {
        if (value === undefined) batch.delete(keyOf(folder, name));
        else batch.put(keyOf(folder, name), pack(value));
      }
    }
    return batch.bytes();
  }
}

function keyOf(folder: number, name: string): Buffer {
  const key = Buffer.allocUnsafe(FOLDER_BYTES + Buffer.byteLength(name));
  key.writeUIntBE(folder, 0, FOLDER_BYTES);
  key.write(name, FOLDER_BYTES);
  return key;
}
