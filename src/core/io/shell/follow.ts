import { setTimeout } from 'node:timers/promises';
import { PathError } from '../path-error.js';
import { type Entry, entryAt } from '../place.js';
import { readFile } from '../read-file.js';

/** A file's bytes from `start`, and then without end whatever is appended. After a truncation it goes on from the cut. */
export async function* follow(file: Entry, start: number, intervalMs: number): AsyncGenerator<Uint8Array> {
  for (let position = start; ; await setTimeout(intervalMs)) {
    const size = (await entryAt(file))?.status.size;
    if (size === undefined) throw new PathError('NO_SUCH_FILE', file.shown);
    position = Math.min(position, size);
    if (position === size) continue;
    for await (const piece of readFile(file, { start: position })) {
      position += piece.length;
      yield piece;
    }
  }
}
