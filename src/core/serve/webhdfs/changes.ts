// The operations that change names and attributes. Where HDFS answers `false` rather than with an error, so do these.
import { posix } from 'node:path';
import { errorCode } from '../../base/errors.js';
import type { Transaction } from '../../dfs/api.js';
import { isWithin } from '../../io/place.js';
import { Trash } from '../../io/shell/trash.js';
import { statusAt } from '../listing.js';
import { missing, storePath } from './parameters.js';
import type { Call, Operations } from './routes.js';

export const changes: Operations = {
  'PUT MKDIRS': ({ store, path, parameters }) =>
    succeeds(store.mkdir(path, { parents: true, mode: parameters.mode() })),

  async 'PUT RENAME'(call) {
    const options = call.parameters.text('renameoptions')?.toUpperCase().split(',');
    const result = await (options ? renameExactly(call, options.includes('OVERWRITE')) : renameOrMoveInto(call));
    const trash = new Trash(call.store);
    if (isWithin(call.parameters.destination(), trash.current)) await trash.expire();
    return result;
  },

  'DELETE DELETE': ({ store, path, parameters }) =>
    succeeds(store.remove(path, { recursive: parameters.flag('recursive') }), ['NO_SUCH_FILE', 'INVALID_PATH']),

  'PUT SETREPLICATION'({ store, path, parameters }) {
    const replication = parameters.count('replication') ?? store.client?.cluster.config.replication;
    return store.stat(path)?.kind === 'file' ? succeeds(store.setReplication(path, replication!)) : { boolean: false };
  },

  'PUT SETPERMISSION': ({ store, path, parameters }) => store.setAttributes(path, { mode: parameters.mode() ?? 0o755 }),

  'PUT SETTIMES': ({ store, path, parameters }) =>
    store.setAttributes(path, { modifiedMs: parameters.time('modificationtime') }),

  'POST TRUNCATE': ({ store, path, parameters }) =>
    succeeds(store.truncate(path, parameters.count('newlength') ?? missing('newlength'))),
};

async function succeeds(change: Promise<void>, codesForFalse: string[] = []): Promise<{ boolean: boolean }> {
  try {
    await change;
    return { boolean: true };
  } catch (error) {
    if (!codesForFalse.includes(errorCode(error)!)) throw error;
    return { boolean: false };
  }
}

function renameOrMoveInto(call: Call): Promise<unknown> {
  const { store, path, parameters } = call;
  const destination = storePath(call, parameters.destination());
  const change = store.transact((transaction) => {
    const isInto = transaction.stat(destination)?.kind === 'directory';
    rename(call, transaction, isInto ? posix.join(destination, statusAt(transaction, path).name) : destination, false);
  });
  return succeeds(change, ['NO_SUCH_FILE', 'FILE_EXISTS', 'IS_A_DIRECTORY', 'NOT_A_DIRECTORY', 'INVALID_PATH']);
}

/** `overwrite` lets a file replace a file, and a directory an empty one. */
function renameExactly(call: Call, overwrite: boolean): Promise<void> {
  const destination = storePath(call, call.parameters.destination());
  return call.store.transact((transaction) => {
    const [source, target] = [statusAt(transaction, call.path), transaction.stat(destination)];
    const replacesDirectory =
      source.kind === 'directory' && target?.kind === 'directory' && source.path !== target.path;
    if (overwrite && replacesDirectory) transaction.remove(destination);
    rename(call, transaction, destination, overwrite);
  });
}

function rename({ store, path }: Call, transaction: Transaction, destination: string, overwrite: boolean): void {
  // Hadoop's `rm` is a rename into the trash, which must close each day's bin if anything is ever to expire.
  const trash = new Trash(store);
  if (destination === trash.current + path && !transaction.stat(destination)) {
    trash.addWithin(transaction, path);
    return;
  }
  transaction.rename(path, destination, { overwrite });
  // A path that is in the trash already comes under another name. The days count from the time of this directory.
  if (isWithin(posix.normalize(destination), trash.current))
    transaction.setAttributes(trash.current, { modifiedMs: Date.now() });
}
