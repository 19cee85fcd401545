// Looks at files that a command may or may not mean. Any word may be tried as a path, so no refusal is an error.
import { isSystemError } from '../../base/errors.js';
import type { DiskStat } from '../../disk/disk.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';

export const isFile = (path: string): boolean => statOf(path)?.kind === 'file';

export function statOf(path: string): DiskStat | undefined {
  return unlessRefused(() => disk.stat(path));
}

/** Empty for a program that may be run but not read. */
export function headOf(path: string, length: number, encoding: BufferEncoding = 'utf8'): string {
  const file = unlessRefused(() => disk.open(path, 'read'));
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString(encoding, 0, file?.read(bytes, 0) ?? 0);
  } finally {
    file?.close();
  }
}

/** In order, and none for what is not a directory. */
export function namesIn(directory: string): string[] {
  const entries = statOf(directory)?.kind === 'directory' ? unlessRefused(() => disk.list(directory)) : undefined;
  return entries?.map(({ name }) => name).sort() ?? [];
}

function unlessRefused<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
