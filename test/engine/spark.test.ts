// What needs no Spark. The rest is in test/integration/spark.test.ts.
import { mkdirSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeDisk } from '../../src/core/disk/node-disk.js';
import { blocksOf, Inbox } from '../../src/core/engine/spark/blocks.js';
import { readFrames } from '../../src/core/engine/spark/frames.js';
import { filesNeededBy, Packer, unpack } from '../../src/core/engine/spark/parcels.js';
import { partitionOf } from '../../src/core/shuffle/reader.js';
import { BlockReader, type Run, SpillFile, SpillReader, segmentOf } from '../../src/core/shuffle/spill-file.js';
import { Random } from '../support/random.js';
import { PROJECT, Sandbox, temporaryDirectory } from '../support/sandbox.js';

const PARTITIONS = 3;
const BUCKETS = 6;

function randomRun(file: SpillFile, random: Random): Run {
  const offsets = [file.size];
  for (let bucket = 0; bucket < BUCKETS; bucket++) {
    for (let blocks = random.pick([0, 0, 1, 12]); blocks > 0; blocks--) {
      const length = 1 + random.below(50_000);
      file.reserve(length);
      file.bytes.fill(random.below(256), file.position, file.position + length);
      file.position += length;
      file.endBlock();
    }
    offsets.push(file.size);
  }
  file.flush();
  return { path: file.path, salt: file.salt, offsets: Float64Array.from(offsets) };
}

/** For each bucket, the length and first byte of each verified block. */
function contentsOf(runs: Run[]) {
  const reader = new SpillReader(nodeDisk);
  const buckets = Array.from({ length: BUCKETS }, (_, bucket) => {
    const segments = runs.filter(({ offsets }) => bucket < offsets.length - 1).map((run) => segmentOf(run, bucket));
    const blocks = new BlockReader(reader, segments, Buffer.alloc(100_000));
    const found = [];
    while (blocks.next()) found.push([blocks.end - blocks.start, blocks.bytes[blocks.start]]);
    return found;
  });
  reader.close();
  return buckets;
}

test.for([1, 2, 3])('blocks in any order, and twice over, read as the runs they came from (seed %i)', async (seed) => {
  const [directory, random] = [temporaryDirectory(), new Random(seed)];
  const runsOfTasks = [0, 1].map((task) => {
    const file = new SpillFile(nodeDisk, join(directory, `task-${task}`), random.below(2 ** 30), false);
    const runs = [randomRun(file, random), randomRun(file, random)];
    file.close();
    return runs;
  });
  const frames = runsOfTasks.flatMap((runs, task) => [...blocksOf(runs, 7, task, PARTITIONS)]);
  const order = [...frames, frames[0]].map((frame) => [random.below(1000), frame]).sort((a, b) => a[0] - b[0]);
  const stream = Buffer.concat(order.map(([, frame]) => frame));
  async function* pieces() {
    for (let at = 0, length = 1; at < stream.length; at += length, length = random.pick([1, 3, 70_000])) {
      yield stream.subarray(at, at + length);
    }
  }
  const inbox = new Inbox(join(directory, 'inbox'));
  for await (const block of readFrames(pieces())) inbox.add(block);

  const read = (kind, index) => contentsOf(inbox.runsFor({ kind, stages: [7], sort: 'none' }, index));
  expect(read('broadcast', 0)).toEqual(contentsOf(runsOfTasks.flat()));
  expect(read('aligned', 1)).toEqual(contentsOf(runsOfTasks[1]));
  expect(read('partition', 2)).toEqual(contentsOf(runsOfTasks.flat().map((run) => partitionOf(run, 2, PARTITIONS))));
  inbox.close();
});

test('a package is shipped with what it depends on, through links, and nothing else', async () => {
  const box = new Sandbox();
  const store = 'node_modules/.pnpm';
  const main = box.write(`${store}/a/node_modules/a/lib/a.js`, "module.exports = require('@x/b')");
  box.write(`${store}/a/node_modules/a/package.json`, '{ "dependencies": { "@x/b": "1", "absent": "1" } }');
  box.write(`${store}/b/node_modules/@x/b/index.js`, 'module.exports = __filename');
  box.write(`${store}/b/node_modules/@x/b/package.json`, '{ "dependencies": { "a": "1" } }');
  box.write('node_modules/unused/package.json', '{}');
  mkdirSync(join(box.dir, store, 'a/node_modules/@x'));
  symlinkSync('../../../b/node_modules/@x/b', join(box.dir, store, 'a/node_modules/@x/b'));
  const script = box.write('run.sh', 'echo hi', 0o755);

  const packer = new Packer(box.tmp);
  await packer.pack(filesNeededBy({ steps: [{ filesToShip: [main] }, null], script: { filesToShip: [script] } }));
  expect(await packer.pack([main, script])).toHaveLength(1);
  const root = temporaryDirectory();
  unpack(packer.parcels[0], box.tmp, root);
  expect(createRequire(import.meta.url)(root + main)).toBe(join(root, box.dir, store, 'b/node_modules/@x/b/index.js'));
  expect(await box.output(`${root}${script}; ls -A ${root}${box.dir}/node_modules`)).toBe('hi\n.pnpm\n');
});

test.for([
  ['-i /logs', /cannot reach \/logs.*sengi dfs cp \/logs s3:/s],
  ['-i ./in -o hits', /cannot reach hits.*sengi dfs cp s3:\S+ hits/s],
  ['-i table:pages/anchor', /cannot reach the table "pages".*sengi table export pages s3:/s],
  ['', /cannot reach standard input.*sengi dfs put - s3:/s],
  ['-i ./in', /^sengi: \/no\/spark\/bin\/spark-submit was not found/],
  ['-i ./in --spark-conf spark.executorEnv.MY_SECRET=hush', /must not be set on a command line/],
])('--engine spark %s is refused', async ([flags, message]) => {
  const box = new Sandbox();
  box.write('in', 'a\n');
  const { status, stderr } = await box.run(`SPARK_HOME=/no/spark sengi mr run --engine spark ${flags}`);
  expect(stderr).toMatch(message);
  expect(status).not.toBe(0);
  expect((await box.run(`grep -r hush ${box.root}`)).stdout).toBe('');
});

test('SQL on Spark does not write a table of the store', async () => {
  const { stderr } = await new Sandbox().run(
    'SPARK_HOME=/no/spark sengi sql --engine spark "create table t as select 1 as n"',
  );
  expect(stderr).toMatch(/cannot reach \S+\/t, which is in this machine's store/);
});

test('the library hands its jobs and queries to spark-submit, but no secret', async () => {
  const box = new Sandbox();
  box.write('spark/bin/spark-submit', '#!/bin/sh\necho "$@" >> submitted; exit 1\n', 0o755);
  box.write(
    'main.mjs',
    `import { flow, runJob, sql } from '${PROJECT}/dist/index.js';
    const spark = { master: 'local[1]', conf: { 'spark.cores.max': 3 } };
    await runJob(flow(({ from }) => from([1]).count()), { spark }).catch(() => {});
    await sql('select count(*) from range(5)', { spark }).catch(() => {});
    await sql('select 1', { spark: { conf: { 'my.password': 'x' } } }).catch((error) => console.log(error.message));`,
  );
  expect(await box.output('SPARK_HOME=$PWD/spark node main.mjs')).toContain('my.password must not be set');
  expect(box.read('submitted').match(/^(?=.*local\[1\]).*spark.cores.max=3/gm)).toHaveLength(2);
});
