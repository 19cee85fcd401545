// The steps that the tasks of both streaming dialects take.
import { ENGINE_GROUP } from '../../engine/counters.js';
import type { Task } from '../../engine/task.js';
import { CODEC_EXTENSIONS, type Codec, compress } from '../../formats/compression.js';
import { countLines, type Lines } from '../../formats/lines.js';
import type { ByteSource } from '../../io/file-system.js';
import { partName } from '../../io/sinks/sink.js';
import type { KeyTally } from '../heavy-keys.js';
import { throughBzip2 } from '../scripts/bzip2.js';

/** Adds the lines to a counter as they pass. */
export async function* counted(task: Task, blocks: AsyncIterable<Lines>, counter: string): AsyncGenerator<Lines> {
  task.addToCounter(ENGINE_GROUP, counter, 0);
  for await (const lines of blocks) {
    task.addToCounter(ENGINE_GROUP, counter, countLines(lines));
    yield lines;
  }
}

export async function* bytesOf(blocks: AsyncIterable<Lines>): AsyncGenerator<Buffer> {
  for await (const { bytes, end } of blocks) yield bytes.subarray(0, end);
}

/** A replay's output is for reading, so it is never compressed. */
export function writeOutput(task: Task, bytes: ByteSource, codec: Codec | undefined): Promise<void> {
  if (codec === undefined || task.replay) return task.writePart(partName(task.index), bytes);
  return task.writePart(
    partName(task.index, CODEC_EXTENSIONS[codec]),
    codec === 'bzip2' ? throughBzip2(bytes) : compress(codec, bytes),
  );
}

export function reportTally(task: Task, tally: KeyTally, recordsCounter = 'Reduce input records'): void {
  task.addToCounter(ENGINE_GROUP, 'Reduce input keys', tally.keys);
  task.addToCounter(ENGINE_GROUP, recordsCounter, tally.records);
  task.reportHeavyKeys(tally.finish());
}
