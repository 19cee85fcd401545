import type { FileStatus, NamespaceReader } from '../dfs/api.js';
import { refusal } from '../dfs/paths.js';

export function statusAt(names: NamespaceReader, path: string): FileStatus {
  const status = names.stat(path);
  if (!status) throw refusal('NO_SUCH_FILE', path);
  return status;
}

/** The first `count` entries of a directory whose names come after `after`. */
export function entriesAfter(names: NamespaceReader, directory: string, after: string, count: number): FileStatus[] {
  const entries: FileStatus[] = [];
  const bound = Buffer.from(after);
  for (const entry of names.list(directory)) {
    if (bound.compare(Buffer.from(entry.name)) < 0 && entries.push(entry) === count) break;
  }
  return entries;
}
