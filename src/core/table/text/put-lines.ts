import type { Readable } from 'node:stream';
import { SengiError } from '../../base/errors.js';
import { MIB } from '../../base/units.js';
import { LineBuffer } from '../../formats/lines.js';
import { WriteBatch } from '../../lsm/entry.js';
import type { Mutation } from '../api.js';
import { CellEncoder } from '../cell-encoder.js';
import { RowKey } from '../row-key.js';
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
  const buffer = new LineBuffer(name);
  const parser = new MutationLines(name, () => table.set.table);
  const check = checker(table);
  let unsyncedBytes = 0;
  let syncing: Promise<unknown> = Promise.resolve();

  const submit = (): void => {
    const lines = buffer.take();
    if (!lines) return;
    const mutations: Mutation[] = [];
    try {
      parser.read(lines, (mutation) => {
        check(mutation);
        mutation.timestamp = options.timestamp;
        mutations.push(mutation);
      });
    } finally {
      unsyncedBytes += lines.end;
      const written = table.batch(mutations).then(() => {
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

/** Refuses what the table would, while the line is still known. */
function checker({ set }: OpenTable): (mutation: Mutation) => void {
  const scratch = new WriteBatch();
  const row = new RowKey();
  const encode = (encoder: CellEncoder, mutation: Mutation): void => {
    scratch.size = 0;
    encoder.put(scratch, row.set(mutation.row).start, mutation.put!, 0);
  };
  let encoder = new CellEncoder(set.table);
  return (mutation) => {
    try {
      encode(encoder, mutation);
    } catch {
      set.reload(); // The family may be newer than this process.
      encoder = new CellEncoder(set.table);
      encode(encoder, mutation);
    }
  };
}
