import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/**
 * - a number: answer with that status, and pass nothing on.
 * - `lose-answer`: let the server do the work, and then drop the connection.
 * - `cut-answer`: drop the connection after the first byte of the body.
 */
export type Fault = number | 'lose-answer' | 'cut-answer' | undefined;

/** Stands between a client and the HTTP server on a loopback `port`, until the test ends. Returns its own port. */
export async function faultyProxy(port: number, faultFor: (request: IncomingMessage) => Fault | Promise<Fault>) {
  const proxy = createServer(async (incoming, outgoing) => {
    const fault = await faultFor(incoming);
    if (typeof fault === 'number') return incoming.resume().on('end', () => outgoing.writeHead(fault).end());
    const { method, url: path, headers } = incoming;
    const onward = request({ host: '127.0.0.1', port, method, path, headers, agent: false }, (answer) => {
      if (fault === 'lose-answer') return outgoing.destroy();
      outgoing.writeHead(answer.statusCode!, answer.headers);
      if (fault !== 'cut-answer') return answer.pipe(outgoing);
      answer.once('data', (bytes) => outgoing.write(bytes.subarray(0, 1), () => outgoing.destroy()));
      return answer.on('end', () => outgoing.end());
    });
    incoming.on('error', () => onward.destroy()).pipe(onward.on('error', () => outgoing.destroy()));
    return undefined;
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  return (proxy.address() as AddressInfo).port;
}

/** Gives each distinct request that matches a pattern its fault, the first time. `met` lists the patterns that did. */
export function faultsOnce(rules: [RegExp, Fault][]) {
  const seen = new Set<string>();
  const met = new Set<RegExp>();
  const faultFor = ({ method, url, headers }: IncomingMessage) => {
    const line = `${method} ${url} ${headers.range ?? ''}`;
    const rule = rules.find(([pattern]) => pattern.test(line));
    if (!rule || seen.has(line)) return undefined;
    seen.add(line);
    met.add(rule[0]);
    return rule[1];
  };
  return { faultFor, unmet: () => rules.map(([pattern]) => pattern).filter((pattern) => !met.has(pattern)) };
}
