// A job is one set of workers and one scratch directory, on which any number of plans run in turn.
import assert from 'node:assert';
import { availableParallelism, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { errorCode, errorMessage, SengiError } from '../base/errors.js';
import { formatSize, GIB, KIB } from '../base/units.js';
import type { FileStore } from '../dfs/api.js';
import { nodeDisk as disk } from '../disk/node-disk.js';
import { removeInBackground } from '../disk/streams.js';
import { openSink } from '../io/sinks/open-sink.js';
import { Storage } from '../io/storage.js';
import type { JobEvent } from './events.js';
import { JobReport } from './job-report.js';
import { type Plan, type Stage, stagesRead, taskCount } from './plan.js';
import { Scheduler } from './scheduler.js';
import { StageState, type TaskState } from './stage-state.js';
import { Watchdog } from './watchdog.js';
import { WorkerPool } from './worker-pool.js';
import { WorkerProcess } from './worker-process.js';

const MIN_MEMORY_BYTES = 256 * KIB;
const MAX_WORKERS = 1024;

export interface JobOptions {
  /** Called if the job needs the store. The caller closes that, after the job. */
  openStore: () => Promise<FileStore>;
  /** Takes standard output, and resolves when the bytes may be reused. */
  writeOutput: (bytes: Uint8Array) => Promise<void>;
  /** Default: one for each core. */
  workers?: number | undefined;
  /** For the buffers of all workers together. Default: 512 MiB a worker, within a quarter of the machine's. */
  memoryBytes?: number | undefined;
  /** Where intermediate data goes. Default: the system's temporary directory. */
  scratch?: string | undefined;
  /** Ends the job, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined;
  onEvent?: ((event: JobEvent) => void) | undefined;
}

/** Runs `work` on a new job, and leaves no process and no scratch file behind. */
export async function withJob<T>(options: JobOptions, work: (job: Job) => Promise<T>): Promise<T> {
  const job = new Job(options);
  try {
    return await Promise.race([work(job), job.aborted]);
  } catch (error) {
    throw job.explain(error);
  } finally {
    await job.close();
  }
}

export class Job {
  readonly id = newJobId();
  readonly storage: Storage;
  readonly report = new JobReport();
  /** Rejects when the job's signal does. */
  readonly aborted: Promise<never>;
  private readonly pipeDirectory: string;
  private readonly watchdog: Watchdog;
  private readonly pool: WorkerPool;
  private readonly scheduler: Scheduler;
  private readonly states = new Map<string, StageState>();
  /** Sinks take parts, and dropped files are removed, while tasks run. */
  private readonly accepting: Promise<void>[] = [];
  private readonly removing: Promise<void>[] = [];
  private lastRun: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(private readonly options: JobOptions) {
    const { workers = availableParallelism(), scratch = tmpdir(), signal } = options;
    const memoryBytes = options.memoryBytes ?? defaultMemoryBytes(workers);
    checkLimits(workers, memoryBytes);
    signal?.throwIfAborted();
    this.storage = new Storage(makeScratchDirectory(scratch, this.id), options.openStore);
    this.pipeDirectory = options.scratch ? makeScratchDirectory(tmpdir(), this.id) : this.storage.scratch;
    this.watchdog = new Watchdog();
    for (const path of [this.storage.scratch, this.pipeDirectory]) this.watchdog.watchPath(path);

    const settings = { jobId: this.id, scratch: this.storage.scratch, pipeDirectory: this.pipeDirectory };
    this.pool = new WorkerPool(workers, (number) => {
      const own = { ...settings, name: `w${number}`, memoryBytes: Math.floor(memoryBytes / workers) };
      return new WorkerProcess(number, own, this.watchdog, this.scheduler);
    });
    this.scheduler = new Scheduler(this.pool, {
      emit: (event) => this.emit(event),
      onOutput: (state, task) => this.onOutput(state, task),
    });
    this.aborted = new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
    this.aborted.catch((error) => this.scheduler.fail(error));
    this.pool.warm(1);
  }

  /** Runs a plan, after any that is running, and commits its sinks. Returns what its last stage's tasks returned. */
  run(plan: Plan): Promise<unknown[]> {
    const results = this.lastRun.then(() => this.runNow(plan));
    this.lastRun = results.catch(() => {});
    return results;
  }

  /** What the tasks of a stage that has run returned. */
  resultsOf(stageId: string): unknown[] {
    return this.stateOf(stageId).tasks.map((task) => task.result);
  }

  /** Removes a stage's records. They are computed again if a later plan reads them. */
  drop(stageId: string): void {
    const state = this.stateOf(stageId);
    const paths = new Set(state.tasks.flatMap((task) => task.output?.runs.map((run) => run.path) ?? []));
    for (const task of state.tasks) if (task.output) state.forgetOutput(task);
    for (const path of paths) {
      // Under another name, since the stage may run again before the removal has finished.
      const doomed = this.storage.scratchPath('dropped');
      if (disk.stat(path)) disk.rename(path, doomed);
      this.removing.push(removeInBackground(doomed).catch(() => {})); // `close` tries again.
    }
  }

  warn(message: string): void {
    this.emit({ type: 'warning', message });
  }

  /** Says which disk was full, if that is what `error` is about. */
  explain(error: unknown): unknown {
    if (errorCode(error) !== 'ENOSPC' && errorCode(error) !== 'EDQUOT') return error;
    const scratch = resolve(this.options.scratch ?? tmpdir());
    const free = formatSize(disk.space(scratch).freeBytes);
    return new SengiError(
      'DISK_FULL',
      `no space left on the disk of the scratch directory ${scratch} or of the output`,
      {
        remedy: `The scratch disk has ${free} free. Make room, or name a larger disk with --scratch.`,
        cause: error,
      },
    );
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.scheduler.fail(closedError());
    await this.lastRun;
    await Promise.all([this.pool.close(), ...this.removing]);
    await Promise.all([...new Set([this.storage.scratch, this.pipeDirectory])].map(removeInBackground));
    this.storage.close();
    this.watchdog.dismiss();
  }

  private async runNow(plan: Plan): Promise<unknown[]> {
    if (this.isClosed) throw closedError();
    const states = plan.map((stage) => this.add(stage));
    this.pool.warm(plan.reduce((most, stage) => Math.max(most, taskCount(stage)), 0));
    const context = {
      writeOutput: this.options.writeOutput,
      removeOnExit: (path: string) => this.watchdog.watchPath(path),
    };
    try {
      for (const state of states)
        state.sink = state.stage.sink && (await openSink(state.stage.sink, this.storage, context));
      if (this.isClosed) throw closedError();
      const read = new Set(plan.flatMap(stagesRead));
      await this.scheduler.complete(states.filter(({ stage }) => stage.sink || stage.keep || !read.has(stage.id)));
      await Promise.race([Promise.all(this.accepting.splice(0)), this.aborted]);
      for (const state of states) await this.commit(state);
      return states.at(-1)?.tasks.map((task) => task.result) ?? [];
    } finally {
      for (const state of states) {
        await state.sink?.close();
        state.sink = undefined;
      }
    }
  }

  private add(stage: Stage): StageState {
    assert(!this.states.has(stage.id), `the job already has a stage ${stage.id}`);
    const sources = (stage.inputs ?? []).map((input) => input.from.map((id) => this.stateOf(id)));
    const state = new StageState(stage, this.states.size, sources);
    this.states.set(stage.id, state);
    this.emit({ type: 'stage-added', stageId: stage.id, tasks: taskCount(stage), reads: stagesRead(stage) });
    return state;
  }

  private stateOf(stageId: string): StageState {
    const state = this.states.get(stageId);
    assert(state, `the job has no stage ${stageId}`);
    return state;
  }

  private onOutput(state: StageState, task: TaskState): void {
    if (state.sink) {
      const accepted = state.sink.accept(task.index, task.output!.parts);
      accepted.catch((error) => this.scheduler.fail(error));
      this.accepting.push(accepted);
    }
    if (!state.isComplete) return;
    state.hasRun = true;
    for (const source of state.sources.flat()) {
      const isAwaited = [...this.states.values()].some(
        (other) => !other.hasRun && other.sources.flat().includes(source),
      );
      if (source.stage.shuffle && !source.stage.keep && !isAwaited) this.drop(source.stage.id);
    }
  }

  private async commit({ sink, tasks }: StageState): Promise<void> {
    if (sink === undefined) return;
    await sink.commit();
    const parts = tasks.flatMap((task) => task.output!.parts);
    const bytes = parts.reduce((sum, part) => sum + part.size, 0);
    this.emit({ type: 'output-committed', shown: sink.shown, files: sink.streams ? 0 : parts.length, bytes });
  }

  private emit(event: JobEvent): void {
    if (event.type === 'warning' && this.report.warnings.has(event.message)) return;
    this.report.apply(event);
    this.options.onEvent?.(event);
  }
}

const closedError = (): SengiError => new SengiError('JOB_ENDED', 'the job has ended');

/** Sorts by when it started: `20270102-181500-k3x9`, in UTC. */
function newJobId(): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-');
  return `${time}-${Math.random().toString(36).slice(2, 6).padEnd(4, '0')}`;
}

function defaultMemoryBytes(workers: number): number {
  return Math.min((workers * GIB) / 2, Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4);
}

function checkLimits(workers: number, memoryBytes: number): void {
  if (!Number.isInteger(workers) || workers < 1 || workers > MAX_WORKERS) {
    throw new SengiError('USAGE', `a job can have from 1 to ${MAX_WORKERS} workers, not ${workers}`);
  }
  if (!(memoryBytes >= MIN_MEMORY_BYTES)) {
    throw new SengiError('USAGE', `${formatSize(memoryBytes)} is too little memory for a job`, {
      remedy: `Give it at least ${formatSize(MIN_MEMORY_BYTES)}, with a unit: --memory 512M.`,
    });
  }
}

function makeScratchDirectory(parent: string, jobId: string): string {
  try {
    disk.makeDirectory(parent, { parents: true });
    return disk.makeTemporaryDirectory(join(resolve(parent), `sengi-${jobId}-`));
  } catch (error) {
    throw new SengiError('CANNOT_WRITE', `cannot use ${parent} for intermediate data: ${errorMessage(error)}`, {
      remedy: 'Name a directory that you may write to with --scratch or $TMPDIR.',
    });
  }
}
