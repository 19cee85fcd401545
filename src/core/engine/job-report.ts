// A job's state as its events tell it. Times are milliseconds since the job started.
import { type Counter, Counters } from './counters.js';
import type { AttemptEnded, AttemptProgress, AttemptStarted, TimedEvent } from './events.js';
import type { HeavyKey } from './task.js';
import { Throughput } from './throughput.js';

export interface StageReport {
  id: string;
  tasks: number;
  reads: string[];
  isReduce: boolean;
  /** What each of its tasks reads, and the sum. Undefined until its inputs are complete. */
  taskBytes?: number[];
  bytes?: number;
  startedAt?: number;
  lastEndedAt?: number;
  /** By task. One that an earlier run of the job finished has no attempt. */
  finished: Map<number, { counters: Counter[]; heavyKeys: HeavyKey[]; attempt?: AttemptReport }>;
}

export interface AttemptReport extends AttemptStarted, AttemptProgress {
  /** When it started, and when its progress was last told. */
  at: number;
  progressAt: number;
  end?: AttemptEnded & { at: number };
}

/** As users name a task: `map-3`. */
export const taskName = ({ stageId, task }: { stageId: string; task: number }): string => `${stageId}-${task}`;

export class JobReport {
  readonly stages = new Map<string, StageReport>();
  /** In the order they started. */
  readonly attempts = new Map<number, AttemptReport>();
  readonly throughput = new Throughput();
  readonly outputs: { shown: string; files: number; bytes: number }[] = [];
  readonly warnings = new Set<string>();
  /** The time of the last event. */
  lastAt = 0;
  private readonly running = new Set<AttemptReport>();

  apply(event: TimedEvent): void {
    this.lastAt = Math.max(this.lastAt, event.at);
    switch (event.type) {
      case 'stage-added': {
        const { stageId: id, tasks, reads, isReduce } = event;
        this.stages.set(id, { id, tasks, reads, isReduce, finished: new Map() });
        break;
      }
      case 'stage-ready': {
        const { taskBytes } = event;
        Object.assign(this.stages.get(event.stageId)!, { taskBytes, bytes: taskBytes.reduce((a, b) => a + b, 0) });
        break;
      }
      case 'attempt-started': {
        const attempt = { ...event, readBytes: 0, writtenBytes: 0, status: undefined, progressAt: event.at };
        this.attempts.set(event.attemptId, attempt);
        this.running.add(attempt);
        this.stages.get(event.stageId)!.startedAt ??= event.at;
        break;
      }
      case 'attempt-progress':
        this.advance(event);
        break;
      case 'attempt-ended': {
        const attempt = Object.assign(this.advance(event), { end: { ...event, log: '' } }); // Logs would add up.
        const stage = this.stages.get(attempt.stageId)!;
        const { counters, heavyKeys } = event;
        this.running.delete(attempt);
        stage.lastEndedAt = event.at;
        if (event.outcome === 'done') stage.finished.set(attempt.task, { counters, heavyKeys, attempt });
        break;
      }
      case 'task-reused':
        this.stages.get(event.stageId)!.finished.set(event.task, event);
        break;
      case 'task-lost':
        this.stages.get(event.stageId)!.finished.delete(event.task);
        break;
      case 'output-committed':
        this.outputs.push({ shown: event.shown, files: event.files, bytes: event.bytes });
        break;
      case 'warning':
        this.warnings.add(event.message);
    }
  }

  /** How far a stage has come, from 0 to 1. */
  fractionDone({ id, tasks, bytes, taskBytes, finished }: StageReport): number {
    if (!bytes) return tasks === 0 ? 1 : finished.size / tasks;
    let doneBytes = 0;
    for (const task of finished.keys()) doneBytes += taskBytes![task]!;
    for (const { stageId, isBackup, readBytes, inputBytes } of this.running) {
      if (stageId === id && !isBackup) doneBytes += Math.min(readBytes, inputBytes);
    }
    return Math.min(1, doneBytes / bytes);
  }

  /** Summed over the attempts that count, so a task that ran twice is counted once. */
  counters(): Counter[] {
    const total = new Counters();
    for (const { finished } of this.stages.values())
      for (const { counters } of finished.values()) total.addAll(counters);
    return total.list();
  }

  private advance(news: AttemptProgress & { attemptId: number; at: number }): AttemptReport {
    const { readBytes, writtenBytes, status, at } = news;
    const attempt = this.attempts.get(news.attemptId)!;
    const source = attempt.input === undefined ? 'shuffle' : 'input';
    this.throughput.add(source, readBytes - attempt.readBytes, attempt.progressAt, at);
    this.throughput.add('output', writtenBytes - attempt.writtenBytes, attempt.progressAt, at);
    return Object.assign(attempt, { readBytes, writtenBytes, status, progressAt: at });
  }
}
