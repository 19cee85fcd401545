import type { FileStatus, NamespaceReader } from '../dfs/api.js';
import { refusal } from '../dfs/paths.js';

/** The first `count` entries whose names come after `after`. */
export function pageOf(
  names: NamespaceReader,
  directory: string,
  after: string | undefined,
  count: number,
): { entries: FileStatus[]; hasMore: boolean } {
  const entries: FileStatus[] = [];
  for (const entry of names.list(directory, { after })) {
    if (entries.length === count) return { entries, hasMore: true };
    entries.push(entry);
  }
  return { entries, hasMore: false };
}

export function statusAt(names: NamespaceReader, path: string): FileStatus {
  const status = names.stat(path);
  if (!status) throw refusal('NO_SUCH_FILE', path);
  return status;
}
