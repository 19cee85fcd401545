// A plan is plain data: a graph of stages, each naming its code by module, export and arguments. So the engine imports
// nothing above it, and any process can run any task.
import type { SinkSpec } from '../io/sinks/sink.js';
import type { SortSide } from '../shuffle/reader.js';

/** Each stage comes after those it reads. It may also read stages of earlier plans of the same job. */
export type Plan = readonly Stage[];

export interface Stage {
  /** Unique within the job, and shown to users: `map`, `reduce`. */
  id: string;
  code: CodeRef;
  /** A number of tasks, or what each one is given. */
  tasks: number | readonly TaskSpec[];
  inputs?: readonly StageInput[];
  /** Set if the tasks write records for later stages. */
  shuffle?: ShuffleSpec;
  /** Set, instead, if the tasks write parts. They become visible when the whole plan has run. */
  sink?: SinkSpec;
  /** How many times each task calls `task.sorter`. Default: none. */
  sorters?: number;
  /** Keeps the shuffle's records for later plans. Otherwise they are dropped once read, and computed again if need be. */
  keep?: boolean;
  policy?: TaskPolicy;
  /**
   * Lets `mr resume` take over the stage's finished tasks. It must change whenever their output would for the same
   * split and inputs, so it covers the options and the user's code, and holds no path in the scratch directory.
   */
  resumeKey?: string;
}

/** A function `(task: Task, args) => Promise<result>`. Arguments and result must survive a structured clone. */
export interface CodeRef {
  /** A name from the table in worker.ts, or the absolute path of a CommonJS file. */
  module: string;
  export: string;
  args?: unknown;
}

export interface TaskSpec {
  /** Becomes `task.split`. */
  split: unknown;
  /** What the task will report through `task.progress` by its end. */
  bytes: number;
  /** For messages: the input file and byte range. */
  shown: string;
}

/**
 * What task `i` gets from other stages.
 * - `partition`: partition `i` of the records of all their tasks. Equal keys come in the order of `from`, then of task.
 * - `aligned`: all the records of their task `i`, preferably on the worker that wrote them.
 * - `broadcast`: all the records of all their tasks.
 * - `results`: what all their tasks returned.
 */
export interface StageInput {
  kind: 'partition' | 'aligned' | 'broadcast' | 'results';
  /** Stages whose shuffles are alike, but for `results`. */
  from: readonly string[];
}

export interface ShuffleSpec {
  partitions: number;
  sort: SortSide;
  compress?: boolean | undefined;
}

export interface TaskPolicy {
  /** How often a task may run if its own code fails. Default: once. A lost worker or lost data does not count. */
  attempts?: number | undefined;
  /** An attempt fails if it runs for longer. */
  timeoutMs?: number | undefined;
  /** An attempt fails if it neither reads, writes nor reports for so long. */
  idleTimeoutMs?: number | undefined;
  /** Whether a straggler may be raced by a second attempt, which is safe only for code without side effects. */
  backups?: boolean | undefined;
}

export function taskCount({ tasks }: Stage): number {
  return typeof tasks === 'number' ? tasks : tasks.length;
}

export function taskSpec({ tasks }: Stage, task: number): TaskSpec | undefined {
  return typeof tasks === 'number' ? undefined : tasks[task];
}

export function stagesRead({ inputs = [] }: Stage): string[] {
  return inputs.flatMap((input) => input.from);
}
