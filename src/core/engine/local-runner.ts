import type { Runner, RunnerContext } from './runner.js';
import { Scheduler } from './scheduler.js';
import type { StageState } from './stage-state.js';
import { type Share, WorkerPool } from './worker-pool.js';
import { WorkerProcess } from './worker-process.js';

export interface LocalOptions {
  workers: number;
  share: Share;
  /** Whether it keeps its workers when other jobs want the cores. */
  isFixed: boolean;
  /** The workers' program, and what their names start with. */
  program: string;
  name: string;
}

/** Runs tasks in child processes. */
export class LocalRunner implements Runner {
  private readonly pool: WorkerPool;
  private readonly scheduler: Scheduler;

  constructor(context: RunnerContext, { workers, share, isFixed, program, name }: LocalOptions) {
    const { jobId, scratch, pipeDirectory, memoryBytes, watchdog } = context;
    const settings = { jobId, scratch, pipeDirectory, memoryBytes };
    const spawn = (number: number): WorkerProcess =>
      new WorkerProcess(number, program, { ...settings, name: name + number }, watchdog, this.scheduler);
    this.pool = new WorkerPool(workers, spawn, share, isFixed);
    this.scheduler = new Scheduler(this.pool, context);
    this.pool.warm(1);
  }

  warm(tasks: number): void {
    this.pool.warm(tasks);
  }

  complete(stages: readonly StageState[]): Promise<void> {
    return this.scheduler.complete(stages);
  }

  fail(error: unknown): void {
    this.scheduler.fail(error);
  }

  close(): Promise<void> {
    return this.pool.close();
  }
}
