// A small copy of a job's input. Each file keeps its name, so scripts that tell inputs apart still can.
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { NEWLINE } from '../../formats/lines.js';
import type { InputFile } from '../../io/inputs.js';
import { type ReadContext, readLines } from '../../io/read-input.js';
import { type Piece, wholeFile } from '../../io/splits.js';
import type { Storage } from '../../io/storage.js';

const MAX_FILES = 32;
const STRETCHES = 4;

/** About `bytes` of whole lines: from files spread over the input, and from a few stretches of each that is large. */
export async function sampleFiles(
  files: readonly InputFile[],
  bytes: number,
  storage: Storage,
  context: ReadContext,
): Promise<InputFile[]> {
  const step = Math.ceil(files.length / MAX_FILES);
  const chosen = files.filter((_, i) => i % step === 0);
  const samples: InputFile[] = [];
  for (const file of chosen) {
    const pieces = stretchesOf(file, bytes / chosen.length);
    const heads: Buffer[] = [];
    for (const piece of pieces)
      heads.push(await headOf(piece, Math.ceil(bytes / chosen.length / pieces.length), context));
    samples.push(scratchFile(storage, Buffer.concat(heads), file));
  }
  return samples;
}

export function scratchFile(
  storage: Storage,
  bytes: Buffer,
  { shown, uri }: Pick<InputFile, 'shown' | 'uri'>,
): InputFile {
  const path = storage.scratchPath('sample');
  disk.writeFile(path, bytes);
  const source = { kind: 'local', path } as const;
  return { shown: `a sample of ${shown}`, uri, size: bytes.length, modifiedMs: 0, codec: undefined, source };
}

function stretchesOf(file: InputFile, bytes: number): Piece[] {
  if (file.codec || file.source.kind === 'table' || file.size <= bytes) return [wholeFile(file)];
  const cut = (i: number): number => Math.floor((file.size * i) / STRETCHES);
  return Array.from({ length: STRETCHES }, (_, i) => ({ file, start: cut(i), end: cut(i + 1) }));
}

async function headOf(piece: Piece, length: number, context: ReadContext): Promise<Buffer> {
  const blocks: Buffer[] = [];
  let left = length;
  for await (const { bytes, end } of readLines([piece], context)) {
    blocks.push(Buffer.from(bytes.subarray(0, left < end ? bytes.indexOf(NEWLINE, left) + 1 : end)));
    left -= blocks.at(-1)!.length;
    if (left <= 0) break;
  }
  return Buffer.concat(blocks);
}
