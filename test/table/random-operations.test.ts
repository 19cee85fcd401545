import { expect, test } from 'vitest';
import { Store } from '../../src/core/dfs/store.js';
import { StoreTables } from '../../src/core/table/tables.js';
import { Machine } from '../support/memory-disk.js';
import { Random, seeds } from '../support/random.js';
import { bytes, cellsOf, FAMILIES, Model, text } from './model.js';

const ALL = { versions: Infinity };
const SEEDS = Number(process.env.SEEDS ?? 3);

const rowsOf = (scan) => [...scan].map((row) => [text(row.key), cellsOf(row)]);

/** Two processes on one table, with memtables, blocks and tablets so small that all of them keep filling. */
class World {
  model = new Model();
  processes = [];
  mostTablets = 0;
  random: Random;
  machine: Machine;

  constructor(seed) {
    this.random = new Random(seed);
    this.machine = new Machine(this.random);
  }

  async start() {
    const sizes = { memtableBytes: 500, blockBytes: this.random.pick([1, 150, 3000]), tabletBytes: 36_000 };
    await this.spawn().tables.create('t', { families: FAMILIES, splits: this.random.pick([[], ['b']]), ...sizes });
    await this.restart();
  }

  spawn() {
    const disk = this.machine.spawn();
    const store = new Store({ disk, home: '/home', onWarning() {}, checkpointAfterBytes: 20_000 });
    return { disk, store, tables: new StoreTables(store, { tableCacheBytes: 20_000 }) };
  }

  async restart() {
    this.processes = [this.spawn(), this.spawn()];
    for (const each of this.processes) each.table = await each.tables.open('t');
  }

  table() {
    return this.random.pick(this.processes).table;
  }

  row() {
    return Array.from({ length: 1 + this.random.below(3) }, () => this.random.pick('\0\x01ab\xff')).join('');
  }

  column() {
    return `${this.random.pick('av')}:${this.random.pick(['', '\0', 'q', 'q\x01', '\xfe'])}`;
  }

  maybe(make) {
    return this.random.chance(0.35) ? make() : undefined;
  }

  columns() {
    const one = () => (this.random.chance(0.3) ? this.random.pick('av') : this.column());
    return this.maybe(() => Array.from({ length: 1 + this.random.below(2) }, one));
  }

  range() {
    return {
      prefix: this.maybe(() => this.row()[0]),
      start: this.maybe(() => this.row()),
      end: this.maybe(() => this.row()),
    };
  }

  /** Changes the model at once, and returns a promise that checks the table's answer. */
  write(table) {
    const { random, model } = this;
    const [row, column] = [this.row(), this.column()];
    const value = () => text(random.bytes(random.below(random.pick([4, 120]))));
    const cell = (column, value) => ({ family: column[0], qualifier: bytes(column.slice(2)), value: bytes(value) });
    const expecting = (wanted, promise) => promise.then((got) => expect(got).toEqual(wanted));
    const choice = random.below(100);
    if (choice < 62) {
      const mutations = [...new Set(Array.from({ length: 1 + random.below(8) }, () => this.row()))].map((row) => {
        const [deletes, timestamp] = [random.chance(0.05) || undefined, this.maybe(() => random.below(6))];
        if (deletes) model.delete(row);
        const put = [...new Set([this.column(), this.column()])].map((column) => [column, value()]);
        for (const each of put) model.put(row, ...each, timestamp);
        return { row: bytes(row), delete: deletes, timestamp, put: put.map((each) => cell(...each)) };
      });
      return table.batch(mutations);
    }
    if (choice < 78) {
      const options = { columns: this.columns()?.slice(0, 1), timestamp: this.maybe(() => random.below(6)) };
      return expecting(model.delete(row, options), table.delete(bytes(row), encoded(options)));
    }
    if (choice < 86) {
      const joined = `${model.newest(row, column) ?? ''}+`;
      model.put(row, column, joined);
      return expecting(bytes(joined), table.append(bytes(row), bytes(column), '+'));
    }
    if (choice < 94) {
      const equals = random.chance(0.5) ? model.newest(row, column) : undefined;
      const holds = equals === model.newest(row, column);
      if (holds) model.put(row, column, 'checked');
      const check = { column: bytes(column), equals: equals === undefined ? undefined : bytes(equals) };
      return expecting(holds, table.checkAndPut(bytes(row), check, [cell(column, 'checked')]));
    }
    if (choice < 98) return table.compact();
    const range = { ...this.range(), prefix: row[0] };
    const doomed = model.scan(range);
    for (const [key] of doomed) model.delete(key);
    return expecting(doomed.length, table.deleteRows(encoded(range)));
  }

  check(table, step) {
    const { random, model } = this;
    const [since, until] = [this.maybe(() => random.below(4)), this.maybe(() => 2 + random.below(5))];
    const read = { columns: this.columns(), versions: random.pick([1, 2, Infinity]), since, until };
    for (const row of [this.row(), this.row(), this.row()]) {
      expect(cellsOf(table.getSync(bytes(row), encoded(read))), `step ${step}`).toEqual(model.get(row, read));
      expect(cellsOf(table.getSync(bytes(row))), `step ${step}`).toEqual(model.get(row));
    }
    const scan = { ...read, ...this.range(), reverse: random.chance(0.5), limit: random.below(12) };
    expect(rowsOf(table.scan(encoded(scan))), `step ${step}`).toEqual(model.scan(scan));
    this.mostTablets = Math.max(this.mostTablets, table.set.tablets.length);
  }

  async finish() {
    for (const { tables, store } of this.processes) await tables.close().finally(() => store.close());
    this.machine.crash();
    await this.restart();
    expect(rowsOf(this.table().scan(ALL))).toEqual(this.model.scan(ALL));
  }
}

function encoded(options) {
  const encode = (value) =>
    typeof value === 'string' ? bytes(value) : Array.isArray(value) ? value.map(bytes) : value;
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, encode(value)]));
}

test.for(seeds(SEEDS))('agrees with a map through flushes, compactions and splits, seed %i', async (seed) => {
  const world = new World(seed);
  await world.start();
  let held: { rows: Iterator<unknown>; wanted: unknown[] } | undefined;
  for (let step = 0; step < 200; step++) {
    await world.write(world.table());
    world.check(world.table(), step);
    if (step % 40 !== 39) continue;
    if (held) expect(rowsOf(held.rows), 'a scan that began 40 steps ago').toEqual(held.wanted);
    held = { rows: world.table().scan(ALL)[Symbol.iterator](), wanted: world.model.scan(ALL).slice(1) };
    held.rows.next();
  }
  held.rows.return();
  await world.finish();
  expect(world.mostTablets).toBeGreaterThan(2);
});

test.for(seeds(SEEDS))('keeps what it acknowledged, and whole rows, under faults, seed %i', async (seed) => {
  const world = new World(seed + 1000);
  const { machine, random } = world;
  await world.start();
  let faults = 0;
  for (let step = 0; step < 150; step++) {
    const before = world.model.clone();
    const fault = random.chance(0.3) ? random.pick(['crash', 'kill', 'EIO', 'ENOSPC']) : undefined;
    let stepsLeft = random.below(random.pick([10, 100]));
    machine.onStep = ({ op }) => (op !== 'read' && stepsLeft-- === 0 ? fault : undefined);
    const table = world.table();
    const failure = await world.write(table).then(
      () => undefined,
      (error) => error,
    );
    await table.idle().catch(() => {});
    machine.onStep = () => undefined;
    const hasFaulted = fault && stepsLeft < 0;
    if (failure && (!hasFaulted || failure.name === 'AssertionError')) throw failure;
    if (hasFaulted) faults++;
    if (hasFaulted && (failure || fault === 'crash' || fault === 'kill')) {
      for (const { disk } of world.processes) disk.kill();
      if (random.chance(0.5)) machine.crash();
      await world.restart();
      await world.table().alter({}); // Takes every lock, which settles a record that only some mirrors have.
    }
    // A write that failed may have changed any of its rows, but none in part.
    for (const row of failure ? world.model.rows.keys() : []) {
      const cells = JSON.stringify(cellsOf(world.table().getSync(bytes(row), ALL)));
      if (cells === JSON.stringify(before.get(row, ALL))) world.model.rows.set(row, before.rows.get(row) ?? []);
    }
    if (hasFaulted) expect(rowsOf(world.table().scan(ALL)), `step ${step}, ${fault}`).toEqual(world.model.scan(ALL));
    world.check(world.table(), step);
  }
  const [server] = world.processes[0].store.client.cluster.live();
  for (const path of machine.files(`${server.path}/chunks`)) if (machine.find(path).data.length) machine.flipBit(path);
  await world.finish();
  expect(faults).toBeGreaterThan(5);
});
