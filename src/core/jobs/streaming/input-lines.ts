// A split as a mapper reads it. Bytes pass through untouched, so only a file's name has it unpacked; one that is
// plainly packed under another name is refused, since its "lines" would give a wrong answer without a word.
import { SengiError } from '../../base/errors.js';
import { CODEC_EXTENSIONS, codecOfMagic, MAGIC_BYTES } from '../../formats/compression.js';
import { dropBytes, LineBuffer, type Lines, NEWLINE } from '../../formats/lines.js';
import type { InputFile } from '../../io/inputs.js';
import { type ReadContext, readLines } from '../../io/read-input.js';
import type { Split } from '../../io/splits.js';

/** The first bytes of what sengi does not unpack. */
const OTHER_PACKINGS = { xz: 'fd377a585a00', zip: '504b0304', lz4: '04224d18', '7z': '377abcaf271c' };

export async function* inputLines(split: Split, context: ReadContext, skipHeader = false): AsyncGenerator<Lines> {
  const buffer = new LineBuffer('');
  for (const piece of split) {
    let isAtStart = piece.start === 0 && piece.file.source.kind !== 'table';
    for await (const lines of readLines([piece], context, buffer)) {
      if (isAtStart) refusePacked(piece.file, lines.bytes.subarray(0, Math.min(lines.end, MAGIC_BYTES)));
      yield isAtStart && skipHeader ? dropBytes(lines, lines.bytes.indexOf(NEWLINE) + 1) : lines;
      isAtStart = false;
    }
  }
}

function refusePacked(file: InputFile, head: Buffer): void {
  const codec = codecOfMagic(head);
  const hex = head.toString('hex');
  const packing = codec ?? Object.entries(OTHER_PACKINGS).find(([, magic]) => hex.startsWith(magic))?.[0];
  if (packing === undefined) return;
  const canRename = codec && !file.codec && file.uri !== '-';
  throw new SengiError('BAD_COMPRESSED_DATA', `${file.shown} holds ${packing} data, not lines`, {
    remedy: canRename ? `Add ${CODEC_EXTENSIONS[codec]} to its name to have it unpacked.` : 'Unpack it first.',
  });
}
