import { existingClient } from '../../core/dfs/admin/health.js';
import type { Client } from '../../core/dfs/client.js';
import { printable, printJson, printLines } from '../output.js';
import { transferProgress, withProgress } from '../progress.js';
import { withStore } from '../store.js';

export function withClient<T>(home: string | undefined, work: (client: Client) => Promise<T>): Promise<T> {
  return withStore(home, (store) => work(existingClient(store)));
}

export function printResult(asJson: boolean, result: unknown, lines: readonly string[]): Promise<void> {
  return asJson ? printJson(result) : printLines(lines.map(printable));
}

/** Shows a bar for work that reports its own bytes. */
export function withBar<T>(
  work: (onProgress: (doneBytes: number, totalBytes: number) => void) => Promise<T>,
): Promise<T> {
  const startMs = Date.now();
  let [done, total] = [0, 0];
  return withProgress(
    () => transferProgress(done, total, Date.now() - startMs),
    () =>
      work((doneBytes, totalBytes) => {
        [done, total] = [doneBytes, totalBytes];
      }),
  );
}
