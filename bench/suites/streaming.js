import { join } from 'node:path';
import { PROJECT } from '../bench.js';
import { realText, seededRandom, writeLines } from '../inputs.js';

const MAPPER = `mawk -f ${join(PROJECT, 'examples/wordcount/map.awk')}`;
const REDUCER = `mawk -f ${join(PROJECT, 'examples/wordcount/reduce.awk')}`;
const wordCount = (input, mapper = MAPPER) =>
  `sengi mr run -q -i file:${input} -o ./ours --mapper '${mapper}' --reducer '${REDUCER}' --reducers 2`;

/** Lines of a user, a score and some text. */
function events(bench, megabytes) {
  return bench.input(`events-${megabytes}MB`, (path) => {
    const random = seededRandom(1);
    writeLines(
      path,
      megabytes * 1e6,
      (i) => `user${random(100_000)}\t${(random(2e6) - 1e6) / 100}\tevent-${i.toString(36)}`,
    );
  });
}

export const cases = {
  async wordcount(bench) {
    if (!bench.has('mawk', 'parallel')) return;
    const input = await realText(bench, 200);
    const seconds = await bench.time({
      ours: `${wordCount(input)} --overwrite`,
      theirs: `parallel --will-cite --pipepart -a ${input} --block -1 '${MAPPER}' | sort -S 1G -T . | ${REDUCER} > theirs`,
    });
    bench.sh('sort ours/part-* | cmp - <(sort theirs)');
    bench.report({ work: 'Word count of 200 MB with awk scripts', ...seconds, peer: '`parallel` + `sort`', faster: 2 });
  },

  async hadoop(bench) {
    if (!bench.has('mawk')) return;
    const input = await realText(bench, 200);
    const hadoop = `sengi mr streaming -q -fs local -input ${input} -output hadoop -mapper '${MAPPER}' -reducer '${REDUCER}' -numReduceTasks 2`;
    const before = (name) => bench.sh(`rm -rf ${name}`);
    const { hadoop: ours, ours: theirs } = await bench.time({ hadoop, ours: wordCount(input) }, { before });
    bench.sh('sort ours/part-* | cmp - <(sort hadoop/part-*)');
    bench.report({ work: 'The same with `mr streaming`', ours, peer: '`mr run`', theirs, within: 1.1 });
  },

  async kill(bench) {
    if (!bench.has('mawk')) return;
    const input = await realText(bench, 200);
    // The middle map task kills its worker when it has done all its work, which is the most that one kill can undo.
    const isMiddle = '[ $mapreduce_task_partition = $((mapreduce_job_maps / 2)) ]';
    const killing = `${MAPPER}; if ${isMiddle} && mkdir killed; then kill -9 $PPID; fi`;
    const jobs = { theirs: `${wordCount(input)} && mv ours calm`, ours: wordCount(input, killing) };
    const before = (name) => bench.sh(name === 'theirs' ? 'rm -rf ours calm killed' : ':');
    const seconds = await bench.time(jobs, { before });
    bench.sh('test -d killed && diff -r ours calm');
    bench.report({ work: 'The same with a worker killed halfway', ...seconds, peer: 'no kill', within: 1.2 });
  },

  async secondary(bench) {
    if (!bench.has('mawk')) return;
    const input = await events(bench, 200);
    const topThree = `mawk '$1 != user { user = $1; n = 0 } n++ < 3'`;
    bench.env.TOP_THREE = topThree;
    const seconds = await bench.time({
      ours: `sengi mr run -q -i file:${input} -o ./ours --overwrite --sort-by 1,2nr --reducer "$TOP_THREE" --reducers 2`,
      theirs: `sort -s -t $'\\t' -k1,1 -k2,2nr -S 1G -T . ${input} | ${topThree} > theirs`,
    });
    bench.sh('sort -s -k1,1 ours/part-* | cmp - theirs');
    bench.report({ work: 'Numeric secondary sort of 200 MB', ...seconds, peer: 'GNU sort + awk', faster: 2 });
  },

  async tasks(bench) {
    const input = await events(bench, 30);
    const job = `sengi mr run -q -i file:${input} -o ./ours --split-size 10000 --mapper cat --reducer cat --reducers 144`;
    const seconds = await bench.time({ job }, { rounds: 1 });
    bench.sh(`sort ours/part-* | cmp - <(sort ${input})`);
    const tasks = JSON.parse(bench.sh('sengi mr status --json')).stages.map((stage) => stage.tasks);
    if (tasks.join() !== '3000,144') throw new Error(`the stages had ${tasks} tasks`);
    bench.report({ work: 'A job of 3,000 maps and 144 reducers, for each task', ours: seconds.job / 3144 });
  },

  async startup(bench) {
    bench.sh("printf 'b\\na\\nb\\n' > three");
    const job = "sengi mr run -i ./three --mapper cat --reducer 'uniq -c'";
    if (bench.sh(job).replace(/ +/g, ' ') !== ' 1 a\n 2 b\n') throw new Error('the job gave a wrong answer');
    const seconds = await bench.time({ node: 'node -e 0', job }, { rounds: 21 });
    const baseline = { peer: '`node -e 0`', theirs: seconds.node };
    bench.report({ work: 'A job over three lines', ours: seconds.job, ...baseline, within: 14 });
  },
};
