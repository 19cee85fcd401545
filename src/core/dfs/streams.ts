// Node's own shapes for a file: streams and a handle, made of the store's other calls.
import { Readable, Writable } from 'node:stream';
import { SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';
import type { ByteRange, FileHandle, FileReader, FileStore, WriteOptions } from './api.js';
import { clampRange } from './extents.js';

const STREAM_BYTES = 256 * KIB;

export function createReadStream(store: FileStore, path: string, range: ByteRange): Readable {
  let file: FileReader | undefined;
  let left = { start: 0, end: 0 };
  return new Readable({
    highWaterMark: STREAM_BYTES,
    construct(done) {
      try {
        file = store.openReader(path);
        left = clampRange(range, file.size);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
    read() {
      const piece = Buffer.allocUnsafe(Math.min(STREAM_BYTES, left.end - left.start));
      left.start += file!.read(piece, left.start);
      this.push(piece.length > 0 ? piece : null);
    },
    destroy(error, done) {
      file?.close();
      done(error);
    },
  });
}

export function createWriteStream(store: FileStore, path: string, options: WriteOptions): Writable {
  // A write is answered when its piece has been used up, so the writer may then reuse its buffer.
  const queue = new Readable({ objectMode: true, read: () => {} });
  async function* pieces(): AsyncGenerator<Buffer> {
    for await (const { piece, done } of queue) {
      yield piece;
      done();
    }
  }
  const written = store.writeFile(path, pieces(), options);
  const stream = new Writable({
    write: (piece: Buffer, _encoding, done) => void queue.push({ piece, done }),
    final(done) {
      queue.push(null);
      written.then(() => done(), done);
    },
    destroy(error, done) {
      queue.destroy(); // Which fails the write, unless it has reached the end.
      written.catch(() => {}).then(() => done(error));
    },
  });
  written.catch((error: Error) => stream.destroy(error));
  return stream;
}

export function createHandle(store: FileStore & { version(): number }, path: string): FileHandle {
  let isClosed = false;
  let open: { file: FileReader; version: number } | undefined;
  const current = (): FileReader => {
    const [before, version] = [open, store.version()];
    if (before?.version === version) return before.file;
    open = { file: store.openReader(path), version };
    before?.file.close();
    return open.file;
  };
  const whileOpen = async <T>(work: () => T | Promise<T>): Promise<T> => {
    if (isClosed) throw new SengiError('CLOSED', `${path} has been closed`);
    return work();
  };
  return {
    stat: () => whileOpen(() => current().status),
    read: (target, position) => whileOpen(() => current().read(target, position)),
    write: (data, position) => whileOpen(() => store.writeAt(path, position, data)),
    append: (data) => whileOpen(() => store.append(path, data)),
    truncate: (size) => whileOpen(() => store.truncate(path, size)),
    close: async () => {
      isClosed = true;
      open?.file.close();
    },
  };
}

export async function withReader<T>(
  store: FileStore,
  path: string,
  use: (file: FileReader) => T | Promise<T>,
): Promise<T> {
  const file = store.openReader(path);
  try {
    return await use(file);
  } finally {
    file.close();
  }
}
