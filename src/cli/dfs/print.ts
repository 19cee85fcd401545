import type { ByteSource } from '../../core/io/file-system.js';
import { writeOutput } from '../output.js';

const BATCH_CHARS = 64 * 1024;

export async function printBytes(bytes: ByteSource): Promise<void> {
  for await (const piece of bytes) await writeOutput(piece);
}

export async function printEach<T>(
  items: Iterable<T> | AsyncIterable<T>,
  textOf: (item: T) => string,
  end = '\n',
): Promise<void> {
  let batch = '';
  for await (const item of items) {
    batch += textOf(item) + end;
    if (batch.length < BATCH_CHARS) continue;
    await writeOutput(batch);
    batch = '';
  }
  await writeOutput(batch);
}
