import { join } from 'node:path';
import { PROJECT } from '../bench.js';
import { validText } from '../inputs.js';
import { startSparkCluster } from '../spark-cluster.js';

const MAPPER = `mawk -f ${join(PROJECT, 'examples/wordcount/map.awk')}`;
const REDUCER = `mawk -f ${join(PROJECT, 'examples/wordcount/reduce.awk')}`;

/** `work` is given the flags that send a job to a new cluster, and that cluster's address. */
function onCluster(work) {
  return async (bench) => {
    if (!bench.has('spark-submit', 'java', 'mawk')) return;
    const { env, master, stop } = await startSparkCluster(bench.env);
    Object.assign(bench.env, env);
    await work(bench, `-q --overwrite --engine spark --master ${master}`, master).finally(stop);
  };
}

export const cases = {
  wordcount: onCluster(async (bench, onSpark, master) => {
    const megabytes = bench.quick ? 200 : 500;
    const input = await validText(bench, megabytes);
    const peer = `spark-submit --master ${master} --conf spark.sql.shuffle.partitions=2 ${PROJECT}/bench/spark-wordcount.py`;
    const contenders = {
      ours: `sengi mr run ${onSpark} -i file:${input} -o ./ours --mapper '${MAPPER}' --reducer '${REDUCER}' --reducers 2`,
      theirs: `${peer} ${input} ${bench.dir}/theirs '${MAPPER}' '${REDUCER}' 2> log`,
    };
    const seconds = await bench.time(contenders, { rounds: 1 });
    bench.sh('cmp <(sort ours/part-*) <(sort theirs/part-*)');
    const work = `Word count of ${megabytes} MB with awk scripts, on Spark`;
    bench.report({ work, ...seconds, peer: "Spark's `pipe` and sort", faster: 2 });
  }),

  /** What docs/scaling.md calculates from. */
  costs: onCluster(async (bench, onSpark) => {
    bench.sh('head -c 4000K <(seq 1000000) > numbers');
    const job = (maps, reducers) =>
      `sengi mr run ${onSpark} -i ./numbers -o ./out --split-size ${4000 / maps}K --reducers ${reducers}`;
    const { start, tasks, blocks } = await bench.time(
      { start: job(2, 2), tasks: job(400, 2), blocks: job(400, 250) },
      { rounds: 1 },
    );
    bench.report({ work: 'A job of four tiny tasks on Spark', ours: start });
    bench.report({ work: 'Each further task on Spark, on one core', ours: (2 * (tasks - start)) / 398 });
    bench.report({
      work: 'Each piece that a map sends a reducer through Spark, on one core, at most',
      ours: (2 * (blocks - tasks)) / (400 * 248),
    });
  }),
};
