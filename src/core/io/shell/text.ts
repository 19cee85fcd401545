import { codecOfMagic, codecOfName, decompress, MAGIC_BYTES } from '../../formats/compression.js';
import type { DataFile, FormatName } from '../../formats/format.js';
import { createRowWriter, formatOfMagic, inspect, readBatches } from '../../formats/formats.js';
import { concerning } from '../path-error.js';
import type { Entry } from '../place.js';
import { readFile } from '../read-file.js';

/** A file's contents for a person to read. Its first bytes say how it is packed, and failing that its name. */
export async function* readAsText(file: Entry): AsyncGenerator<Uint8Array> {
  if (file.status.kind !== 'file') return yield* readFile(file);
  const reader = await concerning(file, file.fs.open(file.path));
  try {
    const buffer = Buffer.alloc(MAGIC_BYTES);
    const head = buffer.subarray(0, await reader.read(buffer, 0));
    const format = formatOfMagic(head);
    const codec = codecOfMagic(head) ?? (head.length > 0 ? codecOfName(file.path) : undefined);
    if (format) yield* asJsonLines({ name: file.shown, size: reader.size, read: reader.read.bind(reader) }, format);
    else yield* codec ? decompress(codec, reader.pieces(), file.shown) : reader.pieces();
  } finally {
    reader.close();
  }
}

async function* asJsonLines(file: DataFile, format: FormatName): AsyncGenerator<Uint8Array> {
  const layout = await inspect(file, { format });
  const ready: Uint8Array[] = [];
  const writer = await createRowWriter('jsonl', (bytes) => ready.push(bytes), { columns: layout.columns });
  for await (const batch of readBatches(file, layout)) {
    for (const row of batch.rows()) writer.writeRow(row);
    yield* ready.splice(0);
  }
  writer.end();
  yield* ready;
}
