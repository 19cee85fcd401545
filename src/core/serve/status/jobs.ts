// Jobs as the page draws them. They are read from the history, so watching costs a job nothing of its own.
import type { JobRecord } from '../../engine/history/files.js';
import type { History, JobView } from '../../engine/history/history.js';
import { type JobStatus, statusOf } from '../../engine/history/status.js';
import { type AttemptReport, taskName } from '../../engine/job-report.js';
import type { Throughput } from '../../engine/throughput.js';

const MAX_FOLLOWED_JOBS = 16;

export interface JobSummary extends JobRecord {
  /** Only of a job that is running. */
  progress?: { elapsedMs: number; finished: number; tasks: number };
}

/** Times are ms since the job started. */
export interface Attempt {
  id: number;
  stage: string;
  task: string;
  worker: number;
  /** `retry`: an earlier attempt at its task failed, or what that made was lost. */
  kind: 'first' | 'retry' | 'backup';
  startedAt: number;
  endedAt: number | undefined;
  outcome: NonNullable<AttemptReport['end']>['outcome'] | 'running';
  input: string | undefined;
  readBytes: number;
  failure: string | undefined;
}

export interface JobData {
  status: JobStatus;
  rates: Pick<Throughput, 'bucketMs' | 'series'>;
  /** In the order they started, leaving out the first `from`, which the page has. */
  attempts: Attempt[];
  from: number;
}

/** Standard error, by the ids of attempts. */
export type Logs = Record<number, string>;

export interface SavedJob extends JobData {
  logs: Logs;
}

/** Keeps the jobs last asked for open, so that each look reads only the events that are new. */
export class JobWatcher {
  private readonly views = new Map<string, JobView>();

  constructor(private readonly history: History) {}

  list(): JobSummary[] {
    return this.history.list().map((record) => {
      if (record.state !== 'running') return record;
      const progress = { elapsedMs: Date.now() - record.startedMs, finished: 0, tasks: 0 };
      for (const { finished, tasks } of this.open(record.id).report.stages.values()) {
        progress.finished += finished.size;
        progress.tasks += tasks;
      }
      return { ...record, progress };
    });
  }

  open(id: string): JobView {
    const view = this.views.get(id) ?? this.history.open(id);
    view.refresh();
    this.views.delete(id);
    this.views.set(id, view);
    if (this.views.size > MAX_FOLLOWED_JOBS) this.views.delete(this.views.keys().next().value!);
    return view;
  }
}

/** `known` says how many attempts of which run the page has in their final form. */
export function jobData(view: JobView, known = { run: 0, from: 0 }): JobData {
  const { record, report } = view;
  const from = known.run === record.run ? known.from : 0;
  const tried = new Map([...report.stages.keys()].map((stage) => [stage, new Set<number>()]));
  const attempts: Attempt[] = [];
  let index = 0;
  for (const attempt of report.attempts.values()) {
    const tasks = tried.get(attempt.stageId)!;
    if (index++ >= from) attempts.push(describe(view, attempt, tasks.has(attempt.task)));
    tasks.add(attempt.task);
  }
  return { status: statusOf(view), rates: report.throughput, attempts, from };
}

function describe({ record, report }: JobView, attempt: AttemptReport, isRepeat: boolean): Attempt {
  const { attemptId: id, stageId: stage, worker, at: startedAt, end, input, readBytes } = attempt;
  const isRunning = record.state === 'running';
  return {
    ...{ id, stage, task: taskName(attempt), worker, startedAt, input, readBytes },
    kind: attempt.isBackup ? 'backup' : isRepeat ? 'retry' : 'first',
    endedAt: end?.at ?? (isRunning ? undefined : report.lastAt),
    outcome: end?.outcome ?? (isRunning ? 'running' : 'lost'),
    failure: end?.failure?.message,
  };
}

export function logsOf(view: JobView, attemptIds: readonly number[]): Logs {
  const logs = view.logs();
  return Object.fromEntries(attemptIds.map((id) => [id, logs.get(id) ?? '']));
}

/** With the logs of the failures that the page lists. */
export function savedJob(view: JobView): SavedJob {
  const data = jobData(view);
  const failed = data.status.failures.map(({ attemptId }) => attemptId);
  return { ...data, logs: logsOf(view, failed) };
}
