// A reader knows where a row is only as a position, because a split does not know how many lines come before it. Lines
// are counted here, on the rare occasion that someone has to be told.
import type { SengiError } from '../base/errors.js';
import { malformed } from './data-file.js';
import type { BadRow, DataFile, Layout, ReadOptions } from './format.js';
import { CR, LF, textPieces } from './text/text-file.js';

export async function badRowError(
  file: DataFile,
  layout: Layout,
  row: Pick<BadRow, 'position' | 'reason' | 'remedy'>,
): Promise<SengiError> {
  const [place] = await describePlaces(file, layout, [row.position]);
  return malformed(file, place, row.reason, row.remedy);
}

/** Hands the rows to the caller that asked for them, or fails on the first. */
export async function reportBadRows(
  file: DataFile,
  layout: Layout,
  rows: readonly BadRow[],
  { onBadRow }: ReadOptions,
): Promise<void> {
  for (const row of rows) {
    if (!onBadRow) throw await badRowError(file, layout, row);
    onBadRow(row);
  }
}

/** Puts ascending positions in words, such as `line 12`, in one pass over the file. */
export async function describePlaces(file: DataFile, layout: Layout, positions: readonly number[]): Promise<string[]> {
  if (layout.format === 'parquet') return positions.map((row) => `row ${row + 1}`);
  if (layout.format === 'avro') return positions.map((offset) => `the block at byte ${offset}`);
  const places: string[] = [];
  let [line, offset, previous] = [1, 0, 0];
  for await (const piece of textPieces(file, layout, 0)) {
    for (let i = 0; i < piece.length; i++) {
      while (offset + i === positions[places.length]) places.push(`line ${line}`);
      if (places.length === positions.length) return places;
      const byte = piece[i]!;
      if (byte === CR || (byte === LF && previous !== CR)) line++;
      previous = byte;
    }
    offset += piece.length;
  }
  return positions.map((_, i) => places[i] ?? `line ${line}`);
}
