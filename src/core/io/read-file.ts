import type { ByteRange } from '../dfs/api.js';
import { readInOrder } from '../disk/user-files.js';
import { asPathError, PathError } from './path-error.js';
import type { Entry } from './place.js';

/** A file's bytes in pieces, each good only until the next is asked for. A local pipe or device is read whole. */
export async function* readFile({ fs, path, shown, status }: Entry, range?: ByteRange): AsyncGenerator<Uint8Array> {
  if (status.kind === 'directory') throw new PathError('IS_A_DIRECTORY', shown);
  try {
    if (status.kind === 'other') return yield* readInOrder(path);
    const reader = await fs.open(path);
    try {
      yield* reader.pieces(range);
    } finally {
      reader.close();
    }
  } catch (error) {
    throw fs.kind === 'local' ? asPathError(error, shown) : error;
  }
}
