// Runs tasks on workers until the wanted stages are complete. It works from need: a stage runs when it lacks output
// that an incomplete stage reads. So the same rule runs a plan for the first time and computes lost data again.
// Exactly one attempt of a task counts, and what the others wrote is never read.
import { Attempt } from './attempt.js';
import type { AttemptEnded } from './events.js';
import { taskSpec } from './plan.js';
import type { TaskFailure, TaskOutput, WorkerMessage } from './protocol.js';
import type { RunnerHooks } from './runner.js';
import type { StageState, TaskState } from './stage-state.js';
import type { WorkerPool } from './worker-pool.js';
import type { WorkerListener, WorkerProcess } from './worker-process.js';

/** How often a task may lose its worker or its output before the cause is taken to be the task or the machine. */
const MAX_LOSSES = 4;

/** Another attempt would only meet these again. */
const LASTING_FAILURES = new Set([
  'ENOSPC',
  'EDQUOT',
  'OUTPUT_FULL',
  'MALFORMED_FILE',
  'BAD_COMPRESSED_DATA',
  'LINE_TOO_LONG',
  'INPUT_CHANGED',
]);

const TICK_MS = 100;

interface Goal {
  stages: readonly StageState[];
  resolve(): void;
  reject(error: unknown): void;
}

export class Scheduler implements WorkerListener {
  private readonly attempts = new Map<number, Attempt>();
  private goal: Goal | undefined;
  private nextAttemptId = 1;
  /** Counts ticks, so that time spent suspended, by Ctrl-Z or a closed lid, makes no attempt look late. */
  private now = 0;

  constructor(
    private readonly pool: WorkerPool,
    private readonly hooks: RunnerHooks,
  ) {}

  /** One call at a time. When it settles, no attempt is running. */
  async complete(stages: readonly StageState[]): Promise<void> {
    const timer = setInterval(() => this.guarded(() => this.tick()), TICK_MS);
    try {
      await new Promise<void>((resolve, reject) => {
        this.goal = { stages, resolve, reject };
        this.dispatch();
      });
    } finally {
      clearInterval(timer);
      this.goal = undefined;
      for (const attempt of this.attempts.values()) this.cancel(attempt);
      this.pool.rest();
    }
  }

  /** Ends the current call to `complete`, if there is one. */
  fail(error: unknown): void {
    this.goal?.reject(error);
    this.goal = undefined;
  }

  onMessage(_worker: WorkerProcess, message: WorkerMessage): void {
    const attempt = this.attempts.get(message.attemptId);
    if (attempt === undefined) return;
    this.guarded(() => {
      if (message.type === 'progress') {
        const { log, warnings } = message.progress;
        attempt.hear(message.progress, this.now);
        this.log(attempt, log);
        for (const warning of warnings) this.hooks.emit({ type: 'warning', message: warning });
        this.hooks.emit({ type: 'attempt-progress', attemptId: attempt.id, ...attempt.progress });
        return;
      }
      if (message.type === 'free') this.free(attempt);
      else if (message.type === 'done') this.succeed(attempt, message.output);
      else if (message.failure.lost) this.loseInput(attempt, message.failure);
      else this.retryOrFail(attempt, message.failure);
      this.dispatch();
    });
  }

  onOutput(worker: WorkerProcess, text: string): void {
    const attempt = this.attemptsOn(worker).at(-1);
    if (attempt) this.log(attempt, text);
  }

  onExit(worker: WorkerProcess, cause: string): void {
    this.guarded(() => {
      this.loseWorker(worker, cause);
      this.dispatch();
    });
  }

  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.fail(error);
    }
  }

  private log(attempt: Attempt, text: string): void {
    if (text === '') return;
    attempt.addToLog(text);
    this.hooks.emit({ type: 'attempt-log', attemptId: attempt.id, text });
  }

  private tick(): void {
    this.now += TICK_MS;
    for (const attempt of this.attempts.values()) {
      const failure = attempt.timeoutFailure(this.now);
      if (attempt.isHung(this.now)) this.loseWorker(attempt.worker, 'hung');
      else if (failure) {
        this.pool.retire(attempt.worker);
        this.retryOrFail(attempt, failure);
      }
    }
    this.dispatch();
  }

  private dispatch(): void {
    if (this.goal === undefined) return;
    const runnable = this.runnableStages(this.goal.stages);
    if (runnable.length === 0) {
      this.goal.resolve();
      return;
    }
    this.pool.want(runnable.reduce((sum, state) => sum + state.pending!.length, this.attempts.size));
    for (const state of runnable) {
      while (state.pending!.length > 0) {
        const worker = this.pool.take();
        if (worker === undefined) return;
        this.start(state, state.takeTask(worker.number), worker);
      }
    }
    for (const attempt of [...this.attempts.values()]) {
      const worker = runnable.includes(attempt.state) && attempt.isStraggling(this.now) && this.pool.take();
      if (worker) this.start(attempt.state, attempt.task, worker);
    }
  }

  /** The incomplete stages that `wanted` need and whose own inputs are complete. */
  private runnableStages(wanted: readonly StageState[]): StageState[] {
    const needed = new Set(wanted.filter((state) => !state.isComplete));
    const runnable: StageState[] = [];
    for (const state of needed) {
      const missing = state.sources.flat().filter((source) => !source.isComplete);
      for (const source of missing) needed.add(source);
      if (missing.length > 0) continue;
      runnable.push(state);
      if (state.pending) continue;
      state.queueTasks();
      const taskBytes = state.tasks.map((task) => task.inputBytes);
      this.hooks.emit({ type: 'stage-ready', stageId: state.stage.id, taskBytes });
    }
    return runnable.sort((a, b) => a.number - b.number);
  }

  private start(state: StageState, task: TaskState, worker: WorkerProcess): void {
    const { stage } = state;
    const spec = taskSpec(stage, task.index);
    const attempt = new Attempt(this.nextAttemptId++, state, task, worker, this.now);
    this.attempts.set(attempt.id, attempt);
    task.running++;
    this.hooks.emit({
      type: 'attempt-started',
      attemptId: attempt.id,
      stageId: stage.id,
      task: task.index,
      worker: worker.number,
      isBackup: task.running > 1,
      inputBytes: task.inputBytes,
      input: spec?.shown,
    });
    worker.assign({
      attemptId: attempt.id,
      stageId: stage.id,
      stageNumber: state.number,
      index: task.index,
      count: state.tasks.length,
      attempt: task.attempts++,
      code: stage.code,
      split: spec?.split,
      inputs: state.inputsOf(task.index),
      shuffle: stage.shuffle,
      sorters: stage.sorters ?? 0,
      target: state.sink?.target,
      replay: state.replay,
    });
  }

  private free(attempt: Attempt): void {
    if (attempt.isBusy) this.pool.release(attempt.worker);
    attempt.isBusy = false;
  }

  /** Queues the task again if it is left with neither an output nor another attempt. */
  private end(attempt: Attempt, outcome: AttemptEnded['outcome'], output?: TaskOutput, failure?: TaskFailure): void {
    const { id: attemptId, state, task, log, progress } = attempt;
    this.attempts.delete(attemptId);
    this.free(attempt);
    if (--task.running === 0 && !task.output) state.pending!.push(task);
    const { counters = [], heavyKeys = [] } = output ?? {};
    this.hooks.emit({ type: 'attempt-ended', attemptId, outcome, counters, heavyKeys, failure, log, ...progress });
  }

  private succeed(attempt: Attempt, output: TaskOutput): void {
    const { state, task } = attempt;
    state.setOutput(task, output, attempt.worker.number);
    state.timings.push({ ms: this.now - attempt.startedAt, bytes: task.inputBytes });
    this.end(attempt, 'done', output);
    for (const rival of this.attempts.values()) if (rival.task === task) this.cancel(rival);
    this.hooks.onOutput(state, task);
  }

  private cancel(attempt: Attempt): void {
    if (attempt.isBusy) this.pool.retire(attempt.worker);
    this.end(attempt, 'cancelled');
  }

  private retryOrFail(attempt: Attempt, failure: TaskFailure): void {
    const { state, task } = attempt;
    this.end(attempt, 'failed', undefined, failure);
    const allowed = LASTING_FAILURES.has(failure.code) ? 1 : (state.stage.policy?.attempts ?? 1);
    if (++task.failures >= allowed) throw attempt.errorFor(failure);
  }

  private loseWorker(worker: WorkerProcess, cause: string): void {
    this.pool.retire(worker);
    for (const attempt of this.attemptsOn(worker)) {
      const failure = { code: 'WORKER_LOST', message: `its worker ${cause}` };
      this.end(attempt, 'lost', undefined, failure);
      if (++attempt.task.losses >= MAX_LOSSES) throw attempt.errorFor(failure);
    }
  }

  /** Forgets the outputs that the lost segment was part of. One of the attempt's own files is in none of them. */
  private loseInput(attempt: Attempt, failure: TaskFailure): void {
    const { segment, wholeFile } = failure.lost!;
    this.end(attempt, 'lost', undefined, failure);
    const sources = attempt.state.sources.flat();
    for (const source of sources) {
      for (const task of source.tasks) {
        if (!task.output?.runs.some((run) => run.salt === segment.salt || (wholeFile && run.path === segment.path)))
          continue;
        source.forgetOutput(task);
        this.hooks.emit({ type: 'task-lost', stageId: source.stage.id, task: task.index });
        if (++task.losses >= MAX_LOSSES) throw attempt.errorFor(failure);
      }
    }
    if (sources.every((source) => source.isComplete) && ++attempt.task.losses >= MAX_LOSSES) {
      throw attempt.errorFor(failure);
    }
  }

  private attemptsOn(worker: WorkerProcess): Attempt[] {
    return [...this.attempts.values()].filter((attempt) => attempt.worker === worker);
  }
}
