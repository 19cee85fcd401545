import { concerning, PathError } from '../path-error.js';
import { type Entry, isWithin } from '../place.js';
import { StoreFileSystem } from '../store-file-system.js';
import type { Trash } from './trash.js';

/**
 * Moves an entry to `trash` and returns its path there. With no trash given, or if it is in the trash already, it is
 * deleted for good.
 */
export async function remove(entry: Entry, recursive: boolean, trash: Trash | undefined): Promise<string | undefined> {
  const { fs, path, shown, status } = entry;
  if (status.kind === 'directory' && !status.linkTarget && !recursive) {
    throw new PathError('IS_A_DIRECTORY', shown, { remedy: 'Add -r to remove it with all that it holds.' });
  }
  if (trash && !(fs instanceof StoreFileSystem)) {
    throw new PathError('NO_TRASH', shown, {
      reason: 'Is not in the store, and only the store has a trash',
      remedy: 'Add -skipTrash to delete it for good.',
    });
  }
  if (trash && !isWithin(path, trash.directory)) return concerning(entry, trash.add(path));
  if (path === '/') throw new PathError('INVALID_PATH', shown, { reason: 'Is the root, which cannot be removed' });
  await concerning(entry, fs.remove(path, { recursive }));
  return undefined;
}

export async function removeEmptyDirectory(entry: Entry): Promise<void> {
  if (entry.status.kind !== 'directory' || entry.status.linkTarget) throw new PathError('NOT_A_DIRECTORY', entry.shown);
  await concerning(entry, entry.fs.remove(entry.path));
}
