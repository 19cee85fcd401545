// A step is one operator of a stage. It is named by module, export and arguments, and steps hand each other batches,
// whose type is their own affair: arrays of objects in a flow, columns in a query.
import type { CodeRef } from '../../engine/plan.js';
import type { Task } from '../../engine/task.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import type { RecordSink } from '../../shuffle/records.js';
import type { Combine } from '../../shuffle/writer.js';

/**
 * What a step's `code` names. The first step of a stage gets no batches. The last one consumes its input, and what it
 * returns is the task's result. A step that stops reading early ends the steps before it.
 */
export type StepFunction = (input: AsyncIterable<unknown>, args: unknown, context: StepContext) => unknown;

/** One step's view of its task. */
export interface StepContext {
  /** For the split, counters, sorters and parts. Where this interface has a member of the same name, use that. */
  readonly task: Task;
  /** Which of the pipeline's tasks this is, counted across the branches of a union. */
  readonly index: number;
  /** The step's share of the task's memory, if it said that it `holdsMemory`. */
  readonly memoryBytes: number;
  /** These three number the step's own `reads`. */
  read(input?: number): RecordCursor;
  inputBytes(input?: number): number;
  results(input?: number): unknown[];
  /** For the step that writes an exchange. Call it once. */
  shuffle(combine?: Combine): RecordSink;
}

/** How an exchange's records are shared out. */
export type Routing =
  /** By the hash of the key. Each partition is `buckets` buckets, which follow each other and are sorted singly. */
  | { by: 'hash'; partitions: number; buckets?: number }
  /** By the partition's number, which starts the key as a big-endian u32. */
  | { by: 'prefix'; partitions: number }
  /** In ranges of keys, found by sampling: the partitions, one after another, are in total order. */
  | { by: 'range'; partitions: number }
  /** Each task's records are a partition: for a cache or a broadcast. */
  | { by: 'task' };

/** The arguments of a stage's tasks. */
export interface StageArgs {
  steps: { code: CodeRef; firstInput: number }[];
  /** How many steps share the task's memory. */
  memoryShares: number;
  /** The pipeline's tasks in earlier branches, and in all. */
  firstIndex: number;
  tasks: number;
  routing: Routing | undefined;
}

/** What each task returns. */
export interface StageResult {
  value: unknown;
  /** Of the keys and values given to the shuffle. */
  bytes: number;
  records: number;
}
