import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { queries, TABLES, writeTables } from '../../fixtures/sql/tpch.js';
import { seededRandom, writeLines } from '../inputs.js';

const MEGABYTES_AT_SCALE_1 = 1000;

/** A database of its own each time, so that nothing is cached. */
async function withDuck(work) {
  const instance = await DuckDBInstance.create(':memory:');
  const duck = await instance.connect();
  try {
    return await work(duck);
  } finally {
    duck.closeSync();
    instance.closeSync();
  }
}

/** Fractions may differ in their last digits. */
function checkSame(bench, what) {
  const [ours, theirs] = ['ours.csv', 'duck.csv'].map((name) =>
    readFileSync(join(bench.dir, name), 'utf8').replaceAll('"', '').split(/[,\n]/),
  );
  const differs = (text, i) => text !== theirs[i] && !(Math.abs(text - theirs[i]) <= 1e-9 * Math.abs(text));
  if (ours.length !== theirs.length || ours.some(differs)) throw new Error(`${what}: the rows differ from DuckDB's`);
}

async function againstDuck(bench, what, sql, rounds) {
  writeFileSync(join(bench.dir, 'query.sql'), sql);
  const duck = () => withDuck((connection) => connection.run(`copy (${sql}) to '${join(bench.dir, 'duck.csv')}'`));
  const seconds = await bench.time({ ours: 'sengi sql -f query.sql > ours.csv', duck }, { rounds });
  checkSame(bench, what);
  return seconds;
}

const SPARK_SCRIPT = `
import json, sys, time
from pyspark.sql import SparkSession
job = json.load(open('spark.json'))
spark = SparkSession.builder.config('spark.ui.enabled', 'false').config('spark.sql.shuffle.partitions', 8).getOrCreate()
for name, table in job['tables'].items():
    reader = spark.read.schema(table['schema']).option('header', True)
    reader.format(job['format']).load(table['path']).createTempView(name)
seconds = []
for sql in job['queries']:
    start = time.time()
    spark.sql(sql).collect()
    seconds.append(time.time() - start)
json.dump(seconds, open('spark-seconds.json', 'w'))
`;

/** Each query's seconds in one session that is given the schemas, and apart from them the session's own start and end. */
async function timeSpark(bench, format, paths, statements) {
  if (!bench.has('spark-submit')) return undefined;
  const tables = {};
  for (const [name, path] of Object.entries(paths)) {
    const columns = await withDuck(async (duck) => (await duck.runAndReadAll(`describe from '${path}'`)).getRows());
    tables[name] = {
      path,
      schema: columns.map(([column, type]) => `${column} ${type === 'VARCHAR' ? 'string' : type}`).join(', '),
    };
  }
  writeFileSync(join(bench.dir, 'spark.json'), JSON.stringify({ format, tables, queries: statements }));
  writeFileSync(join(bench.dir, 'queries.py'), SPARK_SCRIPT);
  const command = 'SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.13 spark-submit --driver-memory 4g queries.py';
  const { total } = await bench.time({ total: command }, { rounds: 1 });
  const seconds = JSON.parse(readFileSync(join(bench.dir, 'spark-seconds.json'), 'utf8'));
  return { seconds, startUp: total - sum(seconds) };
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

const tpchTables = (bench, megabytes) =>
  bench.input(`tpch-${megabytes}MB`, (path) =>
    withDuck((duck) => writeTables(duck, path, megabytes / MEGABYTES_AT_SCALE_1)),
  );

async function tpch(bench, format, megabytes) {
  if (bench.quick && megabytes > 200) return;
  const directory = await tpchTables(bench, megabytes);
  const paths = Object.fromEntries(TABLES.map((table) => [table, join(directory, `${table}.${format}`)]));
  const spark = await timeSpark(
    bench,
    format,
    paths,
    queries((table) => table).map(({ sql }) => sql),
  );
  const stored = Math.round(sum(Object.values(paths).map((path) => statSync(path).size)) / 1e6);
  const data = format === 'csv' ? `${stored} MB of CSV` : `${megabytes} MB as ${stored} MB of Parquet`;
  const within = format === 'csv' ? 2 : undefined;
  const all = [];
  for (const { number, sql } of queries((table) => `'file://${paths[table]}'`)) {
    const work = `Query ${number}, ${data}`;
    const { ours, duck } = await againstDuck(bench, work, sql, megabytes > 200 ? 1 : 3);
    all.push({ ours, duck });
    bench.report({ work, ours, peer: 'DuckDB', theirs: duck, within });
    if (spark)
      bench.report({
        work: 'The same',
        ours,
        peer: 'Spark SQL, running',
        theirs: spark.seconds[number - 1],
        faster: 5,
      });
  }
  const [work, ours] = [`All 22 queries, ${data}`, sum(all.map((each) => each.ours))];
  bench.report({ work, ours, peer: 'DuckDB', theirs: sum(all.map((each) => each.duck)), within });
  if (!spark) return;
  bench.report({ work: 'The same', ours, peer: 'Spark SQL, running', theirs: sum(spark.seconds), faster: 5 });
  bench.report({
    work: 'The same',
    ours,
    peer: 'Spark SQL, started for each',
    theirs: sum(spark.seconds) + 22 * spark.startUp,
    faster: 5,
  });
}

/** A filter, a join and a group-by, over narrow rows. */
async function hits(bench, megabytes) {
  if (bench.quick && megabytes > 200) return;
  const random = seededRandom(7);
  const two = (bound, least = 0) => String(least + random(bound)).padStart(2, '0');
  const hit = () =>
    `2026-${two(12, 1)}-${two(28, 1)} ${two(24)}:${two(60)}:${two(60)},${random(1e5)},/page/${random(5000)},${[200, 200, 200, 304, 404, 500][random(6)]},${random(1e5)},${random(1e5) / 100}`;
  const paths = {
    hits: await bench.input(`hits-${megabytes}MB.csv`, (path) =>
      writeLines(path, megabytes * 1e6, (i) => (i ? hit() : 'time,visitor,path,status,bytes,ms')),
    ),
    visitors: await bench.input('visitors.csv', (path) =>
      writeLines(path, 3e6, (i) => (i ? `${i - 1},visitor ${i},country ${(i * i) % 61}` : 'id,name,country')),
    ),
  };
  const query = (sourceOf) => `select country, count(*) as hits, sum(bytes) as bytes, avg(ms) as ms
    from ${sourceOf('hits')} join ${sourceOf('visitors')} on id = visitor where status = 200 group by 1 order by 1`;
  const work = `Filter, join and group ${megabytes} MB of CSV`;
  const { ours, duck } = await againstDuck(
    bench,
    work,
    query((table) => `'file://${paths[table]}'`),
    3,
  );
  bench.report({ work, ours, peer: 'DuckDB', theirs: duck, within: 2 });
  const spark = await timeSpark(bench, 'csv', paths, [query((table) => table)]);
  if (spark) bench.report({ work: 'The same', ours, peer: 'Spark SQL, running', theirs: spark.seconds[0], faster: 5 });
}

/** Shapes that the 22 queries lack. DuckDB writes each input from `lineitem`, in the format that its name gives. */
const TOTALS = 'select l_shipmode, sum(l_quantity) as units, max(l_shipdate) as last from $ group by 1 order by 1';
const SHAPES = [
  ['Print every row', 'plain.csv', 'select * from $'],
  ['Sort every row', 'plain.csv', 'select * from $ order by l_extendedprice, l_orderkey, l_linenumber'],
  ['Count distinct pairs', 'plain.csv', 'select count(*) as n from (select distinct l_partkey, l_shipdate from $)'],
  ['Group quoted CSV', 'quoted.csv', TOTALS, '(force_quote *)'],
  ['Group gzipped CSV', 'packed.csv.gz', TOTALS],
  ['Group JSON Lines', 'lines.jsonl', TOTALS],
];

/** Nested values, escapes, text beyond ASCII, missing keys, and keys in any order. */
async function events(bench) {
  const random = seededRandom(11);
  const words = ['alpha', 'beta', 'gamma', 'delta', 'epsilon', 'Zoë', '東京', '"quoted"', 'line\nbreak'];
  const some = (most) => Array.from({ length: random(most) }, () => words[random(words.length)]);
  const event = (id) => {
    const optional = { tags: some(5), text: some(20).join(' '), ref: null };
    const members = [
      ...Object.entries({ id, type: words[random(words.length)], bytes: random(1e5), ms: random(1e6) / 1000 }),
      ['user', { id: random(1e6), admin: random(10) === 0, place: { lat: random(1e6) / 7, lon: -random(1e6) / 7 } }],
      ...Object.entries(optional).filter(() => random(10) < 7),
    ];
    const mixed = [];
    for (const member of members) mixed.splice(random(mixed.length + 1), 0, member);
    return JSON.stringify(Object.fromEntries(mixed));
  };
  const path = await bench.input('nested-200MB.jsonl', (to) => writeLines(to, 200e6, event));
  const work = 'Group 200 MB of irregular JSON Lines';
  const sql = `select type, sum(bytes) as bytes, max(length(text)) as longest from 'file://${path}' group by 1 order by 1`;
  const { ours, duck } = await againstDuck(bench, work, sql, 3);
  bench.report({ work, ours, peer: 'DuckDB', theirs: duck, within: 2 });
}

async function shapes(bench) {
  const lines = join(await tpchTables(bench, 200), 'lineitem.parquet');
  for (const [what, name, sql, options = ''] of SHAPES) {
    const directory = await bench.input(`lineitem-${name}`, (path) => {
      mkdirSync(path, { recursive: true });
      return withDuck((duck) => duck.run(`copy (from '${lines}') to '${join(path, name)}' ${options}`));
    });
    const path = join(directory, name);
    const work = `${what}, ${Math.round(statSync(path).size / 1e6)} MB`;
    const { ours, duck } = await againstDuck(bench, work, sql.replace('$', `'file://${path}'`), 3);
    bench.report({ work, ours, peer: 'DuckDB', theirs: duck, within: 2 });
  }
}

export const cases = {
  async small(bench) {
    writeFileSync(
      join(bench.dir, 'ten.csv'),
      `k,n\n${Array.from({ length: 10 }, (_, i) => `${'abc'[i % 3]},${i}\n`).join('')}`,
    );
    const { ours } = await bench.time(
      { ours: `sengi sql "select k, sum(n) from './ten.csv' group by 1 order by 2"` },
      { rounds: 9 },
    );
    bench.report({ work: 'Group and sort ten rows', ours, peer: 'the target', theirs: 0.4, within: 1 });
  },
  hits: (bench) => hits(bench, 200),
  'hits-2GB': (bench) => hits(bench, 2000),
  csv: (bench) => tpch(bench, 'csv', 200),
  parquet: (bench) => tpch(bench, 'parquet', 200),
  shapes,
  events,
  'csv-2GB': (bench) => tpch(bench, 'csv', 2000),
  'parquet-2GB': (bench) => tpch(bench, 'parquet', 2000),
};
