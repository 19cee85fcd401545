// All that can be known about a job, as it happens. The progress display, the summary and the history are views of it.
import type { Counter } from './counters.js';
import type { TaskFailure } from './protocol.js';
import type { HeavyKey } from './task.js';

export type JobEvent =
  | { type: 'stage-added'; stageId: string; tasks: number; reads: string[]; isReduce: boolean }
  /** Its inputs are complete. `taskBytes` is what each of its tasks will read. */
  | { type: 'stage-ready'; stageId: string; taskBytes: number[] }
  | AttemptStarted
  | ({ type: 'attempt-progress'; attemptId: number } & AttemptProgress)
  | { type: 'attempt-log'; attemptId: number; text: string }
  | AttemptEnded
  /** An earlier run of the job finished it. */
  | { type: 'task-reused'; stageId: string; task: number; counters: Counter[]; heavyKeys: HeavyKey[] }
  /** A finished task's records are gone, and it will run again. */
  | { type: 'task-lost'; stageId: string; task: number }
  | { type: 'output-committed'; shown: string; files: number; bytes: number }
  | { type: 'warning'; message: string };

/** `at` is in milliseconds since the job started. */
export type TimedEvent = JobEvent & { at: number };

/** Totals so far. */
export interface AttemptProgress {
  readBytes: number;
  /** To parts. */
  writtenBytes: number;
  status: string | undefined;
}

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

export interface AttemptEnded extends AttemptProgress {
  type: 'attempt-ended';
  attemptId: number;
  /** `lost`: its worker or its input was. `cancelled`: another attempt won, or the job ended. */
  outcome: 'done' | 'failed' | 'lost' | 'cancelled';
  counters: Counter[];
  heavyKeys: HeavyKey[];
  failure: TaskFailure | undefined;
  /** Its end. Empty in the history, which keeps logs apart. */
  log: string;
}
