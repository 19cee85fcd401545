import { availableParallelism, totalmem } from 'node:os';
import { SengiError } from '../base/errors.js';
import { formatSize, GIB, KIB } from '../base/units.js';
import type { FileStore } from '../dfs/api.js';
import type { TimedEvent } from './events.js';
import type { JobRecord } from './history/files.js';
import type { TaskPolicy } from './plan.js';
import type { Runner, RunnerContext } from './runner.js';
import type { ReplayMode } from './task.js';

const MIN_MEMORY_BYTES = 256 * KIB;
const MAX_WORKERS = 1024;

export interface JobOptions {
  /** Called if the job needs the store. The caller closes that, after the job. */
  openStore: () => Promise<FileStore>;
  /** Takes standard output, and resolves when the bytes may be reused. */
  writeOutput: (bytes: Uint8Array) => Promise<void>;
  /** Default: one for each core, shared with the other jobs that are running. */
  workers?: number | undefined;
  /** For the buffers of all workers together. Default: 512 MiB a worker, within a quarter of the machine's. */
  memoryBytes?: number | undefined;
  /** Where intermediate data goes. Default: the system's temporary directory. */
  scratch?: string | undefined;
  /** What is set here overrides the policy of every stage. */
  policy?: TaskPolicy | undefined;
  /** Compresses the records of every shuffle. */
  compressShuffle?: boolean | undefined;
  /** Makes the runner of a job whose tasks run on other machines. `memoryBytes` is then for one task. */
  cluster?: ((context: RunnerContext) => Runner) | undefined;
  /** Without it the job leaves no record. */
  history?: HistoryOptions | undefined;
  /** Ends the job, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined;
  onEvent?: ((event: TimedEvent) => void) | undefined;
}

export interface HistoryOptions {
  /** The store's home, as an absolute path. */
  home: string;
  name: string;
  /** The arguments of `sengi` that would run the job again. With them, its finished work is kept if it ends early. */
  command?: string[] | undefined;
  rerun?: Rerun | undefined;
}

/** Continues an earlier job, or with `replay` runs one of its tasks, commits nothing and records nothing. */
export interface Rerun {
  record: JobRecord;
  replay?: { stageId: string; task: number; mode: ReplayMode };
}

export function limitsOf(options: JobOptions): { workers: number; memoryBytes: number } {
  const { workers = availableParallelism(), memoryBytes = defaultMemoryBytes(workers) } = options;
  if (!Number.isInteger(workers) || workers < 1 || workers > MAX_WORKERS) {
    throw new SengiError('USAGE', `a job can have from 1 to ${MAX_WORKERS} workers, not ${workers}`);
  }
  if (!(memoryBytes >= MIN_MEMORY_BYTES)) {
    throw new SengiError('USAGE', `${formatSize(memoryBytes)} is too little memory for a job`, {
      remedy: `Give it at least ${formatSize(MIN_MEMORY_BYTES)}, with a unit: --memory 512M.`,
    });
  }
  return { workers, memoryBytes };
}

function defaultMemoryBytes(workers: number): number {
  return Math.min((workers * GIB) / 2, Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4);
}
