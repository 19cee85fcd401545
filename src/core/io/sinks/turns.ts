// While an output is swapped by renames, it looks just like one whose swap was cut short. So the jobs that one user
// runs on this machine take turns to look at their outputs and to put them in place.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isOwnedByUser, PRIVATE_MODE } from '../../dfs/home.js';
import { FileLock } from '../../disk/file-lock.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import type { Place } from '../place.js';
import type { SinkContext } from './sink.js';

export async function inTurn<T>({ fs, shown }: Place, context: SinkContext, work: () => Promise<T>): Promise<T> {
  const directory = join(tmpdir(), `sengi-outputs-${process.getuid?.()}`);
  disk.makeDirectory(directory, { parents: true, mode: PRIVATE_MODE });
  if (!isOwnedByUser(disk, directory)) return work();
  const lock = new FileLock(disk, join(directory, fs.kind));
  try {
    await lock.acquire((holder) => context.warn(`${shown} had to wait for the output of ${holder}`));
    return await work();
  } finally {
    lock.close();
  }
}
