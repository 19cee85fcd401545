// Turns what Spark says of its tasks into a job's events. A task is seen running only if it lasts until the next look;
// of the others, the report tells when they began.
import type { AttemptEnded } from '../events.js';
import { taskSpec } from '../plan.js';
import type { RunnerHooks } from '../runner.js';
import type { StageState } from '../stage-state.js';
import type { TaskReport } from './messages.js';
import type { TaskId } from './spark-submit.js';

const NOTHING = {
  counters: [],
  heavyKeys: [],
  failure: undefined,
  log: '',
  readBytes: 0,
  writtenBytes: 0,
  status: undefined,
};
const LOST = { code: 'WORKER_LOST', message: 'Spark gave it up, having lost its executor or its input' };

interface Running {
  attemptId: number;
  worker: number;
  index: number;
  state: StageState;
}

export class AttemptTracker {
  /** By Spark's id. */
  private readonly running = new Map<number, Running>();
  private readonly reported = new Set<number>();
  /** When each worker's last attempt ended. Workers are numbered here, so that none has two attempts at once. */
  private readonly freeSince: number[] = [];
  private attempts = 0;

  constructor(private readonly hooks: Pick<RunnerHooks, 'emit'>) {}

  /** Spark passes on a task's report before it stops listing the task. */
  update(state: StageState, listed: readonly TaskId[]): void {
    const ids = new Set(listed.map(({ id }) => id));
    for (const [id, attempt] of this.running) {
      if (ids.has(id)) continue;
      this.running.delete(id);
      const isBeaten = attempt.state.tasks[attempt.index]!.output !== undefined;
      this.end(
        attempt,
        isBeaten ? { ...NOTHING, outcome: 'cancelled' } : { ...NOTHING, outcome: 'lost', failure: LOST },
      );
    }
    for (const { id, index } of listed) {
      if (!this.running.has(id) && !this.reported.has(id)) this.running.set(id, this.start(state, index, 0));
    }
  }

  finish(state: StageState, { id, index }: TaskId, { attempts }: TaskReport): void {
    this.reported.add(id);
    for (const { startedAgoMs, endedAgoMs, end } of attempts) {
      const attempt = this.running.get(id) ?? this.start(state, index, startedAgoMs);
      this.running.delete(id);
      if (end.log) this.hooks.emit({ type: 'attempt-log', attemptId: attempt.attemptId, text: end.log });
      this.end(attempt, end, end === attempts.at(-1)!.end ? 0 : endedAgoMs);
    }
  }

  cancelAll(): void {
    for (const attempt of this.running.values()) this.end(attempt, { ...NOTHING, outcome: 'cancelled' });
    this.running.clear();
    this.reported.clear();
  }

  private start(state: StageState, index: number, agoMs: number): Running {
    const free = this.freeSince.findIndex((time) => time <= performance.now() - agoMs);
    const worker = free < 0 ? this.freeSince.length : free;
    this.freeSince[worker] = Infinity;
    const attemptId = ++this.attempts;
    const { stage, tasks } = state;
    const isBackup = [...this.running.values()].some((other) => other.state === state && other.index === index);
    const facts = {
      stageId: stage.id,
      task: index,
      inputBytes: tasks[index]!.inputBytes,
      input: taskSpec(stage, index)?.shown,
    };
    this.hooks.emit({ type: 'attempt-started', attemptId, worker: worker + 1, isBackup, ...facts }, agoMs);
    return { attemptId, worker, index, state };
  }

  private end({ attemptId, worker }: Running, end: Omit<AttemptEnded, 'type' | 'attemptId'>, agoMs = 0): void {
    this.freeSince[worker] = performance.now() - agoMs;
    this.hooks.emit({ ...end, type: 'attempt-ended', attemptId }, agoMs);
  }
}
