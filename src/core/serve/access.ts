// Who may ask. Every request must be addressed to this server by a name of its own, so that a web page cannot reach it
// through a name that the page controls; must not be a write by another site; and must show the token.
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { isIPv6 } from 'node:net';
import { getCookie, setCookie } from 'hono/cookie';
import { SengiError } from '../base/errors.js';
import type { Exchange } from './http.js';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** It starts with a letter, because Hadoop's client sends it as a user's name and checks that it looks like one. */
export const newToken = (): string => `t${randomBytes(16).toString('hex')}`;

/** An address as a URL spells it. */
export const asHost = (address: string): string => (isIPv6(address) ? `[${address}]` : address);

export class Access {
  private readonly hosts: Set<string>;
  /** Browsers send a cookie to every port of a host, so it holds a key made from the token, which cannot write. */
  private readonly pageKey: string;

  constructor(
    private readonly token: string,
    hosts: readonly string[],
  ) {
    this.hosts = new Set([...LOOPBACK_NAMES, ...hosts.map((host) => asHost(host).toLowerCase())]);
    this.pageKey = createHmac('sha256', token).update('status page').digest('hex');
  }

  checkSource(c: Exchange): void {
    const { hostname, host } = new URL(c.req.url);
    const arrivedAt = asHost(c.env.incoming.socket.localAddress?.replace(/^::ffff:(?=\d+\.)/, '') ?? '');
    if (!this.hosts.has(hostname) && hostname !== arrivedAt) {
      throw new SengiError('FORBIDDEN', `this server does not answer to the name ${hostname}`, {
        remedy: 'If that is a name of this machine, give it to `sengi serve --allow-host`.',
      });
    }
    if (c.req.method === 'GET' || c.req.method === 'HEAD') return;
    const origin = c.req.header('Origin') ?? `http://${host}`;
    if (origin !== `http://${host}` || c.req.header('Sec-Fetch-Site')?.endsWith('-site')) {
      throw new SengiError('FORBIDDEN', 'a page of another site may not use this server');
    }
  }

  isToken(offered: string | undefined): boolean {
    return isSame(offered, this.token);
  }

  /** `where` says how the interface takes the token. */
  requireToken(offered: readonly (string | undefined)[], where: string): void {
    if (offered.some((each) => this.isToken(each))) return;
    throw new SengiError('UNAUTHORIZED', 'the token is missing or wrong', {
      remedy: `Give the token that \`sengi serve\` printed, or its $SENGI_TOKEN, ${where}.`,
    });
  }

  signIn(c: Exchange): void {
    setCookie(c, cookieName(c), this.pageKey, { httpOnly: true, sameSite: 'Lax' });
  }

  isSignedIn(c: Exchange): boolean {
    return isSame(getCookie(c, cookieName(c)), this.pageKey);
  }
}

/** With the port, so that two servers do not sign each other's pages out. */
const cookieName = (c: Exchange): string => `sengi-${new URL(c.req.url).port}`;

function isSame(offered: string | undefined, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return offered !== undefined && timingSafeEqual(digest(offered), digest(secret));
}
