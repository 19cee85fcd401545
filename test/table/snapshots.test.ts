import { expect, test } from 'vitest';
import { collectGarbage } from '../../src/core/dfs/collector.js';
import { Store } from '../../src/core/dfs/store.js';
import { StoreTables } from '../../src/core/table/tables.js';
import { Machine } from '../support/memory-disk.js';
import { Random } from '../support/random.js';
import { Sandbox } from '../support/sandbox.js';

async function setUp(options = {}) {
  const clock = { ms: 1_700_000_000_000 };
  const machine = new Machine(new Random(1));
  const connect = () => new StoreTables(new Store({ disk: machine.spawn(), home: '/home' }), {}, () => clock.ms);
  const tables = connect();
  const table = await tables.create('t', { families: ['f'], splits: ['m'], ...options });
  await table.batch(['a', 'z'].map((row) => ({ row, put: { 'f:v': 'old' } })));
  const read = async (name) => [...(await connect().open(name)).scan()].map((row) => row.keyText + row.text('f:v'));
  return { clock, machine, connect, tables, table, read };
}

test('a snapshot moves no data, and outlives compaction, its table and a power cut', async () => {
  const { machine, tables, table, read } = await setUp();
  await table.compact();
  const { store } = tables.host;
  const { usedBytes } = store.space();
  expect(await tables.snapshot('t', 'one')).toBe('t@one');
  expect(store.space().usedBytes).toBe(usedBytes);
  await table.put('a', { 'f:v': 'new' });
  await tables.snapshot('t', 'two');
  await table.compact();
  await tables.drop('t');
  await collectGarbage(store.client);
  expect(await tables.list()).toEqual([]);
  expect(await tables.restore('t@two')).toBeUndefined();
  machine.crash();
  expect(await read('t@one')).toEqual(['aold', 'zold']);
  expect(await read('t')).toEqual(['anew', 'zold']);
});

test('a restore keeps what it replaces, and handles in other processes follow it', async () => {
  const { clock, connect, tables, read } = await setUp();
  await tables.snapshot('t', 'one');
  const other = await connect().open('t');
  clock.ms += 1000;
  await other.put('b', { 'f:v': 'new' });
  const [before] = other.getSync('b').cells;
  clock.ms -= 500;
  const previous = await tables.restore('t@one');
  expect(other.getSync('b')).toBeUndefined();
  await other.put('b', { 'f:v': 'newer' });
  expect(other.getSync('b').cells[0].timestamp).toBeGreaterThan(before.timestamp);
  expect(await read('t')).toEqual(['aold', 'bnewer', 'zold']);
  expect(await read(previous)).toEqual(['aold', 'bnew', 'zold']);
  expect(await read('t@one')).toEqual(['aold', 'zold']);
  expect((await tables.listSnapshots('t')).map(({ name }) => name)).toEqual(['t@one', previous]);
});

test('cells do not expire in a snapshot, and a copy is a table of its own', async () => {
  const { clock, tables, read } = await setUp({ families: [{ name: 'f', maxAgeMs: 1000 }] });
  await tables.snapshot('t', 'one');
  clock.ms += 5000;
  await tables.copy('t@one', 'u');
  await (await tables.open('u')).put('b', { 'f:v': 'new' });
  expect(await Promise.all(['t', 't@one', 'u'].map(read))).toEqual([[], ['aold', 'zold'], ['bnew']]);
});

test('nothing changes a snapshot, and no name is taken twice', async () => {
  const { tables } = await setUp();
  const snapshot = await tables.open(await tables.snapshot('t', 'one'));
  const refusals = {
    READ_ONLY: [
      () => snapshot.put('a', { 'f:v': '' }),
      () => snapshot.deleteRows({}),
      () => snapshot.alter({ families: ['g'] }),
      () => snapshot.compact(),
      () => tables.snapshot('t@one'),
    ],
    TABLE_EXISTS: [() => tables.snapshot('t', 'one'), () => tables.copy('t@one', 't')],
    NO_SUCH_TABLE: [() => tables.restore('t@two'), () => tables.listSnapshots('u')],
    USAGE: [() => tables.snapshot('t', 'a/b'), () => tables.copy('t', 't@two'), () => tables.restore('t')],
  };
  for (const [code, calls] of Object.entries(refusals)) {
    for (const call of calls) await expect(call(), String(call)).rejects.toMatchObject({ code });
  }
});

test('a job reads a snapshot, and cannot write one', async () => {
  const box = new Sandbox();
  await box.output('sengi table create t -f f && sengi table put t a f:v=1 && sengi table snapshot t s');
  expect(await box.output('sengi table delete t a && sengi mr run --input table:t@s --mapper cat')).toBe('a\tf:v\t1\n');
  const { stderr } = await box.run('sengi mr run --mapper cat --output table:t@s', 'b\tf:v\t2\n');
  expect(stderr).toContain('"t@s" is a snapshot, which cannot be changed');
});
