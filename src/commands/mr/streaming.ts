import { jobFlags } from '../../cli/job.js';
import { JobCommand } from '../../cli/mr/job-command.js';
import { writeOutput } from '../../cli/output.js';
import { sparkFlags } from '../../cli/spark-flags.js';
import { errorCode } from '../../core/base/errors.js';
import { TaskError } from '../../core/engine/attempt.js';
import { parseCommandLine } from '../../core/jobs/hadoop/command-line.js';
import { Configuration } from '../../core/jobs/hadoop/configuration.js';
import { planHadoopStreaming } from '../../core/jobs/hadoop/plan.js';

/** For these Hadoop cannot launch the job, and exits with 5. */
const LAUNCH_ERRORS = ['OUTPUT_EXISTS', 'NO_SUCH_FILE', 'IS_A_DIRECTORY'];

const OPTIONS = `Generic options, which come first:
-D NAME=VALUE, -conf FILE, -fs local, -files A,B#NAME, -archives A.tgz#NAME

Streaming options:
-input PATH, -output PATH, -mapper COMMAND, -combiner COMMAND, -reducer COMMAND|aggregate|NONE, -numReduceTasks N, -file FILE, -cacheFile PATH, -cacheArchive PATH, -cmdenv NAME=VALUE, -jobconf NAME=VALUE, -inputformat CLASS, -outputformat CLASS, -partitioner CLASS, -lazyOutput`;

export default class MrStreaming extends JobCommand {
  static override summary = 'Run a Hadoop Streaming command line unchanged';
  static override description = `Takes what follows \`mapred streaming\`, and gives the same bytes.\n\n${OPTIONS}`;
  static override examples = [
    'sengi mr streaming -input in -output out -mapper map.py -reducer reduce.py -file map.py -file reduce.py',
  ];
  static override strict = false;
  static override flags = { ...jobFlags, ...sparkFlags };

  async run(): Promise<void> {
    const { own, hadoop } = separate(this.argv);
    const { flags } = await this.parse(MrStreaming, own);
    const options = parseCommandLine(hadoop);
    if (options.has('help') || options.has('info')) return writeOutput(`${OPTIONS}\n`);
    const conf = new Configuration(options);
    const name = flags.name ?? conf.get('mapreduce.job.name');
    await this.runJob({ ...flags, name }, async (job) => job.run(await planHadoopStreaming(job, options, conf)));
  }

  protected override exitCodeFor(error: unknown): number {
    return !(error instanceof TaskError) && LAUNCH_ERRORS.includes(errorCode(error) ?? '') ? 5 : 1;
  }
}

/** sengi's own flags may stand anywhere among Hadoop's options. */
function separate(argv: readonly string[]): { own: string[]; hadoop: string[] } {
  const flags = new Map(Object.entries({ ...MrStreaming.baseFlags, ...MrStreaming.flags }));
  const [own, hadoop]: [string[], string[]] = [[], []];
  for (let i = 0; i < argv.length; i++) {
    const word = argv[i]!;
    const flag = flags.get(word === '-q' ? 'quiet' : (/^--(?:no-)?([^=]+)/.exec(word)?.[1] ?? ''));
    (flag ? own : hadoop).push(word);
    if (flag?.type === 'option' && !word.includes('=') && ++i < argv.length) own.push(argv[i]!);
  }
  return { own, hadoop };
}
