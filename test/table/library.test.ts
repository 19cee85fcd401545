import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import threads from 'node:worker_threads';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../src/core/dfs/store.js';
import { ReadStats } from '../../src/core/lsm/sstable.js';
import { StoreTables } from '../../src/core/table/tables.js';
import { openStore } from '../../src/index.js';
import { Machine } from '../support/memory-disk.js';
import { Random } from '../support/random.js';
import { temporaryDirectory } from '../support/sandbox.js';

async function newTable(options = {}) {
  const clock = { ms: 1_700_000_000_000 };
  const machine = new Machine(new Random(1));
  const connect = () => new StoreTables(new Store({ disk: machine.spawn(), home: '/home' }), {}, () => clock.ms);
  const tables = connect();
  return { clock, machine, connect, tables, table: await tables.create('t', { families: ['f'], ...options }) };
}

const values = (table, row) => table.getSync(row, { versions: Infinity })?.cells.map(({ value }) => String(value));

test('a store keeps its tables when it is opened again', async () => {
  const home = join(temporaryDirectory(), 'home');
  const store = await openStore({ home });
  expect(await store.tables.list()).toEqual([]);
  const users = await store.tables.create('users', { families: ['info'] });
  const rows = Array.from({ length: 50_000 }, (_, i) => `user${(i * 7919) % 50_000}`);
  await users.batch(rows.map((row) => ({ row, put: { 'info:name': `${row} é` } })));
  void users.put('unawaited', { 'info:name': 'kept' });
  await store.close();

  const again = await openStore({ home });
  onTestFinished(() => again.close());
  const table = await again.tables.open('users');
  const keys = [];
  for await (const batch of table.scan({ prefix: 'user' }).batches(999)) keys.push(...batch.map((row) => row.keyText));
  expect(keys).toEqual(rows.toSorted());
  expect(rows.filter((row) => table.getSync(row).text('info:name') !== `${row} é`)).toEqual([]);
  expect(rows.filter((row) => table.getSync(`${row}x`))).toEqual([]);
  expect((await table.get('unawaited')).toObject()).toEqual({ 'info:name': 'kept' });
});

test('every pattern of bits in a value comes back, and belongs to the caller', async () => {
  const { table } = await newTable();
  const value = Buffer.from('010000000000f07f010000000000f4ffffffffffffffffff01', 'hex'); // As doubles, NaNs.
  await table.put(value, { 'f:v': value });
  await table.compact();
  table.getSync(value).value('f:v').fill(0);
  expect([table.getSync(value).key, table.getSync(value).value('f:v')]).toEqual([value, value]);
});

test('an age limit applies on read, and what it hid stays gone when it is lifted', async () => {
  const { table, clock } = await newTable({ families: [{ name: 'f', maxAgeMs: 1000 }] });
  await table.put('r', { 'f:q': 'old' });
  clock.ms += 600;
  await table.put('r', { 'f:q': 'new' });
  expect(values(table, 'r')).toEqual(['new', 'old']);
  clock.ms += 600;
  expect(values(table, 'r')).toEqual(['new']);
  await table.alter({ families: ['f'] });
  clock.ms += 10_000;
  expect(values(table, 'r')).toEqual(['new']);
});

test('a family that is dropped and added again is empty, for other processes too', async () => {
  const { table, connect } = await newTable({ families: ['f', 'g'] });
  const other = await connect().open('t');
  await table.put('r', { 'f:q': '1', 'g:q': '2' });
  await table.alter({ drop: ['g'] });
  await expect(other.put('r', { 'g:q': '3' })).rejects.toMatchObject({ code: 'NO_SUCH_FAMILY' });
  await table.alter({ families: ['g'] });
  expect(other.getSync('r').toObject()).toEqual({ 'f:q': '1' });
});

test('a later put wins though the clock goes back, and shows after a delete whatever its timestamp', async () => {
  const { table, clock, connect } = await newTable();
  await table.put('r', { 'f:q': 'first' });
  await table.compact();
  clock.ms -= 60_000;
  await (await connect().open('t')).put('r', { 'f:q': 'second' });
  expect(values(table, 'r')).toEqual(['second', 'first']);
  await table.delete('r');
  await table.put('r', { 'f:q': 'third' }, { timestamp: 1 });
  expect(values(table, 'r')).toEqual(['third']);
});

test('increments that are made together each count, past 2^53 and over a version from the future', async () => {
  const { table } = await newTable();
  await table.put('r', { 'f:n': '9007199254740990' }, { timestamp: 2e15 });
  const sums = await Promise.all([1, 1, 1, 1].map(() => table.increment('r', 'f:n')));
  expect(sums).toEqual([1n, 2n, 3n, 4n].map((n) => 9007199254740990n + n));
  await table.put('r', { 'f:word': 'one' });
  await expect(table.increment('r', 'f:word')).rejects.toMatchObject({ code: 'NOT_A_NUMBER' });
});

test.for([
  ['EMPTY_ROW_KEY', '', { 'f:q': 'v' }],
  ['TOO_LARGE', 'é'.repeat(2049), { 'f:q': 'v' }],
  ['TOO_LARGE', 'r', { [`f:${'q'.repeat(16_385)}`]: 'v' }],
  ['TOO_LARGE', 'r', { 'f:q': new Uint8Array(2 ** 26 + 1) }],
  ['NO_SUCH_FAMILY', 'r', { 'g:q': 'v' }],
  ['USAGE', 'r', { q: 'v' }],
  ['USAGE', 'r', { 'f:q': 1 }],
])('a batch refused with %s changes nothing, and spares the writes beside it (%#)', async ([code, row, put]) => {
  const { table } = await newTable();
  const refused = table.batch([
    { row: 'a', put: { 'f:q': 'v' } },
    { row, put },
  ]);
  const largest = table.put(Buffer.alloc(4096), [{ family: 'f', qualifier: Buffer.alloc(16_384), value: '' }]);
  await expect(refused).rejects.toMatchObject({ code });
  await largest;
  expect([...table.scan()].map(({ key }) => key.length)).toEqual([4096]);
});

test('a get reads one block, and Bloom filters rule out the other SSTables', async () => {
  const { table } = await newTable({ memtableBytes: 10_000 });
  for (let part = 0; part < 4; part++) {
    await table.batch(Array.from({ length: 500 }, (_, i) => ({ row: `row${4 * i + part}`, put: { 'f:q': 'v' } })));
    await table.idle();
  }
  const stats = new ReadStats();
  expect(table.getSync('row500', { stats })).toBeDefined();
  expect(stats).toMatchObject({ blocksRead: 1, sstablesSkipped: 3 });
});

test('one column of a wide row costs a block or two', async () => {
  const { table } = await newTable();
  await table.put('r', Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`f:${i}`, `value ${i}`])));
  await table.compact();
  const stats = new ReadStats();
  expect(table.getSync('r', { columns: ['f:777', 'f:9999'], stats }).toObject()).toEqual({
    'f:777': 'value 777',
    'f:9999': 'value 9999',
  });
  expect(stats.blocksRead).toBeLessThan(6);
});

test('a handle follows its name when the table is dropped and created again', async () => {
  const { table, connect } = await newTable();
  await table.put('r', { 'f:q': 'v' });
  const others = connect();
  await others.drop('t');
  expect(() => table.getSync('r')).toThrow('there is no table "t"');
  await expect(table.put('r', { 'f:q': 'v' })).rejects.toMatchObject({ code: 'NO_SUCH_TABLE' });
  await others.create('t', { families: ['g'] });
  await table.put('s', { 'g:q': 'v' });
  expect([...table.scan()].map((row) => row.keyText)).toEqual(['s']);
});

test('half of a surrogate pair is refused, since it would be stored as another character', async () => {
  const { table } = await newTable();
  const calls = [
    () => table.put('\ud800', { 'f:v': '' }),
    () => table.put('r', { 'f:\ud800': '' }),
    () => table.put('r', { 'f:v': 'a\udc00' }),
    () => table.deleteRows({ prefix: '😀'[0] }),
  ];
  for (const call of calls) await expect(call(), String(call)).rejects.toThrow('half of a surrogate pair');
  await table.put('é😀', { 'f:😀': '😀' });
  expect([...table.scan()].map((row) => row.toJSON())).toEqual([{ row: 'é😀', 'f:😀': '😀' }]);
});

test('large memtables are flushed and merged on other threads, beside writes and reads', async () => {
  const warnings = [];
  const store = await openStore({ home: join(temporaryDirectory(), 'home'), onWarning: (text) => warnings.push(text) });
  onTestFinished(() => store.close());
  const families = [{ name: 'f', maxVersions: 1 }];
  const table = await store.tables.create('t', { families, memtableBytes: 9 << 20, replication: 1 });
  const noise = new Random(1).bytes(20_000);
  const valueFor = (i) => noise.subarray(i, i + 10_000);
  const isRight = (i) =>
    table
      .getSync(`row${i % 2500}`)
      .value('f:v')
      .equals(valueFor(i));
  let early: unknown;
  for (let i = 0; i < 4000; i += 50) {
    await table.batch(
      Array.from({ length: 50 }, (_, j) => ({ row: `row${(i + j) % 2500}`, put: { 'f:v': valueFor(i + j) } })),
    );
    expect([i, i + 49, Math.max(0, i - 700)].every(isRight)).toBe(true);
    if (i === 500) early = table.getSync('row500');
  }
  await table.deleteRows({ prefix: 'row24' });
  await table.compact();
  expect((await table.describe()).tablets[0].sstables).toMatchObject([{ entries: 2500 - 111 }]);
  const kept = Array.from({ length: 2500 }, (_, i) => i + 1500).filter((i) => !`${i % 2500}`.startsWith('24'));
  expect(kept.filter((i) => !isRight(i))).toEqual([]);
  expect(early.value('f:v').equals(valueFor(500))).toBe(true);
  expect(warnings).toEqual([]);
});

test('every cell is found again in the cache, in rows of any width and in several SSTables', async () => {
  const { table } = await newTable({ blockBytes: 600, memtableBytes: 10_000 });
  const widths = [1, 2, 300, 1, 9, 1, 1, 40, 3, 1];
  const cells = widths.flatMap((width, row) => Array.from({ length: width }, (_, i) => [`r${row}`, `f:${i}`]));
  for (const pass of ['old', 'new']) {
    await table.batch(cells.map(([row, column]) => ({ row, put: { [column]: pass + row + column } })));
    await table.idle();
  }
  expect((await table.describe()).tablets[0].sstables).toHaveLength(2);
  for (let pass = 0; pass < 2; pass++) {
    const read = (row, column) =>
      table.getSync(row, { columns: [column], versions: 9 })?.cells.map((cell) => `${cell.value}`);
    expect(cells.map(([row, column]) => read(row, column))).toEqual(
      cells.map((cell) => ['new', 'old'].map((pass) => pass + cell.join(''))),
    );
    expect(cells.filter(([row, column]) => read(row, `${column}x`))).toEqual([]);
    expect(widths.map((_, row) => read(`r${row}`, 'f').length / 2)).toEqual(widths);
  }
});

test('a reverse scan reads little of a long row that it wants little of', async () => {
  const { table } = await newTable({ blockBytes: 1000 });
  const widths = { a: 511, b: 512, c: 513, d: 1, e: 10_000 };
  const cellsOf = (width) => Object.fromEntries(Array.from({ length: width }, (_, i) => [`f:${i}`, 'v']));
  await table.batch(Object.entries(widths).map(([row, width]) => ({ row, put: cellsOf(width) })));
  await table.compact();
  const shapeOf = (scan) => [...scan].map((row) => [row.keyText, row.cells.length]);
  expect(shapeOf(table.scan({ reverse: true }))).toEqual(Object.entries(widths).reverse());
  const scan = table.scan({ reverse: true, columns: ['f:511'] });
  expect(shapeOf(scan)).toEqual([...'ecb'].map((row) => [row, 1]));
  expect(scan.stats.blocksRead + scan.stats.blocksCached).toBeLessThan(100);
});

test('deleting most rows frees their space without being asked', async () => {
  const { table } = await newTable();
  const rows = Array.from({ length: 12_000 }, (_, i) => `row${i}`);
  await table.batch(rows.map((row) => ({ row, put: { 'f:v': 'v' } })));
  await table.compact();
  await table.batch(rows.slice(100).map((row) => ({ row, delete: true })));
  await table.idle();
  expect((await table.describe()).tablets).toMatchObject([{ memtableBytes: 0, sstables: [{ entries: 100 }] }]);
});

test('a delete sees the puts before it in its batch', async () => {
  const { table } = await newTable();
  const put = (row) => ({ row, put: { 'f:v': row } });
  await table.batch([
    put('a'),
    { row: 'b', delete: true },
    put('b'),
    put('c'),
    { row: 'a', delete: true },
    { row: 'c', delete: true },
  ]);
  expect([...table.scan()].map((row) => row.keyText)).toEqual(['b']);
});

const { Worker } = threads;
const brokenThreads = {
  'cannot be made': function refuse() {
    throw new Error('EAGAIN');
  },
  'cannot load its program': class extends Worker {
    constructor() {
      super('/no/such/compactor.cjs');
    }
  },
  'dies at work': class extends Worker {
    constructor() {
      super("require('worker_threads').parentPort.on('message', () => { throw new Error('out of memory') })", {
        eval: true,
      });
    }
  },
};

test.for(Object.keys(brokenThreads))('a log stays short when a thread for compactions %s', async (fault) => {
  threads.Worker = brokenThreads[fault];
  onTestFinished(() => void Object.assign(threads, { Worker }));
  const warnings = [];
  const home = join(temporaryDirectory(), 'home');
  const store = await openStore({ home, onWarning: (text) => warnings.push(text) });
  const table = await store.tables.create('t', { families: ['f'], memtableBytes: 8 << 20, replication: 1 });
  for (let i = 0; i < 20; i++) await table.put(`row${i}`, { 'f:v': Buffer.alloc(1 << 20, i) });
  expect((await table.describe()).tablets[0].sstables).not.toEqual([]);
  await table.compact();
  expect((await table.describe()).tablets).toMatchObject([{ memtableBytes: 0, sstables: [{ entries: 20 }] }]);
  expect(
    table
      .getSync('row7')
      .value('f:v')
      .equals(Buffer.alloc(1 << 20, 7)),
  ).toBe(true);
  await store.close();
  const logs = readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('/log'));
  expect(Math.max(...logs.map((path) => statSync(join(home, path)).size))).toBeLessThan(100_000);
  expect(warnings).toEqual([expect.stringContaining('a thread for compactions failed')]);
});
