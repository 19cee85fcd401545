import { asPathError, PathError } from './path-error.js';
import { type Entry, entriesIn } from './place.js';

export interface WalkOptions {
  /** Follow local links to directories. A link back to a directory on the way down is an error. */
  followLinks?: boolean;
  /** What a directory holds, in the order wanted. By default all its entries, by name. */
  list?: (directory: Entry) => Promise<Entry[]>;
  /** Told of a directory that cannot be listed, after which the walk goes on. By default the walk fails. */
  onError?: (error: unknown) => void;
}

/** `root` and everything under it, each directory just before its contents. Memory follows depth and width, not size. */
export async function* walk(root: Entry, options: WalkOptions = {}): AsyncGenerator<Entry> {
  const { followLinks = false, list = entriesIn, onError } = options;
  const levels = [{ pending: [root], realPath: '' }];
  while (levels.length > 0) {
    const level = levels.at(-1)!;
    const entry = level.pending.pop();
    if (!entry) {
      levels.pop();
      continue;
    }
    yield entry;
    const { kind, name, linkTarget } = entry.status;
    if (kind !== 'directory' || (linkTarget && !followLinks && entry !== root)) continue;
    try {
      const realPath = linkTarget ?? (entry === root ? root.path : `${level.realPath}/${name}`);
      if (linkTarget && levels.some((above) => above.realPath === realPath)) {
        throw new PathError('LINK_LOOP', entry.shown, { reason: 'Is a link to a directory that holds it' });
      }
      levels.push({ pending: (await list(entry)).reverse(), realPath });
    } catch (error) {
      if (!onError) throw asPathError(error, entry.shown);
      onError(asPathError(error, entry.shown));
    }
  }
}
