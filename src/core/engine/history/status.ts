// A job summed up as plain data, for `mr status` and the status page. Times ending in `At` are ms since its start.
import type { Counter } from '../counters.js';
import { type AttemptReport, type JobReport, type StageReport, taskName } from '../job-report.js';
import type { HeavyKey } from '../task.js';
import type { JobRecord } from './files.js';
import type { JobView } from './history.js';

const SHOWN_KEYS = 10;
const SHOWN_FAILURES = 20;

export interface JobStatus extends JobRecord {
  elapsedMs: number;
  hasKeptData: boolean;
  stages: StageStatus[];
  running: { task: string; worker: number; startedAt: number; status: string | undefined }[];
  /** The last few attempts that failed or were lost. */
  failures: { task: string; attemptId: number; input: string | undefined; message: string }[];
  heavyKeys: (HeavyKey & { task: string })[];
  counters: Counter[];
  outputs: JobReport['outputs'];
  warnings: string[];
}

export interface StageStatus {
  id: string;
  /** The stages that it reads: the edges of the graph. */
  reads: string[];
  tasks: number;
  finished: number;
  /** Those of the finished that an earlier run did. */
  reused: number;
  /** From 0 to 1. */
  fractionDone: number;
  inputBytes: number | undefined;
  startedAt: number | undefined;
  endedAt: number | undefined;
  /** For each task, if the stage reads a shuffle by partition and that is complete. */
  loads: { bytes: number; ms: number | undefined }[] | undefined;
}

export function statusOf({ record, report, hasKeptData }: JobView): JobStatus {
  const isRunning = record.state === 'running';
  const attempts = [...report.attempts.values()];
  const stages = [...report.stages.values()];
  return {
    ...record,
    elapsedMs: (record.endedMs ?? (isRunning ? Date.now() : record.startedMs + report.lastAt)) - record.startedMs,
    hasKeptData,
    stages: stages.map((stage) => stageStatus(report, stage)),
    running: attempts
      .filter(({ end }) => isRunning && !end)
      .map((each) => ({ task: taskName(each), worker: each.worker, startedAt: each.at, status: each.status })),
    failures: attempts
      .filter(({ end }) => end?.failure)
      .slice(-SHOWN_FAILURES)
      .map(failureOf),
    heavyKeys: stages
      .flatMap(heavyKeysOf)
      .sort((a, b) => b.records - a.records)
      .slice(0, SHOWN_KEYS),
    counters: report.counters(),
    outputs: report.outputs,
    warnings: [...report.warnings],
  };
}

function stageStatus(report: JobReport, stage: StageReport): StageStatus {
  const { id, reads, tasks, finished, bytes, startedAt, lastEndedAt } = stage;
  const load = (taskBytes: number, task: number): { bytes: number; ms: number | undefined } => {
    const attempt = finished.get(task)?.attempt;
    return { bytes: taskBytes, ms: attempt && attempt.end!.at - attempt.at };
  };
  return {
    id,
    reads,
    tasks,
    finished: finished.size,
    reused: [...finished.values()].filter(({ attempt }) => !attempt).length,
    fractionDone: report.fractionDone(stage),
    inputBytes: bytes,
    startedAt,
    endedAt: finished.size === tasks ? lastEndedAt : undefined,
    loads: stage.isReduce ? stage.taskBytes?.map(load) : undefined,
  };
}

function failureOf(attempt: AttemptReport): JobStatus['failures'][number] {
  const { attemptId, input, end } = attempt;
  return { task: taskName(attempt), attemptId, input, message: end!.failure!.message };
}

function heavyKeysOf({ id: stageId, finished }: StageReport): JobStatus['heavyKeys'] {
  return [...finished].flatMap(([task, { heavyKeys }]) =>
    heavyKeys.map((key) => ({ ...key, task: taskName({ stageId, task }) })),
  );
}
