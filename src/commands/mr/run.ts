import { dirname } from 'node:path';
import { Args, Flags, type Interfaces } from '@oclif/core';
import { jobFlags } from '../../cli/job.js';
import { flowFlags, flowJob, isJobFile } from '../../cli/mr/flow-job.js';
import { JobCommand } from '../../cli/mr/job-command.js';
import { streamingFlags, streamingJobOf } from '../../cli/mr/streaming-flags.js';
import { sparkFlags } from '../../cli/spark-flags.js';
import { SengiError } from '../../core/base/errors.js';
import { parseSize } from '../../core/base/units.js';
import { parseLocation } from '../../core/io/location.js';
import { planStreaming } from '../../core/jobs/streaming/plan.js';

const SCRIPT_FLAGS = Object.keys(streamingFlags).filter((name) => !['input', 'reducers', 'separator'].includes(name));

export default class MrRun extends JobCommand {
  static override summary = 'Run a MapReduce job';
  static override description =
    'The mapper reads lines of the input and prints lines whose key is the text before the first tab. The reducer reads those, sorted by key. Repeat --mapper or --reducer for a chain, in the order given. Commands go through bash in the current directory. A bare path is in the store; write ./path for a local one.';
  static override examples = [
    "seq 100 | sengi mr run --mapper 'cut -c1' --reducer 'uniq -c'",
    'sengi mr run --input /logs --output /hits --mapper ./map.py --reducer ./reduce.py --reducers 4',
    'sengi mr run sort --input ./big.txt --output ./sorted --memory 512M',
  ];
  static override strict = false;
  static override args = {
    job: Args.string({
      description: 'A TypeScript file, or one of: sort, wordcount, grep, index, join, distinct, top',
    }),
  };
  static override flags = {
    ...streamingFlags,
    output: Flags.string({
      char: 'o',
      summary: 'The directory to create (default: standard output)',
      helpValue: 'PATH',
    }),
    overwrite: Flags.boolean({ summary: "Replace an earlier job's output, once this one has succeeded" }),
    compress: Flags.option({ summary: 'Compress the output', options: ['gzip', 'zstd', 'deflate'] as const })(),
    'split-size': Flags.string({
      summary: 'The input of one map task (default: 1M to 64M, by size)',
      helpValue: 'SIZE',
    }),
    ...flowFlags,
    ...jobFlags,
    ...sparkFlags,
  };

  async run(): Promise<void> {
    const { args, argv, flags, raw } = await this.parse(MrRun);
    refuseExpandedGlob(raw);
    const isFlow = args.job !== undefined && args.job !== 'sort';
    const flow = isFlow ? flowJob(argv as string[], flags) : undefined;
    const misplaced = (isFlow ? SCRIPT_FLAGS : Object.keys(flowFlags)).find((name) => name in flags);
    if (misplaced) {
      const kind = isFlow ? 'jobs of scripts, and sort' : 'TypeScript jobs, and built-in jobs other than sort';
      throw new SengiError('USAGE', `--${misplaced} is only for ${kind}`);
    }
    if (flow) return this.runJob({ ...flags, quiet: flags.quiet || flags.explain }, flow);
    if (argv.length > 1) {
      throw new SengiError('USAGE', `unexpected argument "${argv[1]}"`, { remedy: 'Name each input with --input.' });
    }
    if (!args.job && !flags.mapper && !flags.reducer && !flags.input && process.stdin.isTTY) {
      throw new SengiError('USAGE', 'nothing to run');
    }
    const spec = {
      ...streamingJobOf({ flags, raw }),
      output: { location: parseLocation(flags.output ?? '-'), overwrite: flags.overwrite },
      totalOrder: args.job === 'sort' || flags['total-order'],
      codec: flags.compress,
      splitBytes: flags['split-size'] === undefined ? undefined : parseSize(flags['split-size']),
    };
    await this.runJob(flags, async (job) => job.run(await planStreaming(job, spec)));
  }
}

/** The shell turns `-i ./logs/*` into several words, of which the second would be taken for the job or a parameter. */
function refuseExpandedGlob(raw: Interfaces.ParserOutput['raw']): void {
  const job = raw.find(({ type }) => type === 'arg');
  for (const [i, token] of raw.entries()) {
    const before = raw[i - 1];
    if (token.type !== 'arg' || before?.type !== 'flag' || before.flag !== 'input') continue;
    const isSibling = token.input.includes('/') && dirname(token.input) === dirname(before.input);
    if (!isSibling || (token === job && isJobFile(token.input))) continue;
    throw new SengiError('USAGE', `--input takes one path, but "${token.input}" follows it`, {
      remedy: 'Put a glob in quotes, or repeat --input. A parameter of the job goes before --input.',
    });
  }
}
