import { createDeflate, createGunzip, createGzip, createInflate, type Gzip } from 'node:zlib';
import { errorCode, errorMessage } from '../../base/errors.js';
import { KIB } from '../../base/units.js';
import type { Pieces } from '../compression.js';
import { CorruptData, truncated } from './corrupt-data.js';

/** Each piece of output costs a trip to the thread pool, so they are far larger than Node's default. */
const OPTIONS = { chunkSize: 256 * KIB };

export async function* decompressZlib(codec: 'gzip' | 'deflate', input: Pieces): AsyncGenerator<Buffer> {
  try {
    yield* pump(codec === 'gzip' ? createGunzip(OPTIONS) : createInflate(OPTIONS), input);
  } catch (error) {
    const code = errorCode(error);
    if (code === 'Z_BUF_ERROR') throw truncated();
    throw code?.startsWith('Z_') ? new CorruptData(errorMessage(error)) : error;
  }
}

export function compressZlib(codec: 'gzip' | 'deflate', input: Pieces): AsyncGenerator<Buffer> {
  return pump(codec === 'gzip' ? createGzip(OPTIONS) : createDeflate(OPTIONS), input);
}

async function* pump(engine: Gzip, input: Pieces): AsyncGenerator<Buffer> {
  const feeding = feed(engine, input);
  feeding.catch((error) => engine.destroy(error));
  yield* engine;
  await feeding;
}

/**
 * Node stops without a word at whatever follows the compressed data, which may be the rest of the file behind a damaged
 * member header. So what the engine leaves unread must be padding: zeros only.
 */
async function feed(engine: Gzip, input: Pieces): Promise<void> {
  let offered = 0;
  for await (const piece of input) {
    const reading = engine.bytesWritten === offered;
    if (reading) await write(engine, piece);
    if (engine.destroyed && !engine.readableEnded) return;
    const unread = piece.subarray(reading ? engine.bytesWritten - offered : 0);
    if (unread.some((byte) => byte !== 0)) {
      throw new CorruptData(`other data follows the compressed data, which ends at byte ${engine.bytesWritten}`);
    }
    offered += piece.length;
  }
  engine.end();
}

/** Settles when the engine is done with `piece`. An engine that fails or is abandoned never calls back, but closes. */
function write(engine: Gzip, piece: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    const settle = (): void => {
      engine.off('close', settle);
      resolve();
    };
    engine.on('close', settle).write(piece, settle);
  });
}
