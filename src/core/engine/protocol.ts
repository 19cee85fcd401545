// What the coordinator and a worker say to each other. All of it is plain data.
import type { PartTarget, StagedPart } from '../io/sinks/sink.js';
import type { SortSide } from '../shuffle/reader.js';
import type { Run, Segment } from '../shuffle/spill-file.js';
import type { Counter } from './counters.js';
import type { AttemptProgress } from './events.js';
import type { CodeRef, ShuffleSpec } from './plan.js';
import type { HeavyKey, ReplayMode } from './task.js';

/** The most of an attempt's log that is kept: its end. */
export const LOG_CHARS = 64 * 1024;

/** Fixed for the life of a worker. */
export interface WorkerSettings {
  jobId: string;
  /** Unique within `scratch`. */
  name: string;
  scratch: string;
  /** Where named pipes can be made, which not every scratch disk allows. */
  pipeDirectory: string;
  memoryBytes: number;
}

/** Everything that one attempt needs. */
export interface Assignment {
  /** Unique within the job. */
  attemptId: number;
  stageId: string;
  /** Names the stage in file names. */
  stageNumber: number;
  index: number;
  count: number;
  attempt: number;
  code: CodeRef;
  split: unknown;
  inputs: AssignedInput[];
  shuffle: ShuffleSpec | undefined;
  sorters: number;
  target: PartTarget | undefined;
  replay: ReplayMode | undefined;
}

export type AssignedInput = { runs: Run[]; sort: SortSide } | { results: unknown[] };

export interface TaskOutput {
  result: unknown;
  runs: Run[];
  parts: StagedPart[];
  counters: Counter[];
  heavyKeys: HeavyKey[];
}

export interface TaskFailure {
  code: string;
  message: string;
  remedy?: string | undefined;
  /** Set if the cause is intermediate data that must be computed again. */
  lost?: { segment: Segment; wholeFile: boolean } | undefined;
}

export interface TaskProgress extends AttemptProgress {
  /** Whether the attempt did anything since its last report. */
  active: boolean;
  /** This and the next hold only what is new. */
  log: string;
  warnings: string[];
}

export type WorkerMessage = { attemptId: number } & (
  | { type: 'progress'; progress: TaskProgress }
  /** The attempt only waits for the disk now, so the worker can take another. */
  | { type: 'free' }
  | { type: 'done'; output: TaskOutput }
  | { type: 'failed'; failure: TaskFailure }
);
