import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startSparkCluster } from '../../bench/spark-cluster.js';
import { faultyProxy } from '../support/faulty-proxy.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';
import { sparkEnvironment } from './programs.js';
import { eventually, SECRET_KEY, startS3 } from './servers.js';

let s3: Awaited<ReturnType<typeof startS3>>;
let spark: Awaited<ReturnType<typeof startSparkCluster>>;

beforeAll(async () => {
  sparkEnvironment();
  s3 = await startS3();
  // The workers' own key is wrong, so a job works only if its credentials reach them.
  const workerEnv = { ...process.env, ...s3.env, AWS_SECRET_ACCESS_KEY: 'wrong' };
  spark = await startSparkCluster(workerEnv);
}, 400_000);
afterAll(() => Promise.all([s3?.stop(), spark?.stop()]));

function sandbox() {
  const box = new Sandbox();
  Object.assign(box.env, s3.env, spark.env, { ON_SPARK: `--engine spark --master ${spark.master}` });
  const lines = (count: number, lineAt: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => `${lineAt(i)}\n`).join('');
  box.write(
    'visits',
    lines(60_000, (i) => `user${(i * 7919) % 1009}\t${(i * 104_729) % 5003}\tpage${i % 97}`),
  );
  box.write(
    'links',
    lines(3000, (i) => `p${i} p${(i * 31) % 3000} p${(i * i) % 3000} p${i % 17}`),
  );
  box.write('orders.csv', `id,customer,cents\n${lines(60_000, (i) => `${i},${(i * 7919) % 1009},${i % 977}`)}`);
  box.write('customers.csv', `id,city\n${lines(1009, (i) => `${i},city${i % 13}`)}`);
  box.write('map.sh', '#!/bin/sh\necho reporter:counter:test,maps,1 >&2\nexec cut -f1,2\n', 0o755);
  box.write('first.awk', '$1 != key { key = $1; print }\n');
  cpSync(join(PROJECT, 'examples/pagerank.ts'), join(box.dir, 'pagerank.ts'));
  // It needs a package that needs another, and a side file.
  box.write('node_modules/shout/package.json', '{ "dependencies": { "bang": "1" } }');
  box.write(
    'node_modules/shout/index.js',
    "exports.shout = (text) => text.toUpperCase() + require('bang'); exports.home = () => __dirname;",
  );
  box.write('node_modules/bang/package.json', '{}');
  box.write('node_modules/bang/index.js', "module.exports = '!';");
  box.write('skipped', 'page3\npage5\n');
  box.write(
    'pages.ts',
    `import { defineJob } from 'sengi';
    import { home, shout } from 'shout';
    const packageHome = home();
    export default defineJob({
      sideFiles: { skipped: (text) => new Set(text.split('\\n')) },
      *map(line, { sideFiles, count }) {
        const [, seconds, page] = line.split('\\t');
        if (home() !== packageHome) count('by a shipped package', 1);
        if (!sideFiles.skipped.has(page)) yield [shout(page), Number(seconds)];
      },
      reduce: (_page, seconds) => [...seconds].slice(0, 20).join(),
    });`,
  );
  return box;
}

const STREAMING = [
  'mr streaming -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1',
  '-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator',
  "-D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' -D mapreduce.job.maps=4",
  '-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner -numReduceTasks 4 -input $IN/visits -output $OUT',
  "-mapper map.sh -reducer 'awk -f first.awk' -file map.sh -file first.awk",
].join(' ');

const JOBS = [
  { name: 'a streaming job with a secondary sort', command: STREAMING, counter: /maps=4\n/ },
  {
    name: 'the sort',
    command: 'mr run sort -i $IN/visits -o $OUT --reducers 4 --split-size 300K',
    counter: /records=60000\n/,
  },
  {
    name: 'a TypeScript job',
    command: 'mr run ./pages.ts -i $IN/visits -i $IN/visits -o $OUT --reducers 4 --side-file skipped=./skipped',
    counter: /by a shipped package=120000\n/,
  },
  {
    name: 'PageRank',
    command: 'mr run ./pagerank.ts -i $IN/links -o $OUT --reducers 4 --param rounds=3',
    counter: /4 parts/,
  },
  {
    name: 'a SQL join',
    command: `sql "insert overwrite directory '$OUT'
      select transform(city, cents) using './map.sh' as (city, cents) from (
        select city, sum(cents) as cents from '$IN/orders.csv' o join '$IN/customers.csv' c on o.customer = c.id
        group by city, customer
      ) t order by city, cents"`,
    counter: /Output: s3:/,
  },
];

test.for(JOBS)('$name gives the same bytes on Spark, also when an executor is killed', async ({ command, counter }) => {
  const box = sandbox();
  const root = `s3://data/${box.root.split('-').at(-1)}`;
  await box.output(`sengi dfs put visits links *.csv ${root}/ && IN=file:. OUT=file:want && sengi ${command}`);

  // The first part to be written is held up until the executor of one worker is dead, with its share of the shuffles.
  let killed: string | undefined;
  const port = await faultyProxy(Number(new URL(s3.endpoint).port), ({ url }) => {
    if (killed || !/\/killed\/part-.*uploads/.test(url!)) return undefined;
    killed = execFileSync('pgrep', ['-P', String(spark.workerPids[0])], { encoding: 'utf8' });
    for (const pid of killed.trim().split('\n')) process.kill(Number(pid), 'SIGKILL');
    return undefined;
  });
  box.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${port}`;

  for (const output of ['calm', 'killed']) {
    await box.output(`IN=${root} OUT=${root}/${output} && sengi ${command} $ON_SPARK --spark-log log`);
    expect(await box.output('sengi mr status')).toMatch(counter);
    expect(/Lost executor/.test(box.read('log'))).toBe(output === 'killed');
    await box.output(`sengi dfs get ${root}/${output} && diff -r want ${output} >&2`);
  }
  expect((await box.run(`grep -rlF ${SECRET_KEY} ${box.root} ${spark.dir}`)).stdout).toBe('');
});

test('a flow prints what it would here, through broadcasts, caches, pipes and a caught failure', async () => {
  const box = sandbox();
  box.write('lib/double.sh', 'sed p\n');
  box.write('twice.sh', '#!/bin/sh\n. lib/double.sh\n', 0o755);
  box.write(
    'mixed.ts',
    `import { flow } from 'sengi';
    export default flow(async ({ read }) => {
      const visits = read().map((line) => line.split('\\t')).map(([user, seconds]) => [user, +seconds]).cache();
      const totals = visits.reduceByKey((a, b) => a + b);
      const users = await totals.count();
      const failed = await totals.map(() => JSON.parse('{')).count().catch(() => 'failed');
      const joined = visits.join(totals, { broadcast: true }).filter(([, [seconds]]) => seconds < 5);
      return joined.sortBy(([user]) => user).map((row) => [users, failed, row.flat()].join()).pipe('./twice.sh');
    });`,
  );
  const command = 'sengi mr run ./mixed.ts -i ./visits -i ./visits --reducers 2';
  const expected = await box.output(command);
  expect(expected).toMatch(/^(1009,failed,user.*\n){100,}$/);
  expect(await box.output(`${command} $ON_SPARK`)).toBe(expected);
});

test("a failed script's stderr is shown, and it runs only as often as asked", async () => {
  const box = sandbox();
  const mapper = `'echo ran >> ${box.dir}/runs; echo no such column >&2; exit 3'`;
  const { status, stderr } = await box.run(
    `sengi mr run -i ./skipped -o ./out --mapper ${mapper} --attempts 2 $ON_SPARK`,
  );
  expect(status).toBe(1);
  expect(stderr).toMatch(/task map-0 failed after 2 attempts.*status 3.*last lines of stderr:\s+no such column/s);
  expect(box.read('runs')).toBe('ran\nran\n');
  expect(await box.output('sengi mr logs')).toContain('no such column');
  expect(await box.output('ls -A')).not.toMatch(/^(out|\.sengi-.*)$/m);
});

test('mr status shows the running tasks, and mr kill ends them', async () => {
  const box = sandbox();
  const reducer = `'echo $$ > ${box.dir}/pid; exec sleep 600'`;
  const { outcome } = box.start(`sengi mr run -i ./skipped -o ./out --reducer ${reducer} $ON_SPARK`);
  const status = async () => (await box.run('test -s pid && sengi mr status')).stdout;
  await eventually(
    () => 'the reducer',
    async () => /map +1\/1 tasks.*Running\n +reduce-0/s.test(await status()),
  );
  await box.output(`sengi mr kill ${/^Job (\S+):/.exec(await status())![1]}`);
  expect((await outcome).stderr).toContain('killed by `sengi mr kill`');
  await eventually(
    () => 'the script to end',
    async () => !/sleep/.test((await box.run('ps -o args= -p $(cat pid)')).stdout),
  );
});

test('a missing node is named', async () => {
  const settings = '--master local --spark-conf spark.executorEnv.SENGI_NODE=/no/node';
  const { stderr } = await sandbox().run(`sengi mr run -i ./skipped --engine spark ${settings}`);
  expect(stderr).toMatch(/^sengi: \/no\/node cannot be started on the executor \S+: No such file/);
});
