// Starts a job or a flow from a program.
import { SengiError } from './core/base/errors.js';
import { resolveHome } from './core/dfs/home.js';
import type { Counter } from './core/engine/counters.js';
import type { Dataset, Definition, InputOptions, SaveOptions } from './core/flow/api.js';
import type { ParamSpecs, Params } from './core/flow/define.js';
import { type JobSettings, withLibraryJob } from './library-job.js';

export interface RunOptions<P extends ParamSpecs = ParamSpecs> extends SaveOptions, JobSettings {
  /** Paths as `mr run` takes them, so a bare one is in the store. */
  input?: string | readonly string[];
  /** Where the resulting dataset is saved. Without it, that is collected and returned. */
  output?: string;
  params?: Partial<Params<P>>;
  /** Paths by name. */
  sideFiles?: Record<string, string>;
  reducers?: number;
  /** How to read `input`. */
  read?: InputOptions;
  /** How often a task may run if its own code fails. Default: once. */
  attempts?: number;
  /** What `mr jobs` calls it. */
  name?: string;
}

export interface JobResult<Result> {
  id: string;
  /** What the flow returned. For a dataset, its elements, unless it was saved to `output`. */
  result: Result extends Dataset<infer T> ? T[] : Result;
  counters: Counter[];
  warnings: string[];
}

/** `job` is what `defineJob` or `flow` made, or the path of a file that exports that. */
export async function runJob<P extends ParamSpecs = ParamSpecs, Result = unknown>(
  job: Definition<P, Result> | string,
  options: RunOptions<P> = {},
): Promise<JobResult<Result>> {
  const { isDefinition, loadDefinition, runDefinition } = await import('./core/flow/index.js');
  if (typeof job !== 'string' && !isDefinition(job)) {
    throw new SengiError('USAGE', 'runJob takes what `defineJob` or `flow` made, or the path of a file');
  }
  const { home, attempts, input = [], output, params, sideFiles, read } = options;
  const more = {
    writeOutput: (bytes: Uint8Array) =>
      new Promise<void>((resolve, reject) =>
        process.stdout.write(bytes, (error) => (error ? reject(error) : resolve())),
      ),
    policy: { attempts },
    history: { home: resolveHome(home), name: options.name ?? (typeof job === 'string' ? job : 'runJob') },
  };
  const run = { inputs: [input].flat(), output, params, sideFiles, read, partitions: options.reducers, save: options };
  return withLibraryJob(options, more, async (running) => {
    const definition = typeof job === 'string' ? await loadDefinition(job, running.storage.scratchPath('job')) : job;
    const result = (await runDefinition(running, definition as Definition, run)) as JobResult<Result>['result'];
    return { id: running.id, result, counters: running.report.counters(), warnings: [...running.report.warnings] };
  });
}
