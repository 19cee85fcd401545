import { once } from 'node:events';
import { DOMParser } from '@xmldom/xmldom';
import { expect, test } from 'vitest';
import { Trash } from '../../src/core/io/shell/trash.js';
import { AWKWARD_NAMES, encodePath, serve } from './server.js';

async function serveWebDav() {
  const server = await serve();
  const Authorization = `Basic ${btoa(`anyone:${server.token}`)}`;
  const dav = (method: string, path: string, headers = {}, body?: string) =>
    server.ask(method, `/dav${encodePath(path)}`, { Authorization, ...headers }, body);
  return { ...server, dav, Authorization };
}

/** For each path, `NAME STATUS VALUE` of each property. */
function readMultistatus(xml: string) {
  const all = (parent, name: string) => [...parent.getElementsByTagNameNS('DAV:', name)];
  const entries = all(new DOMParser().parseFromString(xml, 'text/xml'), 'response').map((response) => [
    decodeURIComponent(all(response, 'href')[0].textContent),
    all(response, 'propstat').flatMap((group) => {
      const status = all(group, 'status')[0].textContent.split(' ')[1];
      const shown = (property) => property.children[0]?.localName ?? property.textContent;
      return [...all(group, 'prop')[0].children].map((each) => `${each.localName} ${status} ${shown(each)}`.trim());
    }),
  ]);
  return Object.fromEntries(entries);
}

test('each method answers with the statuses of RFC 4918', async () => {
  const { dav, store, origin } = await serveWebDav();
  const to = (path: string, more = {}) => ({ Destination: `${origin}/dav${path}`, ...more });
  const steps: [number, string, string, object?, string?][] = [
    [200, 'OPTIONS', '/'],
    [201, 'MKCOL', '/d/'],
    [405, 'MKCOL', '/d'],
    [409, 'MKCOL', '/none/d'],
    [415, 'MKCOL', '/e', {}, 'body'],
    [201, 'PUT', '/d/f', {}, 'one'],
    [204, 'PUT', '/d/f', {}, 'two'],
    [412, 'PUT', '/d/f', { 'If-None-Match': '*' }, 'no'],
    [412, 'PUT', '/d/f', { 'If-Match': '"tag"' }, 'no'],
    [412, 'PUT', '/d/f', { 'If-Unmodified-Since': new Date(0).toUTCString() }, 'no'],
    [204, 'PUT', '/d/f', { 'If-Unmodified-Since': 'Fri, 01 Jan 2500 00:00:00 GMT' }, 'two'],
    [400, 'PUT', '/d/f', { 'Content-Range': 'bytes 0-1/3' }, 'no'],
    [409, 'PUT', '/none/f', {}, 'no'],
    [405, 'PUT', '/d', {}, 'no'],
    [201, 'COPY', '/d', to('/copy/')],
    [201, 'COPY', '/d', to('/shallow', { Depth: '0' })],
    [412, 'MOVE', '/copy', to('/shallow', { Overwrite: 'F' })],
    [409, 'MOVE', '/d/f', to('/none/f')],
    [403, 'MOVE', '/d/f', to('/d')],
    [403, 'MOVE', '/d', to('/d/')],
    [403, 'COPY', '/d', to('/d/inner')],
    [502, 'MOVE', '/d/f', to('/../f')],
    [502, 'MOVE', '/d/f', { Destination: 'http://elsewhere.invalid/dav/f' }],
    [400, 'MOVE', '/d/f'],
    [404, 'MOVE', '/none', to('/d')],
    [201, 'MOVE', '/copy/f', { Destination: '/dav/copy/g%20h' }],
    [204, 'MOVE', '/copy', to('/d')],
    [400, 'MOVE', '/d/g h', to('/shallow?x')],
    [400, 'MOVE', '/d/g h', to('/d\\x')],
    [403, 'DELETE', '/user'],
    [403, 'MOVE', '/d', to('/user')],
    [204, 'DELETE', `${store.userDirectory}/.Trash`],
    [404, 'DELETE', '/copy'],
    [403, 'DELETE', '/'],
    [403, 'PROPFIND', '/'],
    [400, 'PROPFIND', '/', { Depth: '0' }, '<propfind'],
    [413, 'PROPFIND', '/', { Depth: '0' }, ' '.repeat(70_000)],
    [405, 'LOCK', '/d'],
  ];
  for (const [status, ...request] of steps)
    expect((await dav(...request)).status, JSON.stringify(request)).toBe(status);
  const paths = Array.from(store.walk('/'), ({ path }) => path);
  expect(paths).toEqual(['/d', '/d/g h', '/shallow', '/user', store.userDirectory]);
  expect(String(await store.readFile('/d/g h'))).toBe('two');
});

test('what is deleted or moved over goes to the trash, until that expires', async () => {
  const { dav, store } = await serveWebDav();
  const trash = new Trash(store);
  const text = async (path: string) => String(await store.readFile(path));
  const expired = `${trash.directory}/200101000000`;
  await store.writeFiles(['/d/e/f', '/d/g', '/a', '/b', `${expired}/x`].map((path) => ({ path, source: path })));
  await store.mkdir('/d/empty');
  const tree = Array.from(store.walk('/d'), ({ path }) => path);
  for (const path of [...tree.toReversed(), '/d/']) expect((await dav('DELETE', path)).status).toBe(204);
  expect([store.stat('/d'), store.stat(expired)]).toEqual([undefined, undefined]);
  await trash.restore('/d');
  expect(Array.from(store.walk('/d'), ({ path }) => path)).toEqual(tree);

  await dav('MOVE', '/a', { Destination: '/dav/b' });
  expect([await text('/b'), await text(`${trash.current}/b`)]).toEqual(['/a', '/b']);
  await dav('COPY', `${trash.current}/b`, { Destination: '/dav/b' });
  expect([await text('/b'), await text(`${trash.current}/b`)]).toEqual(['/b', '/a']);
});

test('a conditional upload does not replace what was written meanwhile', async () => {
  const { dav, begin, store, Authorization } = await serveWebDav();
  await dav('PUT', '/f', { 'X-OC-Mtime': '60.5' }, 'old');
  const condition = { 'If-Unmodified-Since': new Date(60_000).toUTCString() };
  const upload = begin('PUT', '/dav/f', { Authorization, Expect: '100-continue', ...condition });
  await once(upload, 'continue');
  await store.writeFile('/f', 'theirs', { overwrite: true });
  expect((await once(upload.end('mine'), 'response'))[0].statusCode).toBe(412);
  expect(String(await store.readFile('/f'))).toBe('theirs');
});

test('properties are listed for any name, and a time can be set', async () => {
  const { dav } = await serveWebDav();
  await dav('MKCOL', '/d');
  for (const name of AWKWARD_NAMES) await dav('PUT', `/d/${name}`, { 'X-OC-Mtime': '86400' }, 'abc');
  const listing = readMultistatus((await dav('PROPFIND', '/d', { Depth: '1' })).text);
  expect(Object.keys(listing).sort()).toEqual(['', ...AWKWARD_NAMES].map((name) => `/dav/d/${name}`).sort());
  expect(listing['/dav/d/']).toContain('resourcetype 200 collection');
  expect(listing['/dav/d/a b+c']).toContain('getlastmodified 200 Fri, 02 Jan 1970 00:00:00 GMT');

  const answer = async (method: string, xml: string) =>
    readMultistatus((await dav(method, '/d/a b+c', { Depth: '0' }, xml)).text)['/dav/d/a b+c'];
  const set = (xml: string) =>
    answer('PROPPATCH', `<propertyupdate xmlns="DAV:"><set><prop>${xml}</prop></set></propertyupdate>`);
  expect(await set('<lastmodified>60</lastmodified>')).toEqual(['lastmodified 200']);
  expect(await set('<lastmodified>1</lastmodified><colour xmlns="x:"/>')).toEqual(['colour 403', 'lastmodified 424']);
  const names = '<a:getlastmodified/><a:getcontentlength/><getcontentlength xmlns="x:&amp;&quot;"/>';
  expect(
    await answer(
      'PROPFIND',
      `\ufeff<?xml version="1.0"?>\r\n<a:propfind xmlns:a="DAV:"><a:prop>${names}</a:prop></a:propfind>`,
    ),
  ).toEqual(['getlastmodified 200 Thu, 01 Jan 1970 00:01:00 GMT', 'getcontentlength 200 3', 'getcontentlength 404']);
});

test('a file is read whole or by range, and survives an upload that is cut short', async () => {
  const { dav, begin, Authorization } = await serveWebDav();
  await dav('PUT', '/f', {}, '0123456789');
  const upload = begin('PUT', '/dav/f', { Authorization, Expect: '100-continue' });
  await once(upload, 'continue');
  await new Promise((written) => upload.write('half', written));
  upload.destroy();
  for (const [Range, ...expected] of [
    ['bytes=2-4', 206, '234', 'bytes 2-4/10'],
    ['bytes=8-', 206, '89', 'bytes 8-9/10'],
    ['bytes=-3', 206, '789', 'bytes 7-9/10'],
    ['bytes=9-99', 206, '9', 'bytes 9-9/10'],
    ['bytes=10-', 416, '', 'bytes */10'],
    ['bytes=0-1,4-5', 200, '0123456789', undefined],
  ]) {
    const { status, text, headers } = await dav('GET', '/f', { Range });
    expect([status, text, headers['content-range']]).toEqual(expected);
  }
  expect(await dav('HEAD', '/f')).toMatchObject({ status: 200, text: '', headers: { 'content-length': '10' } });
});
