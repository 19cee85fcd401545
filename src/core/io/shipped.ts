// On a Spark executor, the files that were shipped with a job lie under one directory, each at the absolute path that
// it has on the user's machine. So relative paths and Node's search for packages lead where they did there.
import { isAbsolute, join } from 'node:path';
import { nodeDisk } from '../disk/node-disk.js';

export const SHIPPED_ROOT_VARIABLE = 'SENGI_SHIPPED_ROOT';

/** Any object within a stage's arguments may say this way what the stage's code needs of the user's machine. */
export interface NeedsFiles {
  /** Absolute paths. A directory stands for all it holds, and a file of an npm package for that and its dependencies. */
  filesToShip?: readonly string[] | undefined;
}

/** Where a task finds a path of the user's machine. */
export function shippedPath(path: string): string {
  const root = process.env[SHIPPED_ROOT_VARIABLE];
  return root && isAbsolute(path) && nodeDisk.stat(join(root, path)) ? join(root, path) : path;
}
