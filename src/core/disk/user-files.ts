// The user's own files, as the file shell meets them: pipes, links, modes and times. The store needs none of this, so
// it stays out of Disk, which the fault simulation has to imitate.
import fs from 'node:fs';
import { errorCode } from '../base/errors.js';

export type Stats = fs.Stats;

/** Does not follow a symbolic link. Undefined when nothing is there. */
export function linkStats(path: string): Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR' || errorCode(error) === 'ENAMETOOLONG') return undefined;
    throw error;
  }
}

/** Where a symbolic link ends. Undefined when it is broken, loops or ends at a pipe without a name. */
export function followLink(path: string): { path: string; stats: Stats } | undefined {
  return fs.existsSync(path) && !fs.statSync(path).isFIFO()
    ? { path: fs.realpathSync.native(path), stats: fs.statSync(path) }
    : undefined;
}

export const listNames = (directory: string): string[] => fs.readdirSync(directory);

export const removeEmptyDirectory = (path: string): void => fs.rmdirSync(path);

export const setMode = (path: string, mode: number): void => fs.chmodSync(path, mode);

export const setModifiedTime = (path: string, ms: number): void => fs.utimesSync(path, new Date(), ms / 1000);

/** For what has no positions, such as a pipe or a device. */
export const readInOrder = (path: string): AsyncIterable<Uint8Array> => fs.createReadStream(path);

export async function writeInOrder(
  path: string,
  bytes: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<void> {
  const file = await fs.promises.open(path, fs.constants.O_WRONLY);
  await fs.promises.writeFile(file, bytes).finally(() => file.close());
}
