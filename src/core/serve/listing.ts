import type { FileStatus, NamespaceReader } from '../dfs/api.js';
import { decodeEntry } from '../dfs/entries.js';
import { pages } from '../dfs/namespace.js';
import { childPath, joinNames, refusal, SNAPSHOTS } from '../dfs/paths.js';
import { Store } from '../dfs/store.js';

/** A store whose listings can go on from a name, so that a page costs the same anywhere in a large directory. */
export class PagedStore extends Store {
  /** The first `count` entries whose names come after `after`. */
  listAfter(directory: string, after: string, count: number): FileStatus[] {
    const names = this.split(directory);
    const entries: FileStatus[] = [];
    for (const [name, value] of pages(() => this.records(), this.directoryAt(names).entry.id, `${after}\0`, count)) {
      if (name !== SNAPSHOTS) entries.push(this.statusOf(childPath(joinNames(names), name), name, decodeEntry(value)));
      if (entries.length === count) break;
    }
    return entries;
  }
}

export function statusAt(names: NamespaceReader, path: string): FileStatus {
  const status = names.stat(path);
  if (!status) throw refusal('NO_SUCH_FILE', path);
  return status;
}
