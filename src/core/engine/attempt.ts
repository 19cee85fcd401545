// One attempt as the coordinator sees it, and the judgement of when it has taken too long.
import { SengiError } from '../base/errors.js';
import { formatDuration } from '../base/units.js';
import type { AttemptProgress } from './events.js';
import { taskName } from './job-report.js';
import { taskSpec } from './plan.js';
import { LOG_CHARS, type TaskFailure, type TaskProgress } from './protocol.js';
import type { StageState, TaskState } from './stage-state.js';
import type { WorkerProcess } from './worker-process.js';

/** A silent worker is hung if a signal has stopped it. One that may just be computing is given much longer. */
const STOPPED_SILENCE_MS = 2000;
const HUNG_SILENCE_MS = 600_000;

/** A straggler has taken this many times as long as its size leads one to expect, and some more. */
const STRAGGLER_FACTOR = 2;
const STRAGGLER_GRACE_MS = 1000;

const SHOWN_LOG_LINES = 12;

/** The failure of a task that ended its job. */
export class TaskError extends SengiError {
  constructor(
    readonly task: string,
    { code, message, remedy }: TaskFailure,
  ) {
    super(code, message, { remedy });
  }
}

export class Attempt {
  log = '';
  progress: AttemptProgress = { readBytes: 0, writtenBytes: 0, status: undefined };
  /** Whether it occupies its worker. */
  isBusy = true;
  private heardAt: number;
  private activeAt: number;

  /** Times are those of the scheduler's clock. */
  constructor(
    readonly id: number,
    readonly state: StageState,
    readonly task: TaskState,
    readonly worker: WorkerProcess,
    readonly startedAt: number,
  ) {
    this.heardAt = this.activeAt = startedAt;
  }

  hear({ active, readBytes, writtenBytes, status }: TaskProgress, now: number): void {
    this.heardAt = now;
    if (active) this.activeAt = now;
    this.progress = { readBytes, writtenBytes, status };
  }

  addToLog(text: string): void {
    this.log = (this.log + text).slice(-LOG_CHARS);
  }

  isHung(now: number): boolean {
    const silentMs = now - this.heardAt;
    return silentMs > HUNG_SILENCE_MS || (silentMs > STOPPED_SILENCE_MS && this.worker.isStopped());
  }

  /** Set if it has passed a time-out of its stage. */
  timeoutFailure(now: number): TaskFailure | undefined {
    const { timeoutMs = Infinity, idleTimeoutMs = Infinity } = this.state.stage.policy ?? {};
    const remedy = 'Raise the time-out if the task needs longer.';
    if (now - this.startedAt > timeoutMs) {
      return { code: 'TASK_TIMED_OUT', message: `timed out after ${formatDuration(timeoutMs)}`, remedy };
    }
    if (now - this.activeAt <= idleTimeoutMs) return undefined;
    return { code: 'TASK_TIMED_OUT', message: `timed out: no progress for ${formatDuration(idleTimeoutMs)}`, remedy };
  }

  isStraggling(now: number): boolean {
    const { timings, stage } = this.state;
    if (!stage.policy?.backups || !this.isBusy || this.task.running > 1 || timings.length === 0) return false;
    const expected = timings.map(({ ms, bytes }) => ms * Math.max(1, this.task.inputBytes / Math.max(1, bytes)));
    const median = expected.sort((a, b) => a - b)[expected.length >> 1]!;
    return now - this.startedAt > STRAGGLER_FACTOR * median + STRAGGLER_GRACE_MS;
  }

  /** The error of a job that this attempt ends. */
  errorFor({ code, message, remedy }: TaskFailure): TaskError {
    const name = taskName({ stageId: this.state.stage.id, task: this.task.index });
    const tries = this.task.attempts > 1 ? ` after ${this.task.attempts} attempts` : '';
    const lines = [`task ${name} failed${tries}: ${message}`];
    const input = taskSpec(this.state.stage, this.task.index)?.shown;
    if (input) lines.push(`  input: ${input}`);
    const logged = this.log.trimEnd().split('\n').slice(-SHOWN_LOG_LINES);
    if (this.log.trim()) lines.push('  last lines of stderr:', ...logged.map((line) => `    ${line.slice(0, 500)}`));
    return new TaskError(name, { code, message: lines.join('\n'), remedy });
  }
}
