import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import avsc from 'avsc';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import { beforeAll, describe, expect, test } from 'vitest';
import { compress } from '../../src/core/formats/compression.js';
import { inspect, readBatches } from '../../src/core/formats/formats.js';
import { Random } from '../support/random.js';
import { temporaryDirectory } from '../support/sandbox.js';
import { fileOf, readRows, written } from './files.js';
import { collect } from './pieces.js';

const columns = [
  { name: 'yes', type: 'boolean' },
  { name: 'small', type: 'int32' },
  { name: 'big', type: 'int64' },
  { name: 'real', type: 'double' },
  { name: 'price', type: 'decimal', precision: 9, scale: 2 },
  { name: 'debt', type: 'decimal', precision: 30, scale: 3 },
  { name: 'full name', type: 'string' },
  { name: 'raw', type: 'binary' },
  { name: 'day', type: 'date' },
  { name: 'at', type: 'timestamp' },
  { name: 'tags', type: 'json' },
];
const row = {
  yes: true,
  small: -7,
  big: -(2n ** 63n),
  real: 0.1,
  price: 12.3,
  debt: '-123456789012345678901234567.890',
  'full name': 'Zoë',
  raw: Buffer.of(0, 255),
  day: '1969-12-31',
  at: '2024-01-15T10:30:00.000123Z',
  tags: { ids: [2n ** 60n] },
};
const nulls = Object.fromEntries(columns.map(({ name }) => [name, null]));

describe.for(['parquet', 'avro'])('%s', (format) => {
  const write = async (rows, options = {}) => fileOf(`a.${format}`, await written(format, rows, options));

  test('keeps every type exactly', async () => {
    const file = await write([row, nulls], { columns });
    expect((await inspect({ ...file, name: 'no-extension' })).columns).toEqual(columns);
    expect(await readRows(file)).toEqual([row, nulls]);
  });

  test('keeps integers at every width', async () => {
    const edges = [0n, 7n, 30n, 31n, 32n, 48n, 49n, 53n, 62n].flatMap((bits) => [2n ** bits, -(2n ** bits)]);
    const integers = edges.flatMap((edge) => [edge - 1n, edge, edge + 1n]);
    const rows = await readRows(await write(integers.map((n) => ({ n }))));
    expect(rows.map(({ n }) => n)).toEqual(integers.map((n) => (Number.isSafeInteger(Number(n)) ? Number(n) : n)));
  });

  test('finds types from the rows', async () => {
    const file = await write([
      { n: 1, x: 1, mixed: 1 },
      { x: 1.5, mixed: 'a', at: new Date(5), none: null },
    ]);
    const types = (await inspect(file)).columns.map((column) => column.type);
    expect(types).toEqual(['int64', 'double', 'json', 'timestamp', 'string']);
  });

  test.for([
    { small: 2 ** 31 },
    { big: 1.5 },
    { big: 2n ** 63n },
    { price: 0.001 },
    { price: 1e7 },
    { day: '2023-02-30' },
    { 'full name': 'caf\udce9' },
  ])('refuses a value that it would have to change (%#)', async (bad) => {
    await expect(write([bad], { columns })).rejects.toThrow(`the column "${Object.keys(bad)[0]}" is`);
  });

  test('has columns even with no rows', async () => {
    const file = await write([], { columns });
    expect([(await inspect(file)).columns, await readRows(file)]).toEqual([columns, []]);
  });

  test('gives each row once at any split size', async () => {
    const count = 110_000;
    const rows = Array.from({ length: count }, (_, n) => [n]);
    const file = await write(rows, { columns: [{ name: 'n', type: 'int32' }] });
    const layout = await inspect(file);
    const evenSplits = Array.from({ length: 9 }, (_, i) => ({ start: i * 60_000, end: (i + 1) * 60_000 }));
    const read = [];
    for (const split of evenSplits)
      for await (const batch of readBatches(file, layout, split)) read.push(batch.column('n'));
    expect(read.flat().join() === rows.join()).toBe(true);
  });

  test('fails by name when cut short, and never by crashing when damaged', async () => {
    const bytes = await written(format, [row, nulls, row], { columns });
    const failure = { code: 'MALFORMED_FILE', message: expect.stringContaining(`a.${format}`) };
    for (const length of [0, 3, 30, bytes.length - 40, bytes.length - 16, bytes.length - 1]) {
      await expect(readRows(fileOf(`a.${format}`, bytes.subarray(0, length)))).rejects.toMatchObject(failure);
    }
    const random = new Random(1);
    for (let i = 0; i < 150; i++) {
      const damaged = Buffer.from(bytes);
      damaged[random.below(bytes.length)] ^= 1 + random.below(255);
      await readRows(fileOf(`a.${format}`, damaged)).catch((error) => expect(error).toMatchObject(failure));
    }
  });
});

describe('Parquet and DuckDB', () => {
  let duckdb: DuckDBConnection;
  beforeAll(async () => {
    duckdb = await (await DuckDBInstance.create()).connect();
  });
  const copied = async (query, options = '') => {
    const path = join(temporaryDirectory(), 'a.parquet');
    await duckdb.run(`copy (${query}) to '${path}' (format parquet ${options})`);
    return fileOf('a.parquet', readFileSync(path));
  };

  test('DuckDB reads what sengi writes', async () => {
    const path = join(temporaryDirectory(), 'a.parquet');
    writeFileSync(path, await written('parquet', [row, nulls], { columns }));
    const result = await duckdb.runAndReadAll(`select columns(*)::varchar from '${path}'`);
    expect(result.getRows().map((values) => values.join('|'))).toEqual([
      'true|-7|-9223372036854775808|0.1|12.30|-123456789012345678901234567.890|Zoë|\\x00\\xFF|1969-12-31|' +
        '2024-01-15 10:30:00.000123|{"ids":[1152921504606846976]}',
      '||||||||||',
    ]);
  });

  test('DuckDB reads pages that outgrow their dictionary, and their statistics hide no row', async () => {
    const path = join(temporaryDirectory(), 'a.parquet');
    const rows = Array.from({ length: 45_000 }, (_, n) => ({
      big: n < 25_000 ? n % 9 : -n * 2 ** 20,
      real: n % 2 ? -0 : n === 8 ? Number.NaN : 0,
      'full name': n % 5 ? `é${n}` : n === 5 ? '😀' : n === 10 ? '\uffee' : null,
      small: n < 30_000 ? null : 3,
      yes: n % 3 === 0,
    }));
    const bytes = await written('parquet', rows, { columns });
    writeFileSync(path, bytes);
    const counts = {
      'big < 0': 20_000,
      'big = -44999::bigint * 1048576': 1,
      'real > 1': 1,
      'signbit(real)': 22_500,
      '"full name" > \'\uffee\'': 1,
      '"full name" = \'é44999\'': 1,
      'small = 3': 15_000,
      yes: 15_000,
    };
    for (const [condition, count] of Object.entries(counts)) {
      const result = await duckdb.runAndReadAll(`select count(*)::int from '${path}' where ${condition}`);
      expect(result.getRows(), condition).toEqual([[count]]);
    }
    expect((await readRows(fileOf('a.parquet', bytes))).at(-1)).toEqual({ ...nulls, ...rows.at(-1) });
  });

  test('sengi reads the types that DuckDB writes', async () => {
    const file = await copied(`select 18446744073709551615::ubigint u64, 4294967295::uinteger u32, 1.5::float f,
      time '10:30:00.25' t, timestamp_ms '1969-12-31 23:59:59.999' ms, timestamp_ns '2024-01-01 00:00:00.000001999' ns,
      '00000000-0000-0000-0000-0000000000ff'::uuid id, 'infinity'::date open,
      [1, null, 9007199254740993] list, {day: date '2024-02-29', name: 'é'} record, map {'k': 1} dict`);
    expect(await readRows(file)).toEqual([
      {
        u64: 2n ** 64n - 1n,
        u32: 2 ** 32 - 1,
        f: 1.5,
        t: '10:30:00.25',
        ms: '1969-12-31T23:59:59.999Z',
        ns: '2024-01-01T00:00:00.000001Z',
        id: '00000000-0000-0000-0000-0000000000ff',
        open: 'infinity',
        list: [1, null, 9007199254740993n],
        record: { day: '2024-02-29', name: 'é' },
        dict: { k: 1 },
      },
    ]);
  });

  test.for(['snappy', 'gzip', 'zstd', 'uncompressed'])('reads large pages in parts, with %s', async (codec) => {
    const count = 300_000;
    const expected = {
      i: (n) => n * 2 ** 30,
      d: (n) => (n % 50 ? n / 4 : null),
      s: (n) => (n % 7 && n < 290_000 ? `é${n === 9 ? 'x'.repeat(600_000) : n * n}` : null),
      l: (n) => [n, -n].slice(0, n % 3),
    };
    const file = await copied(
      `select n << 30 as i, if(n % 50 = 0, null, n / 4) as d, [n, -n][1:n % 3] as l,
        if(n % 7 = 0 or n >= 290000, null, 'é' || if(n = 9, repeat('x', 600000), (n * n)::varchar)) as s from range(${count}) t(n)`,
      `, row_group_size ${count}, compression ${codec}`,
    );
    let [n, wrong, largestRead] = [0, 0, 0];
    const read = (target, position) => {
      largestRead = Math.max(largestRead, target.length);
      return file.read(target, position);
    };
    for await (const batch of readBatches({ ...file, read }, await inspect(file), undefined, { aheadBytes: 1000 })) {
      for (const [name, valueAt] of Object.entries(expected))
        wrong += Number(
          JSON.stringify(batch.column(name)) !== JSON.stringify(Array.from(batch, (_, i) => valueAt(n + i))),
        );
      n += batch.length;
    }
    expect([n, wrong]).toEqual([count, 0]);
    expect(largestRead).toBeLessThanOrEqual(2 ** 19);
  });

  test('reads a large page of dictionary indexes in parts', async () => {
    const file = await copied('select (n * n % 40009)::int as k from range(1500000) t(n)', ', row_group_size 1500000');
    let [n, wrong] = [0, 0];
    for await (const batch of readBatches(file, await inspect(file), undefined, { aheadBytes: 1000 }))
      for (const k of batch.column('k')) wrong += Number(k !== (n++) ** 2 % 40009);
    expect([n, wrong]).toEqual([1_500_000, 0]);
  });

  test.for(['snappy', 'gzip', 'zstd', 'brotli', 'lz4', 'uncompressed, parquet_version v2'])('%s', async (codec) => {
    const query = `select n, if(n % 7 = 0, null, 'é' || n) as s, 'k' || n % 3 as k, [n] as l from range(4500) t(n)`;
    const file = await copied(query, `, row_group_size 2048, compression ${codec}`);
    const rows = Array.from({ length: 4500 }, (_, n) => ({ n, s: n % 7 ? `é${n}` : null, k: `k${n % 3}`, l: [n] }));
    expect(JSON.stringify(await readRows(file, { splitBytes: 1 })) === JSON.stringify(rows)).toBe(true);
    expect((await readRows(file, { columns: ['k'] }))[4]).toEqual({ k: 'k1' });
  });
});

describe('Avro and avsc', () => {
  const schema = {
    type: 'record',
    name: 'a.b.Node',
    fields: [
      { name: 'id', type: { type: 'fixed', name: 'Id', size: 2 } },
      { name: 'kind', type: { type: 'enum', name: 'Kind', symbols: ['LEAF', 'FORK'] } },
      { name: 'either', type: ['string', 'float'] },
      { name: 'links', type: { type: 'map', values: { type: 'array', items: 'Id' } } },
      { name: 'next', type: ['Node', 'null'] },
    ],
  };
  const leaf = { id: Buffer.of(1, 2), kind: 'LEAF', either: 0.5, links: {}, next: null };
  const nodes = Array.from({ length: 60 }, (_, i) => ({
    ...leaf,
    either: `n${i}`,
    links: { up: [leaf.id] },
    next: leaf,
  }));
  const codecs = {
    ...avsc.streams.BlockEncoder.defaultCodecs(),
    zstandard: (data, done) => collect(compress('zstd', [data])).then((bytes) => done(null, bytes)),
    snappy(data, done) {
      const checksum = Buffer.alloc(4);
      checksum.writeUInt32BE(crc32(data));
      done(null, Buffer.concat([snappyCompress(data), checksum]));
    },
  };

  test.for(Object.keys(codecs))('sengi reads what avsc writes with %s', async (codec) => {
    const encoder = new avsc.streams.BlockEncoder(schema, { codec, codecs, blockSize: 200 });
    for (const node of nodes) encoder.write(node);
    const file = fileOf('a.avro', await buffer(encoder.end()));
    for (const splitBytes of [7, 10_000]) expect(await readRows(file, { splitBytes })).toEqual(nodes);
  });

  test('avsc reads what sengi writes', async () => {
    const decoder = new avsc.streams.BlockDecoder();
    decoder.end(await written('avro', [{ ...row, big: -(2 ** 40) }], { columns }));
    const [record] = await decoder.toArray();
    expect(record).toMatchObject({ big: -(2 ** 40), price: Buffer.of(4, 206), full_name: 'Zoë', day: -1, yes: true });
  });
});
