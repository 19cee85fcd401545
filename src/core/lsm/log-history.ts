// Pieces a log's records together from the mirrors of one epoch. Within an epoch every mirror holds a prefix of the
// same bytes, so a record that is damaged in one is at the same offset in another.
import { KIB } from '../base/units.js';
import { decodeRecord, encodeMark, FRAME_HEADER_BYTES, hasLaterFrame } from './log-format.js';
import type { LogMirror } from './log-mirror.js';

/** Up to this size, comparing every copy costs next to nothing. Past it, a copy is read only when another fails. */
const COMPARED_BYTES = 256 * KIB;

export interface History {
  records: Buffer[];
  /** Where the next record goes. */
  end: number;
  /** Those that were found to hold other bytes than `records`. */
  damaged: LogMirror[];
  /** Whether the record after the last was once durable, and is damaged in every copy. */
  isBroken: boolean;
}

/** Reads from `start`, where the record after `sequence` lies. `thorough` compares every copy, however large. */
export function readHistory(copies: readonly LogMirror[], start: number, sequence: number, thorough = false): History {
  const mirrors = copies.toSorted((a, b) => b.size - a.size);
  const { epoch } = mirrors[0]!.opening!;
  const contents = [mirrors[0]!.read(start)];
  const readAll = (): void => {
    for (const mirror of mirrors.slice(contents.length)) contents.push(mirror.read(start));
  };
  if (thorough || mirrors[0]!.size - start <= COMPARED_BYTES) readAll();

  const records: Buffer[] = [];
  let offset = 0;
  let isPatched = false;
  for (;;) {
    const next = sequence + records.length + 1;
    let record = decodeRecord(contents[0]!, offset, epoch, next);
    if (!record && !contents[0]!.subarray(offset).equals(encodeMark(epoch, next - 1))) {
      readAll();
      for (const bytes of contents) record ??= decodeRecord(bytes, offset, epoch, next);
      isPatched ||= record !== undefined;
    }
    if (!record) break;
    records.push(record);
    offset += FRAME_HEADER_BYTES + record.length;
  }

  // A copy that merely ends early may be in the middle of a write, so only whole records count against it.
  const isDamaged = (bytes: Buffer, size: number): boolean => {
    if (!isPatched && bytes.length >= offset && bytes.compare(contents[0]!, 0, offset, 0, offset) === 0) return false;
    let at = 0;
    return records.some(({ length }, i) => {
      const frame = at;
      at += FRAME_HEADER_BYTES + length;
      return at <= size && !decodeRecord(bytes, frame, epoch, sequence + i + 1);
    });
  };
  return {
    records,
    end: start + offset,
    damaged: mirrors.filter((mirror, i) => contents[i] && isDamaged(contents[i], mirror.size - start)),
    isBroken: contents.some((bytes) => hasLaterFrame(bytes, offset, epoch, sequence + records.length + 1)),
  };
}
