// One HTTP server for the status page, WebHDFS and WebDAV. It uses the store as any command does, and so holds no lock
// between requests and sees at once what other processes do.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { getRequestListener } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { errorCode, errorMessage, SengiError } from '../base/errors.js';
import { KIB } from '../base/units.js';
import type { StoreOptions } from '../dfs/api.js';
import { Store } from '../dfs/store.js';
import { Access, asHost } from './access.js';
import type { Env } from './http.js';
import { plainRefusal, remoteException } from './refusals.js';
import { statusRoutes } from './status/routes.js';
import { answerWebDav } from './webdav/routes.js';
import { DAV } from './webdav/xml.js';
import { answerWebHdfs, WEBHDFS } from './webhdfs/routes.js';

export interface ServerOptions extends StoreOptions {
  /** The address to listen on. */
  host: string;
  /** 0 takes any free port. */
  port: number;
  token: string;
  /** Further names by which clients reach this machine. */
  allowedHosts: readonly string[];
  /** Told of each failure that is not the client's own. */
  onFault: (request: string, error: Error) => void;
}

export interface RunningServer {
  home: string;
  /** Such as `127.0.0.1:9870`. */
  authority: string;
  isLoopback: boolean;
  /** Cuts off the requests that are under way. */
  close(): Promise<void>;
}

/** On every response. The status page replaces the policy with its own. */
const SAFETY_HEADERS = new Map([
  ['Content-Security-Policy', "sandbox; default-src 'none'; frame-ancestors 'none'"],
  ['X-Content-Type-Options', 'nosniff'],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
  ['Referrer-Policy', 'no-referrer'],
  ['Cache-Control', 'no-store'],
]);

const FAULTS = ['DATA_LOST', 'NO_MAJORITY', 'TOO_FEW_REPLICAS'];

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const store = new Store(options);
  // Many clients send a whole body before they read a redirect or a refusal, so Node is left to read it to its end.
  const listener = getRequestListener(createApp(store, options).fetch, { autoCleanupIncoming: false });
  // An upload may take any time, a URL may hold the longest row key, and clients reuse a connection for a minute.
  const limits = { requestTimeout: 0, headersTimeout: 60_000, maxHeaderSize: 512 * KIB, keepAliveTimeout: 120_000 };
  const server = createServer({ ...limits, keepAlive: true }, listener).on('checkContinue', listener);
  store.version(); // Refuses a store that cannot be opened now, rather than at each request.
  const { address, port } = await listen(server, options);
  const isEverywhere = address === '0.0.0.0' || address === '::';
  return {
    home: store.home,
    authority: `${isEverywhere ? hostname() : asHost(options.host)}:${port}`,
    isLoopback: /^(127\.|::1$)/.test(address),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
      await store.close();
    },
  };
}

function createApp(store: Store, { token, host, allowedHosts, onFault }: ServerOptions): Hono<Env> {
  const access = new Access(token, [host, hostname(), ...allowedHosts]);
  // Routes are matched on the path as it was sent, since a decoded one may hold anything.
  const app = new Hono<Env>({ getPath: (request) => new URL(request.url).pathname });
  app.use((c, next) => {
    c.env.outgoing.setHeaders(SAFETY_HEADERS);
    access.checkSource(c);
    return next();
  });
  app.all(`${WEBHDFS}/*`, (c) => answerWebHdfs(c, store, access));
  app.all(`${DAV}/*`, (c) => answerWebDav(c, store, access));
  app.route('/', statusRoutes(store, access));
  return app.onError((error, c) => {
    const { outgoing, incoming } = c.env;
    const isFault = error instanceof SengiError ? FAULTS.includes(error.code) : error !== incoming.errored;
    if (isFault) onFault(`${c.req.method} ${c.req.path}`, error);
    if (!outgoing.headersSent) return (c.req.path.startsWith(WEBHDFS) ? remoteException : plainRefusal)(c, error);
    outgoing.destroy(); // The one way left to tell the client that what it has is not the whole.
    return RESPONSE_ALREADY_SENT;
  });
}

async function listen(server: Server, { host, port }: ServerOptions): Promise<AddressInfo> {
  try {
    await once(server.listen(port, host), 'listening');
    return server.address() as AddressInfo;
  } catch (error) {
    const isTaken = errorCode(error) === 'EADDRINUSE';
    const reason = isTaken ? 'another program has that port' : errorMessage(error);
    throw new SengiError('CANNOT_LISTEN', `cannot listen on ${asHost(host)}:${port}: ${reason}`, {
      remedy: isTaken ? 'Choose another with --port. 0 takes any that is free.' : 'Check --host and --port.',
    });
  }
}
