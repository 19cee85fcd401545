// Answers questions about names from the master's records.
import { pack, unpack } from '../base/message-pack.js';
import { type FileStatus, type ListOptions, type NamespaceReader, SYSTEM_ROOT, type Usage } from './api.js';
import {
  DIRECTORY_MODE,
  type DirectoryEntry,
  decodeEntry,
  type Entry,
  type FileEntry,
  SYSTEM_ROOT_ID,
  USER_ROOT_ID,
} from './entries.js';
import { sizeOf } from './extents.js';
import { childPath, joinNames, type Names, refusal, SNAPSHOTS, splitPath } from './paths.js';
import { METADATA, type Records, ROOTS } from './records.js';

/** Pages grow, since many callers want only the first few records. */
const FIRST_PAGE_ENTRIES = 16;
const MAX_PAGE_ENTRIES = 1024;

/** An entry, and where it is kept. */
export interface Node<E extends Entry = Entry> {
  folder: number;
  name: string;
  entry: E;
}

/** Whether a listing enters directories, and the name at which it starts. */
interface Reach {
  isDeep: boolean;
  first?: string;
}

export abstract class Namespace implements NamespaceReader {
  abstract readonly userDirectory: string;
  protected abstract readonly chunkBytes: number;

  /** The newest state. It is valid only until the caller awaits or yields. */
  protected abstract records(): Records;

  stat(path: string): FileStatus | undefined {
    const names = this.split(path);
    const node = this.find(names);
    return node && this.statusOf(joinNames(names), names.length > 1 ? node.name : '', node.entry);
  }

  list(path: string, { after = '' }: ListOptions = {}): Iterable<FileStatus> {
    return this.statuses(this.split(path), { isDeep: false, first: `${after}\0` });
  }

  walk(path: string): Iterable<FileStatus> {
    return this.statuses(this.split(path), { isDeep: true });
  }

  usage(path: string): Usage {
    const usage = { files: 0, directories: 0, bytes: 0, replicatedBytes: 0 };
    for (const { entry } of this.tree(this.split(path))) {
      if (entry.kind === 'directory') usage.directories++;
      else {
        const size = sizeOf(entry.extents);
        usage.files++;
        usage.bytes += size;
        usage.replicatedBytes += size * entry.replication;
      }
    }
    return usage;
  }

  listSnapshots(directory: string): FileStatus[] {
    const names = this.split(directory);
    this.directoryAt(names);
    return this.find([...names, SNAPSHOTS]) ? [...this.statuses([...names, SNAPSHOTS], { isDeep: false })] : [];
  }

  getRecord(key: string): unknown {
    const value = this.records().get(METADATA, key);
    return value === undefined ? undefined : unpack(pack(value)); // A copy, which the caller may change.
  }

  listRecords(prefix: string): [string, unknown][] {
    const found: [string, unknown][] = [];
    const records = this.records();
    for (const record of pages(() => records, METADATA, prefix)) {
      if (!record[0].startsWith(prefix)) break;
      found.push(record);
    }
    return found;
  }

  protected split(path: string): Names {
    return splitPath(path, this.userDirectory);
  }

  protected find(names: Names): Node | undefined {
    const records = this.records();
    const { trail } = records;
    const last = names.length - 1;
    let depth = 0;
    while (depth < last && trail[depth]?.name === names[depth]) depth++;
    for (; ; depth++) {
      const name = names[depth]!;
      const node = depth === 0 ? rootOf(records, name) : nodeIn(records, trail[depth - 1]!.folder, name);
      if (depth === last) return node;
      if (node?.entry.kind !== 'directory') return undefined;
      trail.length = depth;
      trail.push({ name, folder: node.entry.id });
    }
  }

  protected nodeAt(names: Names): Node {
    const node = this.find(names);
    if (!node) throw refusal('NO_SUCH_FILE', names);
    return node;
  }

  protected directoryAt(names: Names): Node<DirectoryEntry> {
    const node = this.nodeAt(names);
    if (node.entry.kind !== 'directory') throw refusal('NOT_A_DIRECTORY', names);
    return node as Node<DirectoryEntry>;
  }

  protected fileAt(names: Names): Node<FileEntry> {
    const node = this.nodeAt(names);
    if (node.entry.kind !== 'file') throw refusal('IS_A_DIRECTORY', names);
    return node as Node<FileEntry>;
  }

  /** With `.snapshot`, if it is there. */
  protected *children(folder: number, first = ''): Generator<Node> {
    for (const [name, value] of pages(() => this.records(), folder, first)) {
      yield { folder, name, entry: decodeEntry(value) };
    }
  }

  /** Depth first, each directory ahead of its entries. `enter` sees each node first, and may leave it out. */
  protected *descend(
    folder: number,
    path: string,
    enter: (node: Node, directory: string) => boolean = ({ name }) => name !== SNAPSHOTS,
    { isDeep, first }: Reach = { isDeep: true },
  ): Generator<Node & { path: string }> {
    const stack = [{ path, nodes: this.children(folder, first) }];
    for (let level = stack.at(-1); level; level = stack.at(-1)) {
      const { done, value: node } = level.nodes.next();
      if (done) stack.pop();
      if (done || !enter(node, level.path)) continue;
      const { name, entry } = node;
      const below = childPath(level.path, name);
      yield { folder: node.folder, name, entry, path: below };
      if (isDeep && entry.kind === 'directory') stack.push({ path: below, nodes: this.children(entry.id) });
    }
  }

  /** A node, and all below it but for snapshots. */
  protected *tree(names: Names): Generator<Node> {
    const node = this.nodeAt(names);
    yield node;
    if (node.entry.kind === 'directory') yield* this.descend(node.entry.id, joinNames(names));
  }

  protected statusOf(path: string, name: string, entry: Entry): FileStatus {
    const { kind, mode, modifiedMs } = entry;
    if (kind === 'directory') return { path, name, kind, size: 0, replication: 0, chunkBytes: 0, mode, modifiedMs };
    const { replication, extents } = entry;
    return { path, name, kind, size: sizeOf(extents), replication, chunkBytes: this.chunkBytes, mode, modifiedMs };
  }

  private statuses(names: Names, reach: Reach): Iterable<FileStatus> {
    const nodes = this.descend(this.directoryAt(names).entry.id, joinNames(names), undefined, reach);
    return (function* (namespace: Namespace) {
      for (const { path, name, entry } of nodes) yield namespace.statusOf(path, name, entry);
    })(this);
  }
}

export function nodeIn(records: Records, folder: number, name: string): Node | undefined {
  const value = records.get(folder, name);
  return value === undefined ? undefined : { folder, name, entry: decodeEntry(value) };
}

export function rootOf(records: Records, root: string): Node<DirectoryEntry> {
  const [name, id] = root === SYSTEM_ROOT ? ['system', SYSTEM_ROOT_ID] : ['', USER_ROOT_ID];
  const untouched: DirectoryEntry = { kind: 'directory', mode: DIRECTORY_MODE, modifiedMs: 0, id };
  return (nodeIn(records, ROOTS, name) as Node<DirectoryEntry>) ?? { folder: ROOTS, name, entry: untouched };
}

export function* pages(records: () => Records, folder: number, first: string): Generator<[string, unknown]> {
  for (let from = first, size = FIRST_PAGE_ENTRIES; ; size = Math.min(4 * size, MAX_PAGE_ENTRIES)) {
    const page = records().page(folder, from, size);
    yield* page;
    if (page.length < size) return;
    from = `${page.at(-1)![0]}\0`;
  }
}
