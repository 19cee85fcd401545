import assert from 'node:assert';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { PROJECT } from '../bench.js';
import { realText, seededRandom, validText, writeLines } from '../inputs.js';

const run = (job) => `sengi mr run -q ${job.endsWith('.ts') ? join(PROJECT, job) : job}`;
const clearing = (bench) => (name) => bench.sh(`rm -rf ${name}; sync`);

async function duckDbWordCount(input, output) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const lines = `read_csv('${input}', delim='\x01', header=false, quote='', escape='', auto_detect=false, columns={line: 'varchar'})`;
  const words = `select unnest(string_split(line, ' ')) as word from ${lines}`;
  await connection.run(
    `copy (select word, count(*) from (${words}) where word <> '' group by word) to '${output}' (delimiter '\t', header false, quote '')`,
  );
  connection.closeSync();
  instance.closeSync();
}

/** Spark's own measure of the work, without its start. Undefined if it is not installed. */
function sparkSeconds(bench, work, ...inputs) {
  if (!bench.has('spark-submit')) return undefined;
  const submit = 'SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.13 spark-submit --master local[2] --driver-memory 4g';
  return Number(
    bench
      .sh(`${submit} ${join(PROJECT, 'bench/flows/spark_peer.py')} ${work} spark ${inputs.join(' ')}`)
      .trim()
      .split('\n')
      .at(-1),
  );
}

const againstSpark = (theirs) => (theirs === undefined ? {} : { peer: 'Spark `local[2]`', theirs, faster: 2 });

export const cases = {
  async wordcount(bench) {
    const input = await validText(bench, 200);
    const seconds = await bench.time(
      {
        builtIn: `${run('wordcount')} -i file:${input} -o ./builtIn`,
        strings: `${run('examples/wordcount/wordcount.ts')} -i file:${input} -o ./strings`,
        duck: () => duckDbWordCount(input, join(bench.dir, 'duck')),
      },
      { before: clearing(bench) },
    );
    for (const ours of ['builtIn', 'strings']) bench.sh(`sort ${ours}/part-* | cmp - <(sort duck)`);
    const peer = { peer: 'DuckDB', theirs: seconds.duck };
    bench.report({ work: 'Built-in `wordcount`, 200 MB', ours: seconds.builtIn, ...peer, faster: 2 });
    bench.report({ work: 'Word count with strings, as users write it', ours: seconds.strings, ...peer, within: 1.5 });
  },

  async grep(bench) {
    const input = await realText(bench, 1000);
    bench.sh(`sengi dfs put ${input} /text && sync`);
    for (const pattern of ['otter', '[Ww]hale(bone|r)', '[a-z]+ing\\b', 'e']) {
      const seconds = await bench.time({
        ours: `${run('grep')} '${pattern}' -i /text > ours`,
        theirs: `grep -aE '${pattern}' ${input} > theirs`,
      });
      bench.sh('cmp ours theirs');
      bench.report({
        work: `\`grep ${pattern.replace('|', '\\|')}\`, 1 GB in the store`,
        ...seconds,
        peer: 'GNU grep',
        within: 1,
      });
    }
  },

  async pagerank(bench) {
    // Half a million pages with ten links each, which favour the lower numbers.
    const edges = await bench.input('edges-5M', (path) => {
      const random = seededRandom(1);
      const edgeAt = (i) => `${100_000 + (i % 500_000)}\t${100_000 + random(1 + random(500_000))}`;
      writeLines(path, 14 * 5e6, edgeAt);
    });
    const command = `${run('examples/pagerank.ts')} -i file:${edges} -o ./ours`;
    const { ours } = await bench.time({ ours: command }, { before: clearing(bench) });
    const theirs = sparkSeconds(bench, 'pagerank', edges);
    if (theirs !== undefined) {
      const differing = "awk '$1 != $3 || ($2 - $4) ^ 2 > 1e-12 { n++ } END { print NR, n + 0 }'";
      assert.equal(bench.sh(`paste <(sort ours/part-*) <(sort spark/part-*) | ${differing}`), '500000 0\n');
    }
    bench.report({ work: 'PageRank, 10 rounds over 5 million edges', ours, ...againstSpark(theirs) });
  },

  async join(bench) {
    const lineOf = (key, i) => `${String(key).padStart(10, '0')}\t${i.toString(36)}`.padEnd(99, '.');
    const random = seededRandom(2);
    const left = await bench.input('join-left', (path) => writeLines(path, 8e8, (i) => lineOf(random(2e6), i)));
    const right = await bench.input('join-right', (path) => writeLines(path, 2e8, (i) => lineOf((i * 7919) % 2e6, i)));
    const command = `${run('bench/flows/join.ts')} -i file:${left} -i file:${right} -o ./ours`;
    const { ours } = await bench.time({ ours: command }, { before: clearing(bench) });
    const theirs = sparkSeconds(bench, 'join', left, right);
    if (theirs !== undefined) bench.sh('cmp <(sort -S 2G ours/part-*) <(sort -S 2G spark/part-*)');
    bench.report({ work: 'Join of 800 MB with 200 MB', ours, ...againstSpark(theirs) });
  },

  async chain(bench) {
    bench.sh("seq 1000 | sed 's/$/\\t1/' > step0");
    const chain = run('bench/flows/chain.ts');
    const seconds = await bench.time({
      ours: `${chain} 24 -i ./step0 -o ./ours --overwrite`,
      theirs: `for i in {1..24}; do ${chain} -i ./step$((i - 1)) -o ./step$i --overwrite; done`,
    });
    bench.sh('cmp ours/part-00000 step24/part-00000');
    bench.report({ work: 'A flow of 24 small stages', ...seconds, peer: '24 separate jobs', faster: 5 });
  },
};
