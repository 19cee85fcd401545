import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStore } from '../../src/index.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';

const SMALL = { families: ['f'], memtableBytes: 4000, tabletBytes: 60_000, blockBytes: 512 };

async function setUp(options = SMALL) {
  const box = new Sandbox();
  const store = await openStore({ home: box.home, onWarning() {} });
  onTestFinished(() => store.close());
  const program = (name, body) =>
    box.write(
      name,
      `import { openStore } from '${PROJECT}/dist/index.js';
      const store = await openStore(), table = await store.tables.open('t'), me = process.argv[2];
      ${body}
      await store.close();`,
    );
  return { box, store, program, table: await store.tables.create('t', options) };
}

const noise = (i) => Math.sin(i).toString(36).repeat(2) + Math.cos(i).toString(36);
const fill = (table, count) =>
  table.batch(Array.from({ length: count }, (_, i) => ({ row: `row${i}`, put: { 'f:v': noise(i) } })));

test('parallel writers lose no put, increment or check-and-put while tablets split', async () => {
  const { box, table, program } = await setUp();
  program(
    'writer.mjs',
    `for (let i = 0; i < 40; i++) {
      const rows = Array.from({ length: 20 }, (_, j) => [j, i, me].join());
      await table.batch(rows.map((row) => ({ row, put: { 'f:v': Math.random().toString(36) + Math.random() } })));
      console.log(String(await table.increment('counter', 'f:n')));
      if (await table.checkAndPut('claim' + i, { column: 'f:by', equals: undefined }, { 'f:by': me })) console.log('won');
    }`,
  );
  const commands = ['a', 'b', 'c'].map((name) => `node writer.mjs ${name}`);
  commands.push('for i in 1 2 3 4; do sengi table increment t counter f:n; done');
  const lines = (await Promise.all(commands.map((command) => box.output(command)))).join('').trim().split('\n');
  const sums = lines.filter((line) => line !== 'won').map(Number);
  expect(sums.sort((a, b) => a - b)).toEqual(Array.from({ length: 124 }, (_, i) => i + 1));
  expect(lines.length - sums.length).toBe(40);
  expect(await table.count()).toBe(3 * 800 + 41);
  expect((await table.describe()).tablets.length).toBeGreaterThan(1);
});

test('after kill -9, every acknowledged row is there and no row is half written', async () => {
  const { box, table, program } = await setUp();
  program(
    'writer.mjs',
    `for (let i = 0; ; i++) {
      await table.put(i + me, { 'f:a': Math.random().toString(36).repeat(40), 'f:b': 'b' });
      console.log(i + me);
    }`,
  );
  for (const [name, acknowledged] of Object.entries({ a: 7, b: 23, c: 64 })) {
    const { child, outcome } = box.start(`exec node writer.mjs ${name}`);
    for (let seen = 0; seen < acknowledged; ) seen += String(await once(child.stdout, 'data')).split('\n').length - 1;
    child.kill('SIGKILL');
    const rows = (await outcome).stdout.trim().split('\n');
    expect(rows.filter((row) => !table.getSync(row))).toEqual([]);
  }
  expect([...table.scan()].filter((row) => row.cells.length !== 2)).toEqual([]);
  await box.output('sengi table put t last f:a=1 && sengi cluster fsck');
});

test('a scan outlives a split, a compaction, a drop and garbage collection', async () => {
  const { box, table } = await setUp({ families: ['f'] });
  await fill(table, 30_000);
  await table.compact();
  const before = await box.output('sengi table scan t');
  const changes = `sengi table alter t --tablet-size 400K && sengi table put t row9999 f:v=changed && sengi table compact t
    sengi table describe t > described && sengi table drop t --yes && sengi cluster gc`;
  const after = await box.output(
    `sengi table scan t | { IFS= read -r first; { ${changes}; } >&2; echo "$first"; cat; }`,
  );
  expect(box.read('described')).toMatch(/in [3-9] tablets/);
  expect(after === before).toBe(true);
});

test('`scan t | put t -` ends, with a second version of each cell', async () => {
  const { box, table } = await setUp({ families: ['f'], memtableBytes: 200_000, tabletBytes: 500_000 });
  await fill(table, 20_000);
  await box.output('sengi table scan t | sengi table put t -');
  const rows = [...table.scan({ versions: Infinity })];
  expect(rows.filter(({ cells }) => cells.length === 2 && cells[0].value.equals(cells[1].value)).length).toBe(20_000);
});

test('`put -` commits each line as it arrives, and holds up no other writer', async () => {
  const { box, table } = await setUp();
  const { child, outcome } = box.start('sengi table put t -');
  child.stdin.write('a f:v=1\nb f:');
  await vi.waitFor(() => expect(table.getSync('a')).toBeDefined(), { timeout: 60_000 });
  await table.put('c', { 'f:v': '3' });
  child.stdin.end('v=2');
  expect((await outcome).status).toBe(0);
  expect([...table.scan()].map((row) => row.text('f:v'))).toEqual(['1', '2', '3']);
});

test('a table is read and written after the loss of a chunkserver, and of another once repaired', async () => {
  const { box, store, table } = await setUp({ ...SMALL, splits: ['row3', 'row6'] });
  await fill(table, 1500);
  await table.put('row0', { 'f:v': 'in the log' });
  await store.close();
  const before = await box.output('sengi table scan t');
  const servers = readdirSync(join(box.home, 'chunkservers')).map((name) => join(box.home, 'chunkservers', name));
  rmSync(servers[0], { recursive: true });
  expect(await box.output('sengi table put t z f:v=1 && sengi table scan t')).toBe(`${before}z\tf:v\t1\n`);
  await box.output(`sengi cluster remove ${servers[0]} && sengi cluster fsck --repair`);
  rmSync(servers[1], { recursive: true });
  expect(await box.output('sengi table delete t z && sengi table scan t')).toBe(before);
});
