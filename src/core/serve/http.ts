// Requests and responses as the three interfaces share them. Bodies go straight to and from Node's own streams, a
// piece at a time, since web streams would copy and queue each piece.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MessageChannel } from 'node:worker_threads';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Context } from 'hono';
import { SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';

export type Env = { Bindings: HttpBindings };
export type Exchange = Context<Env>;

const TEXT_PIECE_CHARS = 64 * KIB;

/** A buffer that is sent here is freed at once. Left to the collector, those of an upload cost a fifth of its time. */
const nowhere = new MessageChannel().port1;
nowhere.close();

/** The store's path that a URL names below `prefix`. It starts with `/`, from where no path reaches outside. */
export function pathBelow(prefix: string, url: string): string {
  // Cut off there, the name of a file could become that of its directory.
  if (url.includes('#')) throw new SengiError('INVALID_PATH', 'the URL holds a #', { remedy: 'Write it as %23.' });
  try {
    return `/${decodeURIComponent(new URL(url).pathname.slice(prefix.length + 1))}`;
  } catch {
    throw new SengiError('INVALID_PATH', 'the path is not percent-encoded UTF-8', { remedy: 'Write % itself as %25.' });
  }
}

export const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');

/**
 * A piece is valid until the next is asked for. Throws if the request is cut short. A client that waits for leave to
 * send gets it only when the body is wanted.
 */
export async function* bodyOf({ env: { incoming, outgoing } }: Exchange): AsyncGenerator<Buffer> {
  if (incoming.headers.expect) outgoing.writeContinue();
  outgoing.once('finish', () => incoming.resume()); // Drops the rest of a body that is refused halfway.
  for await (const piece of incoming.iterator({ destroyOnReturn: false })) {
    yield piece;
    if (piece.length === piece.buffer.byteLength) nowhere.postMessage(null, [piece.buffer]);
  }
}

/**
 * Sends each piece before it asks for the next. The status goes out with the first, so a failure until then can still
 * be answered as one.
 */
export async function send(
  c: Exchange,
  status: 200 | 206 | 207,
  headers: Record<string, string>,
  pieces: AsyncIterable<Uint8Array> | Iterable<string>,
): Promise<Response> {
  const { incoming, outgoing } = c.env;
  if (incoming.method === 'HEAD') return c.body(null, status, headers);
  for await (const piece of pieces) {
    if (!outgoing.headersSent) outgoing.writeHead(status, headers);
    await new Promise<void>((resolve) => {
      const done = (): void => {
        outgoing.off('close', done);
        resolve();
      };
      outgoing.on('close', done).write(piece, done);
    });
    await nextTurn(); // A client that keeps up would otherwise have the server to itself.
    if (outgoing.destroyed) return RESPONSE_ALREADY_SENT;
  }
  if (!outgoing.headersSent) outgoing.writeHead(status, headers);
  outgoing.end();
  return RESPONSE_ALREADY_SENT;
}

/** Joins short strings into pieces that are worth sending. */
export function* gather(texts: Iterable<string>): Generator<string> {
  let piece = '';
  for (const text of texts) {
    piece += text;
    if (piece.length < TEXT_PIECE_CHARS) continue;
    yield piece;
    piece = '';
  }
  yield piece;
}

/** UTF-8, unless it starts with the mark of UTF-16. A last character that is cut short is left out. */
export function decodeText(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes, { stream: true });
}
