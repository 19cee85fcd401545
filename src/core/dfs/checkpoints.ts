// The master's SSTables. Each is kept as one chunk on every mirror, and is durable on a majority before the log names
// it. They are deleted only under the master's lock, when the log no longer does.
import { SengiError } from '../base/errors.js';
import { majorityOf } from '../lsm/log-reader.js';
import type { SSTableInfo, SSTableInput, SSTableOutput, SSTableStorage } from '../lsm/storage.js';
import type { Chunk, Chunkserver } from './api.js';
import { DEFAULT_BLOCK_BYTES } from './chunk-format.js';
import type { ChunkStore } from './chunk-store.js';
import { ChunkWriter } from './chunk-writer.js';
import { ExtentReader } from './content-reader.js';
import { newOwnedId, randomId } from './ids.js';

export function checkpointChunk({ file, bytes }: SSTableInfo): Chunk {
  return { id: file, bytes, blockBytes: DEFAULT_BLOCK_BYTES };
}

/** The storage of one tree, which keeps its files open so that another process's checkpoint cannot take them away. */
export class CheckpointStorage implements SSTableStorage {
  private readonly readers: ExtentReader[] = [];

  constructor(
    private readonly chunks: ChunkStore,
    private readonly manifest: readonly SSTableInfo[],
    private readonly mirrors: () => { live: readonly Chunkserver[]; count: number },
  ) {}

  open(file: string): SSTableInput {
    const chunk = checkpointChunk(this.manifest.find((info) => info.file === file)!);
    const reader = new ExtentReader(this.chunks, "the master's checkpoint", [
      { chunk, offset: 0, length: chunk.bytes },
    ]);
    this.readers.push(reader);
    reader.hold();
    return { read: (target, position, isIntact) => reader.readSelfChecked(target, position, isIntact) };
  }

  create(): SSTableOutput {
    const { disk, folder } = this.chunks;
    const { live: servers, count } = this.mirrors();
    const id = newOwnedId(randomId());
    const writer = new ChunkWriter({
      disk,
      folder,
      id,
      blockBytes: DEFAULT_BLOCK_BYTES,
      servers,
      count,
      isKnown: false,
    });
    return {
      write: async (bytes) => writer.write(bytes),
      finish: async () => {
        if ((await writer.finish()).length >= majorityOf(count)) return id;
        throw new SengiError('TOO_FEW_REPLICAS', writer.failures[0]?.error.message ?? 'too few mirrors are alive');
      },
      abort: () => {
        writer.abort();
        this.chunks.discard(id);
      },
    };
  }

  close(): void {
    for (const reader of this.readers) reader.close();
  }
}
