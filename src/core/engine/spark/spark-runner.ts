// Runs a job's stages on Spark, one Spark job each. Spark places and retries the tasks, keeps their records and computes
// lost ones again. A failure of the task's own code is no failure to Spark, which would run that code again and again:
// it comes back in the task's report, and ends the Spark application, so that nothing reads what it left out.
import assert from 'node:assert';
import { join, resolve } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { TaskError } from '../attempt.js';
import { taskName } from '../job-report.js';
import { type StageInput, taskSpec } from '../plan.js';
import type { Runner, RunnerContext } from '../runner.js';
import type { StageState } from '../stage-state.js';
import { AttemptTracker } from './attempt-tracker.js';
import type { StageOrder, TaskReport } from './messages.js';
import { filesNeededBy, Packer } from './parcels.js';
import { type SparkOptions, SparkSubmit, type TaskId } from './spark-submit.js';

const UNSHARED_REMEDY = 'A local path must be on a mount that every executor has at the same place.';

type InputKind = StageInput['kind'];

export class SparkRunner implements Runner {
  private spark: SparkSubmit | undefined;
  private stopping = Promise.resolve();
  private readonly packer: Packer;
  private readonly attempts: AttemptTracker;
  /** The stages that the present Spark application has run, by number, with the bytes that they wrote. */
  private readonly known = new Map<number, { state: StageState; byTask: number[]; byPartition: Float64Array }>();
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly context: RunnerContext,
    private readonly options: SparkOptions,
  ) {
    this.packer = new Packer(context.scratch);
    this.attempts = new AttemptTracker(context);
  }

  async complete(stages: readonly StageState[]): Promise<void> {
    this.failure = undefined;
    try {
      for (const state of stages) await this.ensure(state, stages);
    } catch (error) {
      await this.close();
      throw error;
    } finally {
      this.attempts.cancelAll();
    }
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    this.spark?.fail(error);
  }

  /** A later stage starts another application, which computes again what it needs. */
  close(): Promise<void> {
    this.stopping = this.spark?.stop() ?? this.stopping;
    this.spark = undefined;
    for (const { state } of this.known.values()) {
      for (const task of state.tasks) if (task.output && state.stage.shuffle) state.forgetOutput(task);
    }
    this.known.clear();
    return this.stopping;
  }

  private async ensure(state: StageState, wanted: readonly StageState[]): Promise<void> {
    while (!state.isComplete) {
      const missing = state.sources.flat().find((source) => !source.isComplete);
      if (missing === undefined) return this.run(state, firstReadOf(state, wanted));
      await this.ensure(missing, wanted);
    }
  }

  /** `readAs` is how its records will first be read, if that is known. */
  private async run(state: StageState, readAs: InputKind | undefined): Promise<void> {
    const { stage, number, tasks } = state;
    const partitions = stage.shuffle?.partitions;
    const needed = [...this.options.ship.map((path) => resolve(path)), ...filesNeededBy(stage.code.args)];
    const files = await this.packer.pack(needed);
    if (this.failure) throw this.failure.error;
    for (const task of tasks) task.inputBytes = this.inputBytesOf(state, task.index);
    this.context.emit({ type: 'stage-ready', stageId: stage.id, taskBytes: tasks.map((task) => task.inputBytes) });
    const kept = [...this.known.keys()].filter((key) => this.known.get(key)!.state.isComplete);
    this.known.set(number, { state, byTask: [], byPartition: new Float64Array(partitions ?? 0) });

    const request = {
      number,
      name: stage.id,
      tasks: tasks.length,
      partitions,
      layout: readAs ?? (partitions === 1 ? 'aligned' : 'partition'),
      reads: readsOf(state)
        .filter(({ source }) => source.tasks.length > 0)
        .map(({ source, kind }) => [source.number, kind] as const),
      kept,
      files,
    };
    const bodies = [this.orderFor(state), ...tasks.map(({ index }) => taskSpec(stage, index))].map((body) =>
      serialize(body),
    );
    this.spark ??= new SparkSubmit(this.context, this.options);
    await this.spark.run(request, bodies, {
      onRunning: (running) => this.attempts.update(state, running),
      onReport: (from, id, report) =>
        this.accept(this.known.get(from)!.state, id, deserialize(report), from === number),
    });
    assert(state.isComplete, `Spark ended ${stage.id} without a report from every task`);
  }

  private orderFor(state: StageState): StageOrder {
    const { stage, number, sink, sources } = state;
    const inputs = (stage.inputs ?? []).map(({ kind }, i) =>
      kind === 'results'
        ? { results: sources[i]!.flatMap(({ tasks }) => tasks.map(({ result }) => result)) }
        : { kind, stages: sources[i]!.map((source) => source.number), sort: sources[i]![0]!.stage.shuffle!.sort },
    );
    // Spark compresses what it shuffles, and has its own way of racing a straggler.
    const shuffle = stage.shuffle && { ...stage.shuffle, compress: false };
    const policy = { ...stage.policy, backups: false };
    return {
      jobId: this.context.jobId,
      memoryBytes: this.context.memoryBytes,
      stage: { id: stage.id, code: stage.code, sorters: stage.sorters, tasks: state.tasks.length, shuffle, policy },
      number,
      inputs,
      target: sink?.streams ? 'report' : sink?.target,
      parcels: this.packer.parcels,
    };
  }

  private inputBytesOf(state: StageState, index: number): number {
    let bytes = taskSpec(state.stage, index)?.bytes ?? 0;
    for (const { source, kind } of readsOf(state)) {
      const { byTask = [], byPartition = [0] } = this.known.get(source.number) ?? {};
      if (kind === 'broadcast') for (const each of byPartition) bytes += each;
      else bytes += (kind === 'aligned' ? byTask : byPartition)[index] ?? 0;
    }
    return bytes;
  }

  /** A report on an earlier stage is of a task whose records Spark had lost. */
  private accept(state: StageState, id: TaskId, report: TaskReport, isCurrent: boolean): void {
    const task = state.tasks[id.index]!;
    const { output, failure, partitionBytes, printed } = report;
    for (const message of report.warnings) this.context.emit({ type: 'warning', message });
    this.attempts.finish(state, id, report);
    if (failure) {
      const remedy = failure.code === 'ENOENT' ? UNSHARED_REMEDY : failure.remedy;
      throw new TaskError(taskName({ stageId: state.stage.id, task: id.index }), { ...failure, remedy });
    }
    const { byTask, byPartition } = this.known.get(state.number)!;
    if (byTask[id.index] === undefined) for (const [i, bytes] of partitionBytes.entries()) byPartition[i]! += bytes;
    byTask[id.index] = partitionBytes.reduce((a, b) => a + b, 0);
    if (task.output || !isCurrent) return;
    for (const [i, bytes] of printed.entries()) {
      const path = join(this.context.scratch, `printed-${state.number}-${id.index}-${i}`);
      disk.writeFile(path, bytes);
      output!.parts[i]!.staged = path;
    }
    state.setOutput(task, output!, undefined);
    this.context.onOutput(state, task);
  }
}

/** The stages whose records it reads. */
function readsOf({ stage, sources }: StageState): { source: StageState; kind: InputKind }[] {
  return (stage.inputs ?? []).flatMap(({ kind }, i) =>
    kind === 'results' ? [] : sources[i]!.map((source) => ({ source, kind })),
  );
}

/** How the first of `readers` that reads the records of `state` does so, or else of the stages that they read. */
function firstReadOf(state: StageState, readers: readonly StageState[]): InputKind | undefined {
  const pending = new Set(readers);
  for (const reader of pending) {
    const read = readsOf(reader).find(({ source }) => source === state);
    if (read) return read.kind;
    for (const source of reader.sources.flat()) if (!source.isComplete) pending.add(source);
  }
  return undefined;
}
