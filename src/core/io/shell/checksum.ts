import { crc32 } from 'node:zlib';
import type { Entry } from '../place.js';
import { readFile } from '../read-file.js';
import { StoreFileSystem } from '../store-file-system.js';

/** The CRC-32 of the contents as eight hex digits. It is the same wherever the file is kept. */
export async function checksumOf(file: Entry): Promise<string> {
  if (file.fs instanceof StoreFileSystem && file.status.kind === 'file') return file.fs.store.checksum(file.path);
  let crc = 0;
  for await (const piece of readFile(file)) crc = crc32(piece, crc);
  return crc.toString(16).padStart(8, '0');
}
