import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Trash } from '../../src/core/io/shell/trash.js';
import { Sandbox } from '../support/sandbox.js';
import { AWKWARD_NAMES, encodePath, serve } from './server.js';

async function serveWebHdfs(sandbox?: Sandbox) {
  const server = await serve(sandbox);
  const pathOf = (path: string, query: string) =>
    `/webhdfs/v1${encodePath(path)}?user.name=${server.token}&op=${query}`;
  /** Follows the redirect. */
  const call = (method: string, path: string, query: string, body?: string | Uint8Array) =>
    fetch(server.origin + pathOf(path, query), { method, body: body && new Blob([body]) });
  const json = async (method: string, path: string, query: string) => (await call(method, path, query)).json();
  const replicas = () =>
    readdirSync(join(server.sandbox.home, 'chunkservers'), { recursive: true, encoding: 'utf8' })
      .filter((path) => /\/chunks\/./.test(path))
      .map((path) => join(server.sandbox.home, 'chunkservers', path));
  return { ...server, pathOf, call, json, replicas };
}

test('files are written, appended to and read in two steps, under any name', async () => {
  const { ask, pathOf, call, json, store, origin, host } = await serveWebHdfs();
  const first = await ask('PUT', pathOf('/d/f', 'CREATE&replication=2&permission=600'));
  expect(first.status).toBe(307);
  expect(store.stat('/d/f')).toBeUndefined();
  const second = await ask('PUT', first.headers.location!.slice(origin.length), {}, 'hello');
  expect([second.status, second.headers.location]).toEqual([201, `webhdfs://${host}/d/f`]);
  expect((await call('POST', '/d/f', 'APPEND', ', world')).status).toBe(200);
  expect(await json('GET', '/d/f', 'getfilestatus')).toMatchObject({
    FileStatus: { type: 'FILE', pathSuffix: '', length: 12, replication: 2, permission: '600', blockSize: 2 ** 26 },
  });
  const { Location } = await json('GET', '/d/f', 'OPEN&noredirect=true');
  expect(await (await fetch(Location)).text()).toBe('hello, world');
  for (const [range, text] of [
    ['offset=7', 'world'],
    ['OFFSET=1&length=3', 'ell'],
    ['offset=10&length=9223372036854775807', 'ld'],
    ['offset=12', ''],
    ['length=0', ''],
  ]) {
    expect(await (await call('GET', '/d/f', `OPEN&${range}`)).text()).toBe(text);
  }
  for (const name of AWKWARD_NAMES) {
    await call('PUT', `/odd/${name}`, 'CREATE', name);
    expect(String(await store.readFile(`/odd/${name}`))).toBe(name);
    expect(await (await call('GET', `/odd/${name}`, 'OPEN')).text()).toBe(name);
  }
});

test('names change as in HDFS, with its booleans and its exceptions', async () => {
  const { call, json, store } = await serveWebHdfs();
  await store.writeFiles(['/a', '/b', '/c', '/full/x'].map((path) => ({ path, source: path })));
  const steps: [string, string, string, boolean | string | undefined][] = [
    ['PUT', '/p/q', 'MKDIRS', true],
    ['PUT', '/p/q', 'MKDIRS', true],
    ['PUT', '/a/q', 'MKDIRS', '403 ParentNotDirectoryException'],
    ['PUT', '/a', 'CREATE', '403 FileAlreadyExistsException'],
    ['PUT', '/p', 'CREATE&overwrite=true', '403 FileAlreadyExistsException'],
    ['PUT', '/n', 'CREATE&overwrite=yes', '400 IllegalArgumentException'],
    ['POST', '/none', 'APPEND', '404 FileNotFoundException'],
    ['GET', '/p', 'OPEN', '404 FileNotFoundException'],
    ['GET', '/a', 'OPEN&offset=3', '403 IOException'],
    ['GET', '/a', 'OPEN&offset=-1', '400 IllegalArgumentException'],
    ['GET', '/none', 'LISTSTATUS', '404 FileNotFoundException'],
    ['GET', '/a', 'DELETE', '400 IllegalArgumentException'],
    ['GET', '/a', 'GETXATTRS', '400 UnsupportedOperationException'],
    ['PUT', '/a', 'RENAME&destination=/b', false],
    ['PUT', '/a', 'RENAME&destination=/none/a', false],
    ['PUT', '/none', 'RENAME&destination=/z', false],
    ['PUT', '/p', 'RENAME&destination=/p/q', false],
    ['PUT', '/a', 'RENAME&destination=%00system/a', '400 IllegalArgumentException'],
    ['PUT', '/a', 'RENAME&destination=/p', true],
    ['PUT', '/b', 'RENAME&destination=/c&renameoptions=NONE', '403 FileAlreadyExistsException'],
    ['PUT', '/b', 'RENAME&destination=/c&renameoptions=OVERWRITE', undefined],
    ['PUT', '/p', 'RENAME&destination=/full&renameoptions=OVERWRITE', '403 PathIsNotEmptyDirectoryException'],
    ['DELETE', '/full', 'DELETE', '403 PathIsNotEmptyDirectoryException'],
    ['DELETE', '/full', 'DELETE&recursive=true', true],
    ['DELETE', '/full', 'DELETE', false],
    ['DELETE', '/', 'DELETE&recursive=true', false],
    ['PUT', '/p', 'SETREPLICATION&replication=1', false],
    ['PUT', '/p/a', 'SETREPLICATION&replication=4', true],
    ['POST', '/c', 'TRUNCATE&newlength=1', true],
    ['PUT', '/c', 'SETPERMISSION&permission=400', undefined],
    ['PUT', '/c', 'SETTIMES&modificationtime=1000&accesstime=-1', undefined],
  ];
  for (const [method, path, query, expected] of steps) {
    const response = await call(method, path, query);
    const { boolean, RemoteException } = JSON.parse((await response.text()) || '{}');
    const answer = response.ok ? boolean : `${response.status} ${RemoteException.exception}`;
    expect(answer, `${path} ${query}`).toBe(expected);
  }
  expect(Array.from(store.list('/'), ({ name }) => name)).toEqual(['c', 'p', 'user']);
  expect(store.stat('/c')).toMatchObject({ size: 1, mode: 0o400, modifiedMs: 1000 });
  expect(await json('GET', '/p', 'GETCONTENTSUMMARY')).toMatchObject({
    ContentSummary: { directoryCount: 2, fileCount: 1, length: 2, spaceConsumed: 8 },
  });
});

test("only the token stands for the user's own directory", async () => {
  const { ask, json, store, token } = await serveWebHdfs();
  await json('PUT', `/user/${token}/mine`, 'MKDIRS');
  const query = `op=DELETE&recursive=true&user.name=someone-else&delegation=${token}`;
  expect((await ask('DELETE', `/webhdfs/v1/user/someone-else?${query}`)).json()).toEqual({ boolean: false });
  expect(store.stat('mine')?.kind).toBe('directory');
});

test("what Hadoop's shell moves to the trash expires", async () => {
  const { json, store } = await serveWebHdfs();
  const trash = new Trash(store);
  await store.writeFiles(['/new', `${trash.current}/old`].map((path) => ({ path, source: '' })));
  await store.setAttributes(trash.current, { modifiedMs: Date.UTC(2020, 0) });
  expect(await json('PUT', '/new', `RENAME&destination=${trash.current}/new`)).toEqual({ boolean: true });
  expect(trash.list().map(({ path }) => path)).toEqual(['/new']);
});

test('a long listing is the same whole and in batches', async () => {
  const { json, store } = await serveWebHdfs();
  await store.writeFiles(
    Array.from({ length: 2500 }, (_, i) => ({ path: `/d/${['x', '～', '🐘'][i % 3]}${i}`, source: '' })),
  );
  await store.createSnapshot('/d', 'hidden');
  const whole = (await json('GET', '/d', 'LISTSTATUS')).FileStatuses.FileStatus;
  expect(whole.map(({ pathSuffix }) => pathSuffix)).toEqual(Array.from(store.list('/d'), ({ name }) => name));
  const paged = [];
  const remaining = [];
  while (remaining.at(-1) !== 0) {
    const after = encodeURIComponent(paged.at(-1)?.pathSuffix ?? '');
    const { DirectoryListing } = await json('GET', '/d', `LISTSTATUS_BATCH&startAfter=${after}`);
    paged.push(...DirectoryListing.partialListing.FileStatuses.FileStatus);
    remaining.push(DirectoryListing.remainingEntries);
  }
  expect(remaining).toEqual([1, 1, 0]);
  expect(paged).toEqual(whole);
  expect((await json('GET', '/d/x0', 'LISTSTATUS')).FileStatuses.FileStatus).toMatchObject([{ pathSuffix: '' }]);
});

test('an upload that is cut short leaves no file, no change and no chunk', async () => {
  const { begin, pathOf, store, replicas, child, outcome } = await serveWebHdfs();
  await store.writeFile('/old', 'old');
  const before = replicas();
  for (const [method, path, query, headers] of [
    ['PUT', '/new', 'CREATE', { 'Content-Length': 1e7 }],
    ['PUT', '/old', 'CREATE&overwrite=true', {}],
    ['POST', '/old', 'APPEND', {}],
  ] as const) {
    const upload = begin(method, pathOf(path, `${query}&data=true`), headers);
    upload.write(Buffer.alloc(1e6));
    await vi.waitFor(() => expect(replicas()).not.toEqual(before), 60_000);
    upload.destroy();
    await vi.waitFor(() => expect(replicas()).toEqual(before), 60_000);
  }
  expect(store.stat('/new')).toBeUndefined();
  expect(String(await store.readFile('/old'))).toBe('old');
  child.kill('SIGINT');
  expect(await outcome).toMatchObject({ status: 0, stderr: expect.not.stringContaining('sengi:') });
});

test('a client that asks first sends its body only to the second step', async () => {
  const { begin, pathOf, store } = await serveWebHdfs();
  const first = begin('PUT', pathOf('/f', 'CREATE'), { Expect: '100-continue' });
  const invited = vi.fn();
  expect((await once(first.on('continue', invited), 'response'))[0].statusCode).toBe(307);
  expect(invited).not.toHaveBeenCalled();
  const second = begin('PUT', pathOf('/f', 'CREATE&data=true'), { Expect: '100-continue' });
  await once(second, 'continue');
  await once(second.end('body'), 'response');
  expect(String(await store.readFile('/f'))).toBe('body');
});

test('a client that sends a body to the first step keeps its connection, however slowly it sends', async () => {
  const { pathOf, port, host } = await serveWebHdfs();
  const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  socket.write(`PUT ${pathOf('/f', 'CREATE')} HTTP/1.1\r\nHost: ${host}\r\nContent-Length: 4\r\n\r\nbo`);
  expect((await lines.next()).value).toContain('307');
  await sleep(1000);
  socket.write(`dyGET ${pathOf('/f', 'OPEN')} HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
  const rest = [];
  for await (const line of lines) rest.push(line);
  expect(rest).toContain('HTTP/1.1 404 Not Found');
});

test('lost data is an error, never a short file that looks whole', async () => {
  const sandbox = new Sandbox();
  await sandbox.output('sengi cluster init --chunk-size 1M --replication 1');
  const { call, json, store, replicas } = await serveWebHdfs(sandbox);
  await store.writeFile('/f', Buffer.alloc(2 ** 20));
  const firstChunk = replicas();
  await store.append('/f', Buffer.alloc(2 ** 19));
  expect((await json('GET', '/f', 'GETFILEBLOCKLOCATIONS&offset=5')).BlockLocations.BlockLocation).toMatchObject([
    { offset: 0, length: 2 ** 20 },
    { offset: 2 ** 20, length: 2 ** 19 },
  ]);
  expect((await json('GET', '/f', 'GET_BLOCK_LOCATIONS&offset=0&length=1')).LocatedBlocks.locatedBlocks).toMatchObject([
    { startOffset: 0, block: { numBytes: 2 ** 20 } },
  ]);
  for (const path of replicas()) if (!firstChunk.includes(path)) writeFileSync(path, 'rot');
  await expect((await call('GET', '/f', 'OPEN')).arrayBuffer()).rejects.toThrow();
  expect((await json('GET', '/f', `OPEN&offset=${2 ** 20}`)).RemoteException.message).toContain('cannot read /f');
});

test('64 clients write, append and read at once, while a download stalls', async () => {
  const { call, begin, pathOf, store } = await serveWebHdfs();
  await store.writeFile('/log', '');
  await store.writeFile('/big', Buffer.alloc(3e7), { replication: 1 });
  await once(begin('GET', pathOf('/big', 'OPEN&data=true')).end(), 'response');
  const clients = Array.from({ length: 64 }, (_, i) => `client ${i}\n`);
  await Promise.all(
    clients.map(async (line, i) => {
      await call('PUT', `/many/${i}`, 'CREATE', line.repeat(5000));
      await call('POST', '/log', 'APPEND', line);
      expect(await (await call('GET', `/many/${i}`, 'OPEN')).text()).toBe(line.repeat(5000));
    }),
  );
  expect(
    String(await store.readFile('/log'))
      .split(/^/m)
      .sort(),
  ).toEqual(clients.sort());
});
