// Tables against LevelDB (classic-level), LMDB and RocksDB (db_bench). As in db_bench, a row is a key of 16 digits and
// a value of 100 bytes that compresses to half, rows come in random order, and every batch of 1,000 is synced.
import assert from 'node:assert';
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { open as openLmdb } from 'lmdb';
import { openStore } from '../../dist/index.js';
import { seededRandom, writeLines } from '../inputs.js';

const BATCH_ROWS = 1000;
const VALUE_BYTES = 100;
const WIDE_COLUMNS = 100;

const values = Array.from({ length: 997 }, () =>
  Buffer.from(
    randomBytes(VALUE_BYTES / 2)
      .toString('base64')
      .slice(0, VALUE_BYTES / 2)
      .repeat(2),
  ),
);
const keyOf = (number) => String(number).padStart(16, '0');
const valueFor = (number) => values[number % values.length];

function shuffled(count) {
  const numbers = Int32Array.from({ length: count }, (_, i) => i);
  for (let i = count - 1; i > 0; i--) {
    const j = Math.floor(Math.random() * (i + 1));
    [numbers[i], numbers[j]] = [numbers[j], numbers[i]];
  }
  return numbers;
}

/** Every engine must come to the same sum over the values that it reads. */
const digest = (sum, value) => sum + value.length + value[7];

/** Each engine stores the numbered rows under `keyOf`, with one value, or under WIDE_COLUMNS columns. */
const engines = {
  async sengi(path, replication = 1) {
    const store = await openStore({ home: path });
    const { tables } = store;
    const isNew = (await tables.list()).length === 0;
    const table = await (isNew ? tables.create('t', { families: ['f'], replication }) : tables.open('t'));
    return {
      write: (numbers, value = valueFor) =>
        table.batch(numbers.map((n) => ({ row: keyOf(n), put: { 'f:v': value(n) } }))),
      writeWide: (numbers) =>
        table.batch(
          numbers.map((n) => ({
            row: keyOf(n),
            put: Object.fromEntries(columns.map((column, i) => [column, valueFor(n + i)])),
          })),
        ),
      get: (key) => table.getSync(key).value('f:v'),
      getCell: (key, column) => table.getSync(key, { columns: [column] }).value(column),
      async scan() {
        let sum = 0;
        for await (const rows of table.scan().batches()) {
          for (const row of rows) sum = digest(sum + row.keyText.length, row.value('f:v'));
        }
        return sum;
      },
      async scanWide() {
        let sum = 0;
        for await (const row of table.scan()) for (const { value } of row.cells) sum = digest(sum, value);
        return sum;
      },
      close: () => store.close(),
    };
  },

  async LevelDB(path) {
    const db = new ClassicLevel(path, { valueEncoding: 'buffer', cacheSize: 256 << 20, writeBufferSize: 32 << 20 });
    await db.open();
    const write = (entries) => {
      const batch = db.batch();
      for (const [key, value] of entries) batch.put(key, value);
      return batch.write({ sync: true });
    };
    const scan = async (keyWeight) => {
      let sum = 0;
      const iterator = db.iterator({ highWaterMarkBytes: 1 << 20 });
      for (let entries = await iterator.nextv(1000); entries.length > 0; entries = await iterator.nextv(1000)) {
        for (const [key, value] of entries) sum = digest(sum + keyWeight * key.length, value);
      }
      await iterator.close();
      return sum;
    };
    return keyValueEngine(
      write,
      (key) => db.getSync(key),
      scan,
      () => db.close(),
    );
  },

  async LMDB(path) {
    const db = openLmdb({ path, encoding: 'binary', overlappingSync: false });
    const write = (entries) =>
      db.transactionSync(() => {
        for (const [key, value] of entries) db.putSync(key, value);
      });
    const scan = (keyWeight) => {
      let sum = 0;
      for (const { key, value } of db.getRange()) sum = digest(sum + keyWeight * key.length, value);
      return sum;
    };
    return keyValueEngine(
      write,
      (key) => db.getBinary(key),
      scan,
      () => db.close(),
    );
  },
};

const columns = Array.from({ length: WIDE_COLUMNS }, (_, i) => `f:c${String(i).padStart(3, '0')}`);

/** A wide row is a key for each cell, as it is in sengi. */
function keyValueEngine(write, get, scan, close) {
  return {
    write: (numbers, value = valueFor) => write(numbers.map((n) => [keyOf(n), value(n)])),
    writeWide: (numbers) =>
      write(numbers.flatMap((n) => columns.map((column, i) => [keyOf(n) + column, valueFor(n + i)]))),
    get,
    getCell: (key, column) => get(key + column),
    scan: () => scan(1),
    scanWide: () => scan(0),
    close,
  };
}

/** The seconds that each engine takes from an empty directory to a closed database, which is left for reading. */
function timeLoads(bench, openers, numbers, { method = 'write', batchRows = BATCH_ROWS, value, rounds }) {
  const load = async (name) => {
    const engine = await openers[name](join(bench.dir, name));
    for (let i = 0; i < numbers.length; i += batchRows)
      await engine[method]([...numbers.subarray(i, i + batchRows)], value);
    await engine.close();
  };
  const contenders = Object.fromEntries(Object.keys(openers).map((name) => [name, () => load(name)]));
  const before = (name) => {
    rmSync(join(bench.dir, name), { recursive: true, force: true });
    bench.sh('sync');
  };
  return bench.time(contenders, { rounds, before });
}

/**
 * Times each of `reads` on each engine, after a pass that warms the caches and checks that all read the same. A scan
 * goes first, so that gets find every engine's files in the page cache, however long ago it was loaded.
 */
async function timeReads(bench, names, reads, rounds) {
  const opened = [];
  for (const name of names) opened.push(await engines[name](join(bench.dir, name)));
  const seconds = {};
  for (const [work, read] of Object.entries(reads)) {
    const sums = [];
    for (const engine of opened) sums.push(await read(engine));
    assert.equal(new Set(sums).size, 1, `the engines disagree on ${work}: ${sums}`);
    seconds[work] = await bench.time(Object.fromEntries(names.map((name, i) => [name, () => read(opened[i])])), {
      rounds,
    });
  }
  for (const engine of opened) await engine.close();
  return seconds;
}

/** db_bench's own seconds for a load, for warm gets and for a scan. */
function timeRocksDb(bench, rows, gets) {
  if (!bench.has('db_bench')) return {};
  const common = `db_bench --db=RocksDB --num=${rows} --key_size=16 --value_size=${VALUE_BYTES} --bloom_bits=10 --cache_size=${256 << 20}`;
  const run = (flags) =>
    [...bench.sh(`${common} ${flags}`).matchAll(/ ([\d.]+) seconds /g)].map((match) => Number(match[1]));
  const [load] = run(`--benchmarks=filluniquerandom --batch_size=${BATCH_ROWS} --sync=1`);
  const get = run(`--use_existing_db=1 --benchmarks=readrandom,readrandom --reads=${gets}`).at(-1);
  const scan = run('--use_existing_db=1 --benchmarks=readseq,readseq').at(-1);
  return { load, get, scan };
}

/** Reports sengi beside each peer that was measured. The target is twice `rival`. */
function reportRates(bench, work, count, unit, { sengi, ...peers }, rival) {
  const show = (seconds) => `${Math.round(count / seconds / 1000).toLocaleString('en')}k ${unit}/s`;
  for (const [peer, theirs] of Object.entries(peers)) {
    if (theirs) bench.report({ work, ours: sengi, peer, theirs, faster: peer === rival ? 2 : undefined, show });
  }
}

/** Each pass reads other rows than the last, but every engine reads the same in its first. */
function randomGets(count, bound, get) {
  const randoms = new Map();
  return (engine) => {
    if (!randoms.has(engine)) randoms.set(engine, seededRandom(1));
    const random = randoms.get(engine);
    let sum = 0;
    for (let i = 0; i < count; i++) sum = digest(sum, get(engine, random(bound)));
    return sum;
  };
}

/** A CSV file of the same rows, into a new table with three replicas. */
async function timeImport(bench, numbers, rounds) {
  const rows = numbers.length;
  const lineAt = (i) => (i === 0 ? 'id,v' : `${keyOf(numbers[i - 1])},${valueFor(numbers[i - 1])}`);
  const csv = await bench.input(`table-${rows}.csv`, (path) => writeLines(path, 5 + rows * (VALUE_BYTES + 18), lineAt));
  const before = () => bench.sh('rm -rf "$SENGI_HOME"; sync');
  const { sengi } = await bench.time({ sengi: `sengi table import t ${csv} --key id --family f` }, { rounds, before });
  assert.equal(Number(bench.sh('sengi table count t')), rows);
  return sengi;
}

async function narrowRows(bench, rows, names, rounds) {
  const label = `${rows / 1e6}M rows`;
  const numbers = shuffled(rows);
  const gets = rows > 1e6 ? 200_000 : 500_000;
  const openers = {
    ...Object.fromEntries(names.map((name) => [name, engines[name]])),
    replicated: (path) => engines.sengi(path, 3),
  };
  const { replicated, ...loads } = await timeLoads(bench, openers, numbers, { rounds });
  const rocks = timeRocksDb(bench, rows, gets);
  const rival = rocks.load < loads.LevelDB ? 'RocksDB' : 'LevelDB';
  const all = { ...loads, RocksDB: rocks.load };
  reportRates(bench, `table: synced batches, ${label}, one replica`, rows, 'rows', all, rival);
  reportRates(bench, `table: synced batches, ${label}, three replicas`, rows, 'rows', {
    sengi: replicated,
    [rival]: all[rival],
  });

  const get = randomGets(gets, rows, (engine, n) => engine.get(keyOf(n)));
  const reads = await timeReads(bench, names, { scan: (engine) => engine.scan(), get }, rounds);
  reportRates(bench, `table: random gets, ${label}`, gets, 'gets', { ...reads.get, RocksDB: rocks.get }, 'LevelDB');
  reportRates(bench, `table: full scan, ${label}`, rows, 'rows', { ...reads.scan, RocksDB: rocks.scan }, 'LevelDB');

  const imported = { sengi: await timeImport(bench, numbers, rounds), RocksDB: rocks.load };
  reportRates(bench, `table import of CSV, ${label}, three replicas`, rows, 'rows', imported, 'RocksDB');
  await timeCommands(bench, `${label} imported`);
  bench.env.SENGI_HOME = join(bench.dir, 'replicated');
  await timeCommands(bench, `${label} put in batches`);
}

async function timeCommands(bench, label) {
  const key = keyOf(123_456);
  assert.equal(bench.sh(`sengi table get t ${key} f:v --raw`).length, VALUE_BYTES);
  const commands = { ls: 'sengi dfs ls /', get: `sengi table get t ${key}`, put: `sengi table put t ${key} f:w=1` };
  const { ls, ...others } = await bench.time(commands, { rounds: 31 });
  for (const [command, ours] of Object.entries(others)) {
    const work = `table ${command} from the shell, ${label}`;
    bench.report({ work, ours, peer: 'sengi dfs ls', theirs: ls, within: 1.3 });
  }
}

export const cases = {
  million: (bench) => narrowRows(bench, 1e6, ['sengi', 'LevelDB', 'LMDB'], 3),

  // LMDB is left out, since its synced load alone would take longer than the rest of the suite.
  'ten-million': (bench) => bench.quick || narrowRows(bench, 1e7, ['sengi', 'LevelDB'], 1),

  // The Bigtable paper's shape: a gigabyte of values of 1,000 random bytes, which is more than either cache holds.
  async kilobyte(bench) {
    const rows = bench.quick ? 100_000 : 1_000_000;
    const label = `${rows.toLocaleString('en')} values of 1,000 bytes`;
    const kilobytes = values.map(() => randomBytes(1000));
    const { sengi, LevelDB } = engines;
    const value = (n) => kilobytes[n % kilobytes.length];
    const loads = await timeLoads(bench, { sengi, LevelDB }, shuffled(rows), { value, rounds: 1 });
    reportRates(bench, `table: random writes in synced batches, ${label}`, rows, 'values', loads);
    const gets = 200_000;
    const get = randomGets(gets, rows, (engine, n) => engine.get(keyOf(n)));
    const reads = await timeReads(bench, Object.keys(loads), { scan: (engine) => engine.scan(), get }, 1);
    reportRates(bench, `table: random reads, ${label}`, gets, 'values', reads.get);
    reportRates(bench, `table: full scan, ${label}`, rows, 'values', reads.scan);
  },

  async wide(bench) {
    const rows = 10_000;
    const cells = rows * WIDE_COLUMNS;
    const label = `${rows.toLocaleString('en')} rows of ${WIDE_COLUMNS} columns`;
    const options = { method: 'writeWide', batchRows: BATCH_ROWS / WIDE_COLUMNS, rounds: 3 };
    const loads = await timeLoads(bench, engines, shuffled(rows), options);
    reportRates(bench, `table: synced batches, ${label}`, cells, 'cells', loads, 'LevelDB');
    const gets = 300_000;
    const get = randomGets(gets, cells, (engine, n) => engine.getCell(keyOf(n % rows), columns[Math.floor(n / rows)]));
    const reads = await timeReads(bench, Object.keys(engines), { scan: (engine) => engine.scanWide(), get }, 3);
    reportRates(bench, `table: random gets of one cell, ${label}`, gets, 'gets', reads.get, 'LevelDB');
    reportRates(bench, `table: full scan, ${label}`, cells, 'cells', reads.scan, 'LevelDB');
  },
};
