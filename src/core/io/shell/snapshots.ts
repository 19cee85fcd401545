import { posix } from 'node:path';
import { snapshotNameForNow } from '../../dfs/paths.js';
import type { Place } from '../place.js';
import { requireStore } from '../store-file-system.js';

/** Returns the path under which the snapshot can be read. */
export async function createSnapshot(directory: Place, name = snapshotNameForNow('s')): Promise<string> {
  await requireStore(directory, 'snapshots').store.createSnapshot(directory.path, name);
  return posix.join(directory.path, '.snapshot', name);
}

/** Loses nothing: what the directory holds now goes into a new snapshot, whose name is returned. */
export async function restoreSnapshot(directory: Place, name: string): Promise<string> {
  const previous = snapshotNameForNow('before-restore-');
  await requireStore(directory, 'snapshots').store.transact((transaction) => {
    transaction.createSnapshot(directory.path, previous);
    transaction.restoreSnapshot(directory.path, name);
  });
  return previous;
}
