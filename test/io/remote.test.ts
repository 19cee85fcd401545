// Ranged reads, and WebHDFS against `sengi serve`. S3 needs a server, and so is in test/integration/s3.test.ts.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { RangeReader } from '../../src/core/io/remote/range-reader.js';
import { AWKWARD_NAMES, serve } from '../serve/server.js';
import { faultsOnce, faultyProxy } from '../support/faulty-proxy.js';
import { Random } from '../support/random.js';
import { Sandbox } from '../support/sandbox.js';

const MIB = 2 ** 20;
const FILE = randomBytes(40 * MIB);

function readerOf(likelyEnd: number) {
  const ranges: [number, number][] = [];
  async function* body(start: number, end: number) {
    ranges.push([start, end]);
    yield FILE.subarray(start, end);
  }
  return { ranges, reader: new RangeReader('f', FILE.length, async (start, end) => body(start, end), likelyEnd) };
}

test('reads here and there, and at once, give the bytes of the file', async () => {
  const random = new Random(1);
  const { reader } = readerOf(random.below(FILE.length));
  let position = 0;
  const check = async () => {
    const target = Buffer.alloc(random.pick([0, 1, 1000, 300_000, 2 * MIB]));
    const start = random.pick([position, position, position + 5, random.below(FILE.length), FILE.length - 10]);
    position = start + target.length;
    const count = await reader.read(target, start);
    expect(target.subarray(0, count).equals(FILE.subarray(start, start + target.length))).toBe(true);
  };
  for (let i = 0; i < 60; i++) await Promise.all(Array.from({ length: 1 + random.below(2) }, check));
});

test('a split is fetched once, in few requests, and little beyond it', async () => {
  const { reader, ranges } = readerOf(35 * MIB);
  const target = Buffer.alloc(64 * 1024);
  for (let at = 3 * MIB; at < 35 * MIB; at += target.length) await reader.read(target, at);
  expect(ranges.length).toBeLessThan(20);
  expect(ranges.reduce((sum, [start, end]) => sum + end - start, 0)).toBeLessThan(32.2 * MIB);
});

async function client(port: string | number, token: string) {
  const box = new Sandbox();
  Object.assign(box.env, { H: `webhdfs://127.0.0.1:${port}`, SENGI_WEBHDFS_TOKEN: token });
  return box;
}

test('WebHDFS: trees are copied both ways, and a long directory lists whole', async () => {
  const { port, token, sandbox } = await serve();
  const box = await client(port, token);
  for (const name of AWKWARD_NAMES) box.write(`tree/sub/${name}`, name);
  box.write('tree/empty', '', 0o600);
  await box.output('mkdir tree/hollow && sengi dfs put -p tree $H/new/ && sengi dfs get -p $H/new/tree back');
  expect(await box.output('diff -r tree back && stat -c %a back/empty')).toBe('600\n');
  await box.output('echo again | sengi dfs put -f - $H/new/tree/empty && sengi dfs mv $H/new/tree/empty $H/new/moved');
  expect(await sandbox.output('sengi dfs cat /new/moved && sengi dfs ls -C /new/tree')).toBe(
    'again\n/new/tree/hollow\n/new/tree/sub\n',
  );
  await sandbox.output('mkdir many && (cd many && touch $(seq 1200)) && sengi dfs put many /');
  expect(new Set((await box.output('sengi dfs ls -C $H/many')).trim().split('\n')).size).toBe(1200);
  const denied = await box.run('SENGI_WEBHDFS_TOKEN=hush sengi dfs ls $H/');
  expect(denied.stderr).toMatch(/SENGI_WEBHDFS_TOKEN/);
  expect(denied.stderr).not.toContain('hush');
});

test('WebHDFS: a job gives the same bytes through busy answers, broken downloads and lost answers', async () => {
  const { port, token, sandbox } = await serve();
  const { faultFor, unmet } = faultsOnce([
    [/op=LISTSTATUS|op=MKDIRS/, 503],
    [/op=OPEN.*offset=0/, 'cut-answer'],
    [/op=(CREATE|APPEND|RENAME)/, 'lose-answer'],
  ]);
  const box = await client(await faultyProxy(Number(port), faultFor), token);
  box.write('large', FILE);
  await box.output('seq 200000 > in && sengi dfs put in large $H/');
  await sandbox.output(`sengi dfs cat /large | cmp - ${box.dir}/large`);
  const job = 'sengi mr run sort --reducers 2 --split-size 700K';
  await box.output(`sengi mr run -i $H/in -o $H/a/out --reducers 3 && ${job} -i $H/in -o $H/a/out --overwrite`);
  expect((await box.run('sengi mr run -i $H/in -o $H/a/out --overwrite --reducer false')).status).toBe(1);
  await box.output(`${job} -i ./in -o ./want && sengi dfs get $H/a/out got && diff -r want got`);
  expect(await sandbox.output('sengi dfs ls -C /a')).toBe('/a/out\n');
  expect(unmet()).toEqual([]);
});

test.for([
  'mr streaming -D fs.s3a.secret.key=hush -input in -output out',
  'mr run --env AWS_SECRET_ACCESS_KEY=hush',
  `sql <<< "select * from 's3://key:hush@bucket/x.csv'"`,
  "mr run --mapper 'AWS_SECRET_ACCESS_KEY=hush ./m.py'",
  'mr streaming -D mapreduce.map.env=AWS_SESSION_TOKEN=hush -input in -output out',
])('credentials are neither shown nor recorded: %s', async (command) => {
  const box = new Sandbox();
  const { stderr } = await box.run(`sengi ${command}`);
  expect(stderr).toContain('must not hold credentials');
  expect(stderr + (await box.run(`grep -r hush ${box.root}`)).stdout).not.toContain('hush');
});
