import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { openStore } from '../../src/store.js';
import { Sandbox } from '../support/sandbox.js';

export const AWKWARD_NAMES = [
  'a b+c',
  '100% & more?#',
  'zażółć 🐘',
  'semi;colon=1',
  '<b>"q"\'',
  'back\\slash',
  'new\nline',
];

export const encodePath = (path: string) => path.split('/').map(encodeURIComponent).join('/');

/** Runs `sengi serve` until the test ends. `store` is a second process's view of what it serves. */
export async function serve(sandbox = new Sandbox(), flags = '') {
  const { child, outcome } = sandbox.start(`exec sengi serve --port 0 ${flags}`);
  const failed = outcome.then(({ stderr }) => [stderr]);
  const banner = String(await Promise.race([once(child.stdout!, 'data'), failed]));
  const link = /http:\S+/.exec(banner)?.[0];
  if (!link) throw new Error(banner);
  const { origin, host, port, searchParams } = new URL(link);
  const token = searchParams.get('token') ?? sandbox.env.SENGI_TOKEN!;
  const store = await openStore({ home: sandbox.home });
  onTestFinished(() => store.close());

  /** Unlike `fetch`, it sends any path and any header as they are. */
  const begin = (method: string, path: string, headers = {}) =>
    request({ host: '127.0.0.1', port, method, path, headers, agent: false }).on('error', () => {});

  async function ask(method: string, path: string, headers = {}, body?: string | Uint8Array) {
    const length = body === undefined ? {} : { 'Content-Length': Buffer.byteLength(body) };
    const [response] = (await once(begin(method, path, { ...length, ...headers }).end(body), 'response')) as [
      IncomingMessage,
    ];
    const bytes = await buffer(response);
    const text = bytes.toString();
    return { status: response.statusCode, headers: response.headers, bytes, text, json: () => JSON.parse(text) };
  }

  /** The header with which a browser that has opened the link asks. */
  async function signIn() {
    const { headers } = await ask('GET', `/?token=${token}`);
    return { Cookie: headers['set-cookie']![0].split(';')[0] };
  }

  return { signIn, sandbox, child, outcome, banner, link, origin, host, port, token, store, begin, ask };
}
