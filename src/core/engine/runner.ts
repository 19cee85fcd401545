import type { JobEvent } from './events.js';
import type { StageState, TaskState } from './stage-state.js';
import type { Watchdog } from './watchdog.js';

/** What gets a job's tasks run: workers on this machine, or Spark. */
export interface Runner {
  /** Says that so many tasks are about to be wanted. */
  warm?(tasks: number): void;
  /** Runs these stages and all that they need. One call at a time. When it settles, no attempt is running. */
  complete(stages: readonly StageState[]): Promise<void>;
  /** Ends the current call to `complete`, if there is one. */
  fail(error: unknown): void;
  /** Leaves no process behind. */
  close(): Promise<void>;
}

export interface RunnerHooks {
  /** `agoMs` is for news that arrived late. */
  emit(event: JobEvent, agoMs?: number): void;
  /** A task has output that counts. */
  onOutput(state: StageState, task: TaskState): void;
}

export interface RunnerContext extends RunnerHooks {
  jobId: string;
  scratch: string;
  /** Where named pipes and sockets can be made, which not every scratch disk allows. */
  pipeDirectory: string;
  /** For one worker. */
  memoryBytes: number;
  watchdog: Watchdog;
}
