// A job's state as its events tell it.
import { type Counter, Counters } from './counters.js';
import type { AttemptEnded, AttemptStarted, JobEvent } from './events.js';

export interface StageReport {
  id: string;
  tasks: number;
  reads: string[];
  /** What its tasks read in all. Undefined until its inputs are complete. */
  bytes: number | undefined;
  /** The attempt that counts, by task. */
  finished: Map<number, AttemptReport>;
}

export interface AttemptReport extends AttemptStarted {
  readBytes: number;
  status: string | undefined;
  end: AttemptEnded | undefined;
}

export class JobReport {
  readonly stages = new Map<string, StageReport>();
  readonly attempts = new Map<number, AttemptReport>();
  readonly outputs: { shown: string; files: number; bytes: number }[] = [];
  readonly warnings = new Set<string>();

  apply(event: JobEvent): void {
    switch (event.type) {
      case 'stage-added': {
        const { stageId: id, tasks, reads } = event;
        this.stages.set(id, { id, tasks, reads, bytes: undefined, finished: new Map() });
        break;
      }
      case 'stage-ready':
        this.stages.get(event.stageId)!.bytes = event.bytes;
        break;
      case 'attempt-started':
        this.attempts.set(event.attemptId, { ...event, readBytes: 0, status: undefined, end: undefined });
        break;
      case 'attempt-progress':
        Object.assign(this.attempts.get(event.attemptId)!, { readBytes: event.readBytes, status: event.status });
        break;
      case 'attempt-ended': {
        const attempt = this.attempts.get(event.attemptId)!;
        attempt.end = event;
        if (event.outcome === 'done') this.stages.get(attempt.stageId)!.finished.set(attempt.task, attempt);
        break;
      }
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
  fractionDone({ id, tasks, bytes, finished }: StageReport): number {
    if (!bytes) return tasks === 0 ? 1 : finished.size / tasks;
    let doneBytes = 0;
    for (const { inputBytes } of finished.values()) doneBytes += inputBytes;
    for (const { stageId, end, isBackup, readBytes, inputBytes } of this.attempts.values()) {
      if (stageId === id && !end && !isBackup) doneBytes += Math.min(readBytes, inputBytes);
    }
    return doneBytes / bytes;
  }

  /** Summed over the attempts that count, so a task that ran twice is counted once. */
  counters(): Counter[] {
    const total = new Counters();
    for (const { finished } of this.stages.values()) {
      for (const attempt of finished.values()) total.addAll(attempt.end!.counters);
    }
    return total.list();
  }
}
