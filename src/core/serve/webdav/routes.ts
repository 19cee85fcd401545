// WebDAV (RFC 4918) of class 1, which has no locks. Each method is one atomic change to the store.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { SengiError } from '../../base/errors.js';
import type { FileStore, NamespaceReader } from '../../dfs/api.js';
import { refusal } from '../../dfs/paths.js';
import { isWithin } from '../../io/place.js';
import { Trash } from '../../io/shell/trash.js';
import type { Access } from '../access.js';
import { download } from '../download.js';
import { bodyOf, type Exchange, pathBelow } from '../http.js';
import { statusAt } from '../listing.js';
import { discard } from './discard.js';
import { changeProperties, findProperties, parseSeconds } from './properties.js';
import { DAV } from './xml.js';

type Method = (c: Exchange, store: FileStore, path: string) => Response | Promise<Response>;

const METHODS: Record<string, Method> = {
  OPTIONS: (c) => c.body(null, 200, { DAV: '1' }),
  GET: download,
  HEAD: (c, store, path) => (statusAt(store, path).kind === 'file' ? download(c, store, path) : c.body(null, 200)),
  PROPFIND: findProperties,
  PROPPATCH: changeProperties,
  PUT: put,
  MKCOL: makeDirectory,
  DELETE: remove,
  COPY: copyOrMove,
  MOVE: copyOrMove,
};

export function answerWebDav(c: Exchange, store: FileStore, access: Access): Response | Promise<Response> {
  const { outgoing } = c.env;
  outgoing.setHeader('WWW-Authenticate', 'Basic realm="sengi", charset="UTF-8"');
  const [, credentials = ''] = /^Basic +(.*)/i.exec(c.req.header('Authorization') ?? '') ?? [];
  const password = /:(.*)/s.exec(Buffer.from(credentials, 'base64').toString())?.[1];
  access.requireToken([password], 'as the password, with any user name');
  outgoing.removeHeader('WWW-Authenticate');
  outgoing.setHeader('Allow', Object.keys(METHODS).join(', '));
  const method = METHODS[c.req.method];
  if (!method) throw new SengiError('UNSUPPORTED', `the method ${c.req.method} is not supported`);
  const path = pathBelow(DAV, c.req.url);
  checkConditions(c, store, path);
  return method(c, store, path);
}

/** Files have no entity tags, so a condition can only be about whether one exists, or about its time. */
function checkConditions(c: Exchange, names: NamespaceReader, path: string): void {
  const match = c.req.header('If-Match');
  const sinceMs = Date.parse(c.req.header('If-Unmodified-Since') ?? '');
  const status = names.stat(path);
  const isUnmet = match ? match !== '*' || !status : status && status.modifiedMs >= sinceMs + 1000; // Dates have whole seconds.
  if (isUnmet || (status && mustBeNew(c))) {
    throw new SengiError('PRECONDITION', `${path} does not meet the request's condition`);
  }
}

const mustBeNew = (c: Exchange): boolean => c.req.header('If-None-Match') === '*';

async function put(c: Exchange, store: FileStore, path: string): Promise<Response> {
  if (c.req.header('Content-Range')) throw new SengiError('USAGE', 'PUT takes a whole file, not a range of one');
  requireParent(store, path);
  const isNew = !store.stat(path);
  const modifiedMs = parseSeconds(c.req.header('X-OC-Mtime') ?? '');
  async function* body(): AsyncGenerator<Buffer> {
    yield* bodyOf(c);
    checkConditions(c, store, path); // The file may have changed during a long upload.
  }
  await store.writeFile(path, body(), { overwrite: !mustBeNew(c), modifiedMs });
  return c.body(null, isNew ? 201 : 204, modifiedMs === undefined ? {} : { 'X-OC-Mtime': 'accepted' });
}

async function makeDirectory(c: Exchange, store: FileStore, path: string): Promise<Response> {
  for await (const _ of bodyOf(c)) return c.text('MKCOL takes no body\n', 415);
  // rclone asks before every upload, so a refusal should not wait for the master's lock.
  if (store.stat(path)) throw refusal('FILE_EXISTS', path);
  requireParent(store, path);
  await store.mkdir(path);
  return c.body(null, 201);
}

async function remove(c: Exchange, store: FileStore, path: string): Promise<Response> {
  statusAt(store, path); // A change that is refused does not create the store.
  const trash = new Trash(store);
  await store.transact((transaction) => discard(transaction, trash, statusAt(transaction, path)));
  await trash.expire();
  return c.body(null, 204);
}

async function copyOrMove(c: Exchange, store: FileStore, path: string): Promise<Response> {
  const destination = destinationOf(c);
  const trash = new Trash(store);
  const isNew = await store.transact((transaction) => {
    const source = statusAt(transaction, path);
    const existing = transaction.stat(destination);
    if (existing && c.req.header('Overwrite')?.toUpperCase() === 'F') {
      throw new SengiError('PRECONDITION', `${destination}: already exists`);
    }
    if (isWithin(destination, source.path) || isWithin(source.path, destination)) {
      throw new SengiError('FORBIDDEN', `${source.path} and ${destination} are the same, or one holds the other`);
    }
    requireParent(transaction, destination);
    // The source is taken first, since it may be in the trash, whose paths can change when something is added.
    const arrival = existing ? posix.resolve(destination, '..', randomUUID()) : destination;
    if (c.req.method === 'MOVE') transaction.rename(path, arrival);
    else if (source.kind === 'directory' && c.req.header('Depth') === '0') transaction.mkdir(arrival);
    else transaction.copy(path, arrival, { preserve: true });
    if (!existing) return true;
    discard(transaction, trash, existing);
    transaction.rename(arrival, destination);
    return false;
  });
  if (!isNew) await trash.expire();
  return c.body(null, isNew ? 201 : 204);
}

function destinationOf(c: Exchange): string {
  // Node reads a header as Latin-1, and some clients leave UTF-8 unescaped in this one.
  const given = Buffer.from(c.req.header('Destination') ?? '', 'latin1').toString();
  // Read as a URL, such a name would become that of another file, which would then be replaced.
  if (/[?\\]/.test(given)) {
    throw new SengiError('INVALID_PATH', 'the destination holds a ? or a \\', { remedy: 'Write them as %3F and %5C.' });
  }
  const url = given ? URL.parse(given, c.req.url) : null;
  if (!url) throw new SengiError('USAGE', `${c.req.method} needs a URL in the header Destination`);
  if (url.host !== new URL(c.req.url).host || !isWithin(url.pathname, DAV)) {
    throw new SengiError('ELSEWHERE', `${given} is not in this store`);
  }
  return posix.resolve(pathBelow(DAV, url.href));
}

function requireParent(names: NamespaceReader, path: string): void {
  const parent = posix.resolve(path, '..');
  if (names.stat(parent)?.kind !== 'directory') throw new SengiError('NO_PARENT', `${parent}: no such directory`);
}
