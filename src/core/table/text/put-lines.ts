import type { Readable } from 'node:stream';
import { SengiError } from '../../base/errors.js';
import { MIB } from '../../base/units.js';
import { LineBuffer } from '../../formats/lines.js';
import type { Mutation } from '../api.js';
import { checkTimestamp } from '../cell-key.js';
import { EncodedMutations, UNASSIGNED } from '../encoded-mutations.js';
import type { OpenTable } from '../table.js';
import { MutationLines } from './mutation-lines.js';

/** How far reading may run ahead of syncing. What gathers meanwhile shares the next sync. */
const UNSYNCED_BYTES = MIB;

/**
 * Commits each line as soon as it has arrived, and holds no lock while it waits for more. A bad line ends it, with
 * every line before that one written and none after.
 */
export async function putLines(
  table: OpenTable,
  input: Readable,
  name: string,
  options: { timestamp?: number; onWritten?: (mutations: number) => void },
): Promise<void> {
  const { set } = table;
  const buffer = new LineBuffer(name);
  const parser = new MutationLines(name, () => set.table);
  const timestamp = options.timestamp === undefined ? UNASSIGNED : checkTimestamp(options.timestamp);
  let unsyncedBytes = 0;
  let syncing: Promise<unknown> = Promise.resolve();

  const submit = (): void => {
    const lines = buffer.take();
    if (!lines) return;
    const mutations = new EncodedMutations(set.table, set.row, timestamp, 2 * lines.end);
    const add = (mutation: Mutation): void => {
      try {
        mutations.add(mutation, set.table);
      } catch {
        set.reload(); // The family may be newer than this process.
        mutations.add(mutation, set.table);
      }
    };
    try {
      parser.read(lines, mutations, add);
    } finally {
      unsyncedBytes += lines.end;
      const written = table.batchEncoded(mutations).then(() => {
        unsyncedBytes -= lines.end;
        options.onWritten?.(mutations.length);
      });
      syncing = Promise.all([syncing, written]).then(() => {});
      syncing.catch((error) => input.destroy(error));
    }
  };

  try {
    for await (const piece of input) {
      buffer.add(piece);
      submit();
      if (unsyncedBytes > UNSYNCED_BYTES) await syncing;
    }
    buffer.endLine();
    submit();
  } catch (error) {
    await syncing;
    if (!(error instanceof SengiError) || parser.count < 2) throw error;
    const remedy = [error.remedy, 'The lines before it were written.'].filter(Boolean).join(' ');
    throw new SengiError(error.code, error.message, { remedy });
  }
  await syncing;
}
