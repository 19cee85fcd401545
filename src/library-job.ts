// What the library's ways to run a job share.
import { SengiError } from './core/base/errors.js';
import { parseSize } from './core/base/units.js';
import type { FileStore } from './core/dfs/api.js';
import type { Job } from './core/engine/job.js';
import type { JobOptions } from './core/engine/job-options.js';
import { secretAmong } from './core/engine/spark/secrets.js';
import { openStore } from './store.js';

export interface JobSettings {
  /** The store. Default: `$SENGI_HOME`, or `~/.sengi`. */
  home?: string;
  workers?: number;
  /** In bytes, or with a unit: `512M`. */
  memory?: number | string;
  scratch?: string;
  /** Runs the tasks on Spark. With `{}`, Spark's own settings say where. */
  spark?: SparkSettings;
  signal?: AbortSignal;
}

export interface SparkSettings {
  /** As for spark-submit. */
  master?: string;
  /** Spark's settings by name. They go on its command line, so secrets belong in `propertiesFile`. */
  conf?: Record<string, string | number | boolean>;
  propertiesFile?: string;
  /** The driver's log is appended to it. */
  logFile?: string;
  /** Local files and directories for the executors, beyond those that the job is seen to need. */
  ship?: readonly string[];
}

export async function withLibraryJob<T>(
  { home, workers, memory, scratch, spark, signal }: JobSettings,
  more: Pick<JobOptions, 'writeOutput' | 'policy' | 'history'>,
  work: (job: Job) => Promise<T>,
): Promise<T> {
  const { withJob } = await import('./core/engine/job.js');
  if (spark && workers !== undefined) {
    throw new SengiError('USAGE', '`workers` is for jobs on this machine', {
      remedy: 'On Spark, set spark.cores.max or spark.executor.instances in `conf`.',
    });
  }
  let store: Promise<FileStore> | undefined;
  const options: JobOptions = {
    openStore: () => (store ??= openStore({ home })),
    memoryBytes: typeof memory === 'string' ? parseSize(memory) : memory,
    cluster: spark && (await onSpark(spark)),
    ...{ workers, scratch, signal, ...more },
  };
  try {
    return await withJob(options, work);
  } finally {
    await (await store)?.close();
  }
}

async function onSpark({ conf = {}, ship = [], ...rest }: SparkSettings): Promise<JobOptions['cluster']> {
  const { SparkRunner } = await import('./core/engine/spark/spark-runner.js');
  const settings = Object.entries(conf).map(([name, value]) => `${name}=${value}`);
  const secret = secretAmong(settings);
  if (secret) {
    throw new SengiError(
      'USAGE',
      `${secret} must not be set in \`conf\`, which others can see on Spark's command line`,
      {
        remedy: 'Put it in a file, and name that with `propertiesFile`.',
      },
    );
  }
  const onNotice = (message: string): void => process.emitWarning(message);
  return (context) => new SparkRunner(context, { ...rest, settings, ship, onNotice });
}
