import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SYSTEM_ROOT } from '../../src/core/dfs/api.js';
import { Sandbox } from '../support/sandbox.js';
import { serve } from './server.js';

const basic = (password: string) => ({ Authorization: `Basic ${btoa(`user:${password}`)}` });

test('each interface needs the token, and the cookie can only read', async () => {
  const { ask, token, link, sandbox, signIn } = await serve();
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[a-z]\w{32}$/);
  const cookie = await signIn();
  expect(cookie.Cookie).not.toContain(token);
  const pageKey = cookie.Cookie.split('=')[1];
  const status = '/webhdfs/v1/?op=GETFILESTATUS';
  const steps: [number, string, string, object?][] = [
    [401, 'GET', '/'],
    [401, 'GET', '/?token=wrong'],
    [200, 'GET', '/', cookie],
    [401, 'GET', '/api/jobs'],
    [401, 'GET', '/api/content?path=/f', { Cookie: `${cookie.Cookie}0` }],
    ...['jobs', 'cluster', 'path', 'tables'].map((name) => [200, 'GET', `/api/${name}`, cookie]),
    [401, 'GET', status, cookie],
    [401, 'GET', `${status}&user.name=${pageKey}`],
    [200, 'GET', `${status}&user.name=${token}`],
    [200, 'GET', `${status}&user.name=hdfs&delegation=${token}`],
    [401, 'PUT', '/webhdfs/v1/f%0A?op=CREATE&data=true'],
    [401, 'MKCOL', '/dav/d', cookie],
    [401, 'OPTIONS', '/dav', basic('')],
    [200, 'OPTIONS', '/dav', basic(token)],
  ];
  for (const [expected, ...request] of steps) expect((await ask(...request)).status, request[1]).toBe(expected);
  expect((await ask('OPTIONS', '/dav/')).headers['www-authenticate']).toMatch(/^Basic /);
  expect(existsSync(sandbox.home)).toBe(false);
});

test('foreign names and writes by other sites are refused, even with the token', async () => {
  const sandbox = new Sandbox();
  sandbox.env.SENGI_TOKEN = 'my:own-token';
  const { ask, token, banner, port, origin, store } = await serve(sandbox, '--allow-host Store.Example');
  expect(banner).not.toContain(token);
  const cases: [number, object][] = [
    [403, { Host: `foreign.example:${port}` }],
    [403, { Host: `localhost.foreign.example:${port}` }],
    [403, { Host: '192.0.2.1' }],
    [403, { Origin: 'http://foreign.example' }],
    [403, { Origin: 'http://127.0.0.1:1' }],
    [403, { Origin: 'null' }],
    [403, { 'Sec-Fetch-Site': 'same-site' }],
    [201, { Origin: origin }],
    [201, { Host: 'localhost:8080' }],
    [201, { Host: `store.example:${port}` }],
  ];
  for (const [i, [expected, headers]] of cases.entries()) {
    const viaDav = await ask('PUT', `/dav/a${i}`, { ...basic(token), ...headers }, '');
    const viaHdfs = await ask('PUT', `/webhdfs/v1/b${i}?op=CREATE&data=true&user.name=${token}`, headers, '');
    expect([viaDav.status, viaHdfs.status], JSON.stringify(headers)).toEqual([expected, expected]);
  }
  expect(store.usage('/').files).toBe(6);
  expect((await ask('GET', `/?token=${token}`, { Host: 'foreign.example' })).status).toBe(403);
});

test("no path reaches a local file or sengi's own, and a stored page is only a download", async () => {
  const { ask, token, store, sandbox, signIn } = await serve();
  const headers = { ...basic(token), ...(await signIn()) };
  const local = sandbox.write('secret', 'hidden');
  await store.writeFile(`${SYSTEM_ROOT}/secret`, 'hidden');
  await store.writeFile('/page.html', '<script>alert(1)</script>');
  const urlsOf = (path: string) => [
    `/dav/${path}`,
    `/webhdfs/v1/${path}?op=OPEN&data=true&user.name=${token}`,
    `/api/content?path=${path}`,
  ];
  const paths = [
    local,
    `file:${local}`,
    '../work/secret',
    '..%2F..%2Fwork%2Fsecret',
    '%00system/secret',
    '..%2F%00system/secret',
  ];
  for (const url of paths.flatMap(urlsOf)) expect((await ask('GET', url, headers)).status, url).toBe(404);
  expect((await ask('DELETE', '/dav/page.html#2', headers)).status).toBe(400);
  expect((await ask('GET', '/dav/%ff', headers)).status).toBe(400);
  for (const url of urlsOf('page.html')) {
    expect((await ask('GET', url, headers)).headers).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': "attachment; filename*=UTF-8''page.html",
      'content-security-policy': expect.stringMatching(/^sandbox;/),
      'x-content-type-options': 'nosniff',
    });
  }
});

test('a port that is taken is named', async () => {
  const { sandbox, port } = await serve();
  const { status, stderr } = await sandbox.run(`sengi serve --port ${port}`);
  expect([status, stderr]).toEqual([1, expect.stringContaining(`127.0.0.1:${port}: another program has that port`)]);
});
