// Moves the bytes that are still in use out of chunks that are mostly dead, or partly lost, which leaves those chunks
// to the collector. The bytes are the same, so no file appears to change.
import { errorCode } from '../base/errors.js';
import { KIB, MIB } from '../base/units.js';
import type { Extent, StagedFile } from './api.js';
import type { Client } from './client.js';
import { sliceExtents } from './extents.js';
import type { ChunkingWriter } from './file-writer.js';
import type { ChunkUse, Survey } from './survey.js';

const MIN_DEAD_BYTES = 64 * KIB;

export function isMostlyDead({ chunk, spans }: ChunkUse): boolean {
  let live = 0;
  for (const length of spans.values()) live += length;
  return chunk.bytes - live > Math.max(live, Math.min(MIN_DEAD_BYTES, chunk.bytes));
}

/** Bytes that cannot be read stay where they are. Says whether any were moved. */
export async function repack(client: Client, survey: Survey, uses: readonly ChunkUse[]): Promise<boolean> {
  const staging = client.stagings.begin();
  try {
    const writers = new Map<string, ChunkingWriter>();
    const moves = new Map<string, { writer: ChunkingWriter; start: number; length: number }>();
    for (const { chunk, replication, spans } of uses) {
      const kind = `${replication} ${chunk.blockBytes}`;
      const writer = writers.get(kind) ?? staging.createWriter({ replication, blockBytes: chunk.blockBytes });
      writers.set(kind, writer);
      for (const [offset, length] of [...spans].sort(([a], [b]) => a - b)) {
        const start = writer.size;
        if (copyExtent(client, { chunk, offset, length }, writer))
          moves.set(`${chunk.id}@${offset}`, { writer, start, length });
      }
      await writer.drain();
    }
    if (moves.size === 0) return false;

    const packs = new Map<ChunkingWriter, StagedFile>();
    for (const writer of writers.values()) packs.set(writer, await writer.finish());
    const moved = ({ chunk, offset, length }: Extent): Extent[] | undefined => {
      const move = moves.get(`${chunk.id}@${offset}`);
      if (!move || move.length < length) return undefined;
      return sliceExtents(packs.get(move.writer)!.extents, move.start, move.start + length);
    };
    const files: { folder: number; name: string }[] = [];
    for (const { folder, name, entry } of survey.files()) if (entry.extents.some(moved)) files.push({ folder, name });
    await client.commit((transaction) => {
      for (const { folder, name } of files) transaction.relocate(folder, name, moved);
    });
    return true;
  } finally {
    staging.release();
  }
}

/** False if it is lost. Without a writer, this only checks. */
export function copyExtent({ chunks }: Client, { chunk, offset, length }: Extent, writer?: ChunkingWriter): boolean {
  const reader = chunks.borrow(chunk);
  const buffer = Buffer.allocUnsafe(Math.min(length, MIB));
  try {
    for (let done = 0; done < length; done += buffer.length) {
      const piece = buffer.subarray(0, length - done);
      reader.read(piece, offset + done);
      writer?.write(piece);
    }
    return true;
  } catch (error) {
    if (errorCode(error) === 'DATA_LOST') return false;
    throw error;
  } finally {
    chunks.giveBack(reader);
  }
}
