import { SengiError } from '../base/errors.js';
import type { DataFile } from './format.js';

/** The bytes from `start` to `end` or to the end of the file, in an ArrayBuffer of their own. */
export async function readRange(file: DataFile, start: number, end: number): Promise<Buffer<ArrayBuffer>> {
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(end, file.size) - start));
  await readExactly(file, bytes, start);
  return bytes;
}

export async function readExactly(file: DataFile, target: Uint8Array, position: number): Promise<void> {
  if (target.length > 0 && (await file.read(target, position)) < target.length) {
    throw new SengiError('FILE_CHANGED', `${file.name} got shorter while it was being read`, {
      remedy: 'Try again when nothing is writing to it.',
    });
  }
}

/** `place` is in words, such as `line 7` or `row group 2`. */
export function malformed(file: DataFile, place: string | undefined, reason: string, remedy?: string): SengiError {
  const message = `${file.name}${place === undefined ? '' : `, ${place}`}: ${reason}`;
  return new SengiError('MALFORMED_FILE', message, remedy === undefined ? {} : { remedy });
}
