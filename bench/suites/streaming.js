import { join } from 'node:path';
import { PROJECT } from '../bench.js';
import { realText } from '../inputs.js';

const MAPPER = `mawk -f ${join(PROJECT, 'examples/wordcount/map.awk')}`;
const REDUCER = `mawk -f ${join(PROJECT, 'examples/wordcount/reduce.awk')}`;

export const cases = {
  async wordcount(bench) {
    if (!bench.has('mawk', 'parallel')) return;
    const input = await realText(bench, 200);
    const seconds = await bench.time({
      ours: `sengi mr run -q -i file:${input} -o ./ours --overwrite --mapper '${MAPPER}' --reducer '${REDUCER}' --reducers 2`,
      theirs: `parallel --will-cite --pipepart -a ${input} --block -1 '${MAPPER}' | sort -S 1G -T . | ${REDUCER} > theirs`,
    });
    bench.sh('sort ours/part-* | cmp - <(sort theirs)');
    bench.report({ work: 'Word count of 200 MB with awk scripts', ...seconds, peer: '`parallel` + `sort`', faster: 2 });
  },

  async startup(bench) {
    bench.sh("printf 'b\\na\\nb\\n' > three && sengi dfs put three /three");
    const job = "sengi mr run -i ./three --mapper cat --reducer 'uniq -c'";
    if (bench.sh(job).replace(/ +/g, ' ') !== ' 1 a\n 2 b\n') throw new Error('the job gave a wrong answer');
    const seconds = await bench.time({ node: 'node -e 0', ls: 'sengi dfs ls /', job }, { rounds: 21 });
    const baseline = { peer: '`node -e 0`', theirs: seconds.node };
    bench.report({ work: '`dfs ls`', ours: seconds.ls, ...baseline, within: 4 });
    bench.report({ work: 'A job over three lines', ours: seconds.job, ...baseline, within: 14 });
  },
};
