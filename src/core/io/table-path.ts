import { SengiError } from '../base/errors.js';
import type { Store } from '../dfs/store.js';
import { StoreTables } from '../table/tables.js';
import type { Storage } from './storage.js';

/** What follows `table:` is `NAME`, `NAME/FAMILY` or `NAME/FAMILY:QUALIFIER`. */
export function parseTablePath(path: string): { name: string; column: string | undefined } {
  const slash = path.indexOf('/');
  if (slash < 0) return { name: path, column: undefined };
  if (slash < path.length - 1) return { name: path.slice(0, slash), column: path.slice(slash + 1) };
  throw new SengiError('USAGE', `table:${path} names no column family after its slash`);
}

/** Handles of the job's own. Whoever opens a table closes it. */
export async function tablesOf(storage: Storage): Promise<StoreTables> {
  return new StoreTables((await storage.store()) as Store);
}
