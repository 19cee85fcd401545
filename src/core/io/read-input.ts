// A worker's side of the input: opens a described file, and reads a piece of it as whole lines.
import { SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';
import { nodeDisk } from '../disk/node-disk.js';
import { type Codec, decompress } from '../formats/compression.js';
import { CARRIAGE_RETURN, LineBuffer, type Lines, NEWLINE } from '../formats/lines.js';
import type { FileReader } from './file-system.js';
import type { InputFile } from './inputs.js';
import { connect } from './remote/connect.js';
import { shippedPath } from './shipped.js';
import type { Piece } from './splits.js';

/** What a task tells its readers, and hears from them. */
export interface ReadContext {
  /** Readers with different numbers start with different replicas. */
  readonly index: number;
  /** Told of stored bytes as they are read. */
  progress(bytes: number): void;
  warn(message: string): void;
}

export type InputReader = Omit<FileReader, 'pieces'>;

/** Bytes in order. */
export interface PieceReader {
  /** Where in the file the first byte lies. */
  readonly start: number;
  /** Puts the next bytes in `target` and returns how many. Zero means the end. */
  read(target: Uint8Array): Promise<number>;
  close(): void;
}

const PROBE_BYTES = KIB;
const COMPRESSED_READ_BYTES = 256 * KIB;

/**
 * Random access to the file as the job found it: what was appended since is not seen, and a loss is an error. A remote
 * file is not read ahead past `likelyEnd`.
 */
export async function openInput(file: InputFile, context: ReadContext, likelyEnd?: number): Promise<InputReader> {
  const { source, size } = file;
  if (source.kind === 'table') throw new SengiError('USAGE', `${file.uri} is a table, but a file is needed here`);
  if (source.kind === 'remote') return (await connect(source.origin)).openFound({ ...source, size }, likelyEnd);
  const reader =
    source.kind === 'local'
      ? nodeDisk.open(shippedPath(source.path), 'read')
      : (await import('../dfs/content-reader.js')).openLayout(nodeDisk, source.layout, {
          spread: context.index,
          onWarning: (message) => context.warn(message),
        });
  return {
    size,
    async read(target, position) {
      const wanted = Math.max(0, Math.min(target.length, size - position));
      if (reader.read(target.subarray(0, wanted), position) === wanted) return wanted;
      throw new SengiError('INPUT_CHANGED', `${file.shown} became shorter while the job was reading it`, {
        remedy: 'Run the job again when nothing is rewriting its input.',
      });
    },
    close: () => reader.close(),
  };
}

/** The lines of some pieces, one after another. A file's last line is given a newline if it has none. */
export async function* readLines(
  pieces: readonly Piece[],
  context: ReadContext,
  buffer = new LineBuffer(''),
): AsyncGenerator<Lines> {
  for (const piece of pieces) {
    buffer.name = piece.file.shown;
    yield* linesFrom(await openPiece(piece, context, buffer), buffer);
  }
}

/** Closes the reader. */
export async function* linesFrom(reader: PieceReader, buffer: LineBuffer): AsyncGenerator<Lines> {
  try {
    for (let count = 1; count > 0; ) {
      count = await reader.read(buffer.room());
      buffer.added(count);
      if (count === 0) buffer.endLine();
      const lines = buffer.take();
      if (lines) yield lines;
    }
  } finally {
    reader.close();
  }
}

/**
 * The bytes of the lines that a piece owns, decompressed. As in Hadoop, those are the lines that start after its first
 * byte and no later than its end, and the first line of the file if the piece starts the file.
 */
export async function openPiece(
  { file, start, end }: Piece,
  context: ReadContext,
  { carriageReturnEndsLine = false } = {},
): Promise<PieceReader> {
  if (file.source.kind === 'table')
    return (await import('./table-input.js')).openTableLines({ file, start, end }, context);
  const input = await openInput(file, context, end);
  try {
    const first = start === 0 ? 0 : await lineStartAfter(input, start, carriageReturnEndsLine);
    const stop = first > end ? first : await lineStartAfter(input, end, carriageReturnEndsLine);
    let position = first;
    const stored: PieceReader = {
      start: first,
      async read(target) {
        if (position === stop) return 0;
        const count = await input.read(target.subarray(0, stop - position), position);
        position += count;
        context.progress(count);
        return count;
      },
      close: () => input.close(),
    };
    return file.codec && file.size > 0 ? decompressing(stored, file.codec, file.shown) : stored;
  } catch (error) {
    input.close();
    throw error;
  }
}

async function lineStartAfter(input: InputReader, from: number, carriageReturnEndsLine: boolean): Promise<number> {
  for (let position = from, length = PROBE_BYTES; position < input.size; length = Math.min(2 * length, KIB * KIB)) {
    // One byte more is read than searched, to see whether a newline follows a carriage return.
    const probe = Buffer.allocUnsafe(length + 1);
    const bytes = probe.subarray(0, await input.read(probe, position));
    const newline = bytes.indexOf(NEWLINE);
    const carriageReturn = carriageReturnEndsLine ? bytes.subarray(0, length).indexOf(CARRIAGE_RETURN) : -1;
    if (carriageReturn >= 0 && (newline < 0 || carriageReturn + 1 < newline)) return position + carriageReturn + 1;
    if (newline >= 0) return position + newline + 1;
    position += length;
  }
  return input.size;
}

function decompressing(stored: PieceReader, codec: Codec, name: string): PieceReader {
  async function* compressed(): AsyncGenerator<Uint8Array> {
    const buffer = Buffer.allocUnsafeSlow(COMPRESSED_READ_BYTES);
    for (let count = await stored.read(buffer); count > 0; count = await stored.read(buffer)) {
      yield buffer.subarray(0, count);
    }
  }
  const pieces = decompress(codec, compressed(), name);
  let rest: Buffer = Buffer.alloc(0);
  return {
    start: 0,
    async read(target) {
      while (rest.length === 0) {
        const next = await pieces.next();
        if (next.done) return 0;
        rest = next.value;
      }
      const count = rest.copy(target);
      rest = rest.subarray(count);
      return count;
    },
    close() {
      pieces.return(undefined).catch(() => {}); // Whatever lay in the unread rest no longer matters.
      stored.close();
    },
  };
}
