// What the coordinator knows of one stage: which tasks have output, and what each of the others is to be given.

import type { Sink } from '../io/sinks/sink.js';
import { bytesIn, partitionOf } from '../shuffle/reader.js';
import type { Run } from '../shuffle/spill-file.js';
import { type Stage, type StageInput, taskCount, taskSpec } from './plan.js';
import type { AssignedInput, TaskOutput } from './protocol.js';
import type { ReplayMode } from './task.js';

export interface TaskState {
  readonly index: number;
  /** Of the attempt that counts. Undefined until one has finished, and again if its records are lost or dropped. */
  output: TaskOutput | undefined;
  /** What that attempt returned, which stays when its records go. */
  result: unknown;
  /** The worker that ran it. */
  worker: number | undefined;
  attempts: number;
  running: number;
  /** Attempts that its own code failed, and attempts or outputs that were lost. */
  failures: number;
  losses: number;
  inputBytes: number;
}

export class StageState {
  readonly tasks: TaskState[];
  sink: Sink | undefined;
  replay: ReplayMode | undefined;
  /** Of finished attempts, for telling a straggler. */
  readonly timings: { ms: number; bytes: number }[] = [];
  /** Tasks with neither an output nor an attempt, the next to run last. Undefined until the inputs are complete. */
  pending: TaskState[] | undefined;
  /** Whether it was ever complete. */
  hasRun = false;
  private finished = 0;

  /** `sources` are the stages of each input. */
  constructor(
    readonly stage: Stage,
    readonly number: number,
    readonly sources: readonly (readonly StageState[])[],
  ) {
    this.tasks = Array.from({ length: taskCount(stage) }, (_, index) => ({
      index,
      output: undefined,
      result: undefined,
      worker: undefined,
      attempts: 0,
      running: 0,
      failures: 0,
      losses: 0,
      inputBytes: 0,
    }));
  }

  get isComplete(): boolean {
    return this.finished === this.tasks.length;
  }

  /** Sizes the tasks and queues them, the largest first so that none is left running alone at the end. */
  queueTasks(): void {
    for (const task of this.tasks) {
      task.inputBytes = this.inputsOf(task.index).reduce(
        (sum, input) => sum + ('runs' in input ? bytesIn(input.runs) : 0),
        taskSpec(this.stage, task.index)?.bytes ?? 0,
      );
    }
    this.pending = this.tasks.filter((task) => !task.output).reverse();
    if (!this.sink?.streams) this.pending.sort((a, b) => a.inputBytes - b.inputBytes);
  }

  /** The next task to run, preferring one whose aligned input `worker` wrote. */
  takeTask(worker: number): TaskState {
    const pending = this.pending!;
    const aligned = this.sources[this.stage.inputs?.findIndex((input) => input.kind === 'aligned') ?? -1]?.[0];
    const near =
      aligned && !this.sink?.streams
        ? pending.findLastIndex((task) => aligned.tasks[task.index]!.worker === worker)
        : -1;
    return pending.splice(near, 1)[0]!;
  }

  setOutput(task: TaskState, output: TaskOutput, worker: number | undefined): void {
    Object.assign(task, { output, result: output.result, worker });
    this.finished++;
  }

  /** The task will run again if a later stage needs it. */
  forgetOutput(task: TaskState): void {
    task.output = undefined;
    this.finished--;
    this.pending?.push(task);
  }

  inputsOf(task: number): AssignedInput[] {
    return (this.stage.inputs ?? []).map(({ kind }, input) => {
      const sources = this.sources[input]!;
      if (kind === 'results') return { results: sources.flatMap((source) => source.tasks.map(({ result }) => result)) };
      return { runs: sources.flatMap((source) => source.runsFor(kind, task)), sort: sources[0]!.stage.shuffle!.sort };
    });
  }

  private runsFor(kind: StageInput['kind'], task: number): Run[] {
    const runs = (kind === 'aligned' ? [this.tasks[task]!] : this.tasks).flatMap(({ output }) => output!.runs);
    if (kind !== 'partition') return runs;
    return runs
      .map((run) => partitionOf(run, task, this.stage.shuffle!.partitions))
      .filter((run) => bytesIn([run]) > 0);
  }
}
