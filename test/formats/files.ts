import type { DataFile, FormatOptions } from '../../src/core/formats/format.js';
import { createRowWriter, inspect, readBatches } from '../../src/core/formats/formats.js';

export function fileOf(name: string, contents: string | Uint8Array): DataFile {
  const bytes = Buffer.from(contents);
  return { name, size: bytes.length, read: (target, position) => bytes.copy(target, 0, position) };
}

/** Reads split by split, with the layout passed as JSON, as it reaches a worker. */
export async function readRows(file: DataFile, options: FormatOptions & { splitBytes?; onBadRow?; columns? } = {}) {
  const layout = JSON.parse(JSON.stringify(await inspect(file, options)));
  const rows = [];
  const { splitBytes = 2 ** 30 } = options;
  for (let start = 0; start < file.size; start += splitBytes) {
    const split = { start, end: Math.min(file.size, start + splitBytes) };
    for await (const batch of readBatches(file, layout, split, options)) for (const row of batch.rows()) rows.push(row);
  }
  return rows;
}

/** Arrays are written as stored values, and objects as rows. */
export async function written(format, rows, options = {}) {
  const pieces = [];
  const writer = await createRowWriter(format, (bytes) => pieces.push(bytes), options);
  for (const row of rows) Array.isArray(row) ? writer.writeValues(row) : writer.writeRow(row);
  writer.end();
  return Buffer.concat(pieces);
}
