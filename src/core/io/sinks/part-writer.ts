// A worker's side of a sink.
import { join } from 'node:path';
import { MIB } from '../../base/units.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { writingTo } from './full-disk.js';
import type { PartTarget, StagedPart } from './sink.js';

export interface PartWriter {
  /** `bytes` may be reused once it resolves. */
  write(bytes: Uint8Array): Promise<void>;
  /** Resolves when the part would survive a power cut, if the sink asks for that. */
  finish(): Promise<StagedPart>;
  abort(): void;
}

/** The disk is set to work on a part after each stretch of this size, so that little is left to wait for at the end. */
const SYNC_AHEAD_BYTES = 16 * MIB;

/** `id` is unique within the job. */
export async function createPart(
  target: PartTarget,
  name: string,
  id: string,
  onWarning: (message: string) => void,
): Promise<PartWriter> {
  if (target.kind === 'local') {
    const path = join(target.directory, `part-${id}`);
    const { output } = target;
    if (output === undefined) return createLocalPart(path, name, false);
    const part = await writingTo(output, () => createLocalPart(path, name, true));
    return {
      write: (bytes) => writingTo(output, () => part.write(bytes)),
      finish: () => writingTo(output, part.finish),
      abort: part.abort,
    };
  }
  if (target.kind === 'table') return (await import('./table-part.js')).createTablePart(target, name, onWarning);
  if (target.kind !== 'store') return (await import('./remote-part.js')).createRemotePart(target, name, id);
  const writer = (await import('../../dfs/file-writer.js')).createWriter(disk, target.ticket, { onWarning });
  return {
    write: async (bytes) => writer.write(bytes),
    finish: async () => ({ name, size: writer.size, staged: await writer.finish() }),
    abort: () => writer.abort(),
  };
}

function createLocalPart(path: string, name: string, durable: boolean): PartWriter {
  const file = disk.open(path, 'create');
  let size = 0;
  let syncedSize = 0;
  let syncing = Promise.resolve();
  let closing: Promise<void> | undefined;
  const sync = (): void => {
    syncedSize = size;
    if (durable) syncing = syncing.then(() => file.sync());
    syncing.catch(() => {}); // `finish` reports it.
  };
  const close = (): Promise<void> => (closing ??= syncing.finally(() => file.close()));
  return {
    async write(bytes) {
      file.write(bytes, size);
      size += bytes.length;
      if (size - syncedSize >= SYNC_AHEAD_BYTES) sync();
    },
    async finish() {
      sync();
      await close();
      return { name, size, staged: path };
    },
    abort() {
      close().catch(() => {}); // The part is not wanted, whether or not it reached the disk.
      disk.remove(path);
    },
  };
}
