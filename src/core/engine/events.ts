// All that can be known about a job, as it happens. The progress display, the summary and the history are views of it.
import type { Counter } from './counters.js';
import type { TaskFailure } from './protocol.js';
import type { HeavyKey } from './task.js';

export type JobEvent =
  | { type: 'stage-added'; stageId: string; tasks: number; reads: string[] }
  /** Its inputs are complete. `bytes` is what its tasks will read in all. */
  | { type: 'stage-ready'; stageId: string; bytes: number }
  | AttemptStarted
  | { type: 'attempt-progress'; attemptId: number; readBytes: number; status: string | undefined }
  | AttemptEnded
  /** A finished task's records are gone, and it will run again. */
  | { type: 'task-lost'; stageId: string; task: number }
  | { type: 'output-committed'; shown: string; files: number; bytes: number }
  | { type: 'warning'; message: string };

export interface AttemptStarted {
  type: 'attempt-started';
  attemptId: number;
  stageId: string;
  task: number;
  worker: number;
  isBackup: boolean;
  inputBytes: number;
  /** The input file and byte range, if it reads one. */
  input: string | undefined;
}

export interface AttemptEnded {
  type: 'attempt-ended';
  attemptId: number;
  /** `lost`: its worker or its input was. `cancelled`: another attempt won, or the job ended. */
  outcome: 'done' | 'failed' | 'lost' | 'cancelled';
  counters: Counter[];
  heavyKeys: HeavyKey[];
  failure: TaskFailure | undefined;
  log: string;
}
