import { Args, Flags } from '@oclif/core';
import { jobFlags } from '../../cli/job.js';
import { JobCommand } from '../../cli/mr/job-command.js';
import { SengiError } from '../../core/base/errors.js';
import { parseSize } from '../../core/base/units.js';
import { parseLocation } from '../../core/io/location.js';
import type { Script } from '../../core/jobs/scripts/run-script.js';
import { shellScript } from '../../core/jobs/scripts/shell-script.js';
import { planStreaming } from '../../core/jobs/streaming/plan.js';

export default class MrRun extends JobCommand {
  static override summary = 'Run a MapReduce job';
  static override description =
    'The mapper reads lines of the input and prints lines whose key is the text before the first tab. The reducer reads those, sorted by key. Commands go through bash in the current directory. A bare path is in the store; write ./path for a local one.';
  static override examples = [
    "seq 100 | sengi mr run --mapper 'cut -c1' --reducer 'uniq -c'",
    'sengi mr run --input /logs --output /hits --mapper ./map.py --reducer ./reduce.py --reducers 4',
    'sengi mr run sort --input ./big.txt --output ./sorted --memory 512M',
  ];
  static override args = { job: Args.string({ description: 'A built-in job', options: ['sort'] }) };
  static override flags = {
    input: Flags.string({
      char: 'i',
      summary: 'A file, directory or glob to read; may be repeated (default: standard input)',
      helpValue: 'PATH',
      multiple: true,
      multipleNonGreedy: true,
    }),
    output: Flags.string({
      char: 'o',
      summary: 'The directory to create (default: standard output)',
      helpValue: 'PATH',
    }),
    overwrite: Flags.boolean({ summary: "Replace an earlier job's output, once this one has succeeded" }),
    mapper: Flags.string({ summary: 'The command that turns input lines into keyed lines', helpValue: 'COMMAND' }),
    combiner: Flags.string({ summary: "A reducer run on each mapper's output to shrink it", helpValue: 'COMMAND' }),
    reducer: Flags.string({ summary: 'The command that reads the lines sorted by key', helpValue: 'COMMAND' }),
    reducers: Flags.integer({
      summary: "How many reducers, and so parts; 0 keeps the mapper's output in input order (default: 1)",
      helpValue: 'N',
    }),
    'split-size': Flags.string({
      summary: 'The input of one map task (default: 1M to 64M, by size)',
      helpValue: 'SIZE',
    }),
    ...jobFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(MrRun);
    if (!args.job && !flags.mapper && !flags.reducer && !flags.input && process.stdin.isTTY) {
      throw new SengiError('USAGE', 'nothing to run', { remedy: 'See `sengi mr run --help`.' });
    }
    const script = (role: 'mapper' | 'combiner' | 'reducer'): Script | undefined =>
      flags[role] === undefined ? undefined : shellScript(role, flags[role], process.cwd());
    const spec = {
      inputs: (flags.input ?? ['-']).map((text) => parseLocation(text)),
      output: { location: parseLocation(flags.output ?? '-'), overwrite: flags.overwrite },
      mapper: script('mapper'),
      combiner: script('combiner'),
      reducer: script('reducer'),
      reducers: flags.reducers,
      totalOrder: args.job === 'sort',
      splitBytes: flags['split-size'] === undefined ? undefined : parseSize(flags['split-size']),
    };
    await this.runJob(flags, async (job) => job.run(await planStreaming(job, spec)));
  }
}
