// The steps of which every change to the namespace is made. They alone write entries, so they keep the ledger true.
import { KIB } from '../base/units.js';
import type { Attributes, Extent } from './api.js';
import {
  DIRECTORY_MODE,
  type DirectoryEntry,
  type Entry,
  encodeEntry,
  type FileEntry,
  type Ledger,
  readLedger,
  writeLedger,
} from './entries.js';
import { sizeOf } from './extents.js';
import { Namespace, type Node, nodeIn, rootOf } from './namespace.js';
import { checkNewName, type Names, refusal, SNAPSHOTS } from './paths.js';
import type { Records } from './records.js';

/** What a replica takes up on a disk, however small it is. */
const EXTENT_OVERHEAD_BYTES = 4 * KIB;

export abstract class NamespaceEditor extends Namespace {
  protected readonly nowMs = Date.now();
  private ownLedger: Ledger | undefined;

  constructor(
    readonly state: Records,
    readonly userDirectory: string,
    protected readonly chunkBytes: number,
  ) {
    super();
  }

  /** To change. */
  get ledger(): Ledger {
    if (!this.ownLedger) {
      this.ownLedger = { ...readLedger(this.state) };
      writeLedger(this.state, this.ownLedger);
    }
    return this.ownLedger;
  }

  protected records(): Records {
    return this.state;
  }

  /** The names of a path that is about to be changed. */
  protected writable(path: string): Names {
    const names = this.split(path);
    if (names.includes(SNAPSHOTS)) throw refusal('READ_ONLY', names);
    return names;
  }

  protected update({ folder, name }: Omit<Node, 'entry'>, entry: Entry): void {
    this.state.set(folder, name, encodeEntry(entry));
  }

  protected insert<E extends Entry>(folder: number, name: string, entry: E): Node<E> {
    this.update({ folder, name }, entry);
    this.ledger.entries++;
    return { folder, name, entry };
  }

  /** Takes away a name, and leaves what it stood for to the caller. */
  protected detach({ folder, name }: Node): void {
    this.state.set(folder, name, undefined);
    this.ledger.entries--;
  }

  protected touch(directory: Node<DirectoryEntry>): void {
    if (directory.entry.modifiedMs !== this.nowMs)
      this.update(directory, { ...directory.entry, modifiedMs: this.nowMs });
  }

  protected newDirectory({ mode = DIRECTORY_MODE, modifiedMs = this.nowMs }: Attributes): DirectoryEntry {
    const id = this.ledger.nextDirectoryId++;
    this.state.declareNew(id);
    return { kind: 'directory', mode, modifiedMs, id };
  }

  /** The directory at `names`, made along with any that are missing above it. It changes nothing if it refuses. */
  protected ensureDirectory(names: Names, attributes: Attributes = {}): Node<DirectoryEntry> {
    const existing = this.find(names);
    if (existing?.entry.kind === 'directory') return existing as Node<DirectoryEntry>;
    let directory = rootOf(this.state, names[0]!);
    let depth = 1;
    for (; depth < names.length; depth++) {
      const node = nodeIn(this.state, directory.entry.id, names[depth]!);
      if (!node) break;
      if (node.entry.kind !== 'directory') throw refusal('NOT_A_DIRECTORY', names.slice(0, depth + 1));
      directory = node as Node<DirectoryEntry>;
    }
    for (const name of names.slice(depth)) checkNewName(names, name);
    for (; depth < names.length; depth++) {
      this.touch(directory);
      const entry = this.newDirectory(depth === names.length - 1 ? attributes : {});
      directory = this.insert(directory.entry.id, names[depth]!, entry);
    }
    return directory;
  }

  /** Clears the way for a new entry in `parent`. Only a file may replace a file, and only if `overwrite` says so. */
  protected vacate(parent: Node<DirectoryEntry>, names: Names, kind: Entry['kind'], overwrite = false): void {
    const existing = nodeIn(this.state, parent.entry.id, names.at(-1)!);
    if (existing) {
      if (!overwrite || kind !== 'file') throw refusal('FILE_EXISTS', names);
      if (existing.entry.kind !== 'file') throw refusal('IS_A_DIRECTORY', names);
      this.erase(existing, '', false);
    }
    this.touch(parent);
  }

  /** Removes a node and all below it. It changes nothing if it refuses. */
  protected erase(root: Node, path: string, withSnapshots: boolean): void {
    const enter = ({ name }: Node, directory: string): boolean => {
      if (name === SNAPSHOTS && !withSnapshots) throw refusal('HAS_SNAPSHOTS', directory);
      return true;
    };
    for (const node of [root, ...(root.entry.kind === 'directory' ? this.descend(root.entry.id, path, enter) : [])]) {
      this.detach(node);
      if (node.entry.kind === 'file') this.charge(node.entry.extents);
    }
  }

  /** A copy of an entry and all below it but for snapshots, which has no name yet. */
  protected duplicate(entry: Entry, preserve: boolean): Entry {
    const copyOf = (each: Entry): Entry => {
      const modifiedMs = preserve ? each.modifiedMs : this.nowMs;
      return each.kind === 'file' ? { ...each, modifiedMs } : this.newDirectory({ mode: each.mode, modifiedMs });
    };
    const root = copyOf(entry);
    if (entry.kind !== 'directory' || root.kind !== 'directory') return root;
    const twins = new Map([[entry.id, root.id]]);
    for (const node of this.descend(entry.id, '')) {
      const { entry: copy } = this.insert(twins.get(node.folder)!, node.name, copyOf(node.entry));
      if (copy.kind === 'directory') twins.set((node.entry as DirectoryEntry).id, copy.id);
    }
    return root;
  }

  /** Gives a file new contents. `dropped` is the part of the old that they leave out. */
  protected rewrite(file: Node<FileEntry>, extents: readonly Extent[], dropped: readonly Extent[]): void {
    this.update(file, { ...file.entry, extents, modifiedMs: this.nowMs });
    this.charge(dropped);
  }

  private charge(dropped: readonly Extent[]): void {
    if (dropped.length > 0) this.ledger.garbage += sizeOf(dropped) + dropped.length * EXTENT_OVERHEAD_BYTES;
  }
}
