// What every command that runs a job shares: its flags, Ctrl-C, the progress display and the summary.
import { Flags, type Interfaces } from '@oclif/core';
import { errorCode, SengiError } from '../core/base/errors.js';
import { formatDuration, formatSize, parseDuration, parseSize, plural } from '../core/base/units.js';
import { resolveHome } from '../core/dfs/home.js';
import { TaskError } from '../core/engine/attempt.js';
import type { Counter } from '../core/engine/counters.js';
import { type Job, withJob } from '../core/engine/job.js';
import type { JobOptions, Rerun } from '../core/engine/job-options.js';
import type { JobReport } from '../core/engine/job-report.js';
import { refuseCredentials } from '../core/io/remote/credentials.js';
import { printable, printNotice, writeOutput } from './output.js';
import { progressBar, withProgress } from './progress.js';
import { type SparkFlags, sparkOptionsOf } from './spark-flags.js';

export const jobFlags = {
  workers: Flags.integer({
    summary: 'Worker processes (default: one for each core, shared with other jobs)',
    helpValue: 'N',
  }),
  memory: Flags.string({
    summary: "The bound on all the workers' buffers together (default: 512M a worker)",
    helpValue: 'SIZE',
  }),
  scratch: Flags.string({ summary: 'Where intermediate data goes (default: $TMPDIR, or /tmp)', helpValue: 'DIR' }),
  'compress-shuffle': Flags.boolean({ summary: 'Compress intermediate data, for a small or slow scratch disk' }),
  attempts: Flags.integer({ summary: 'How often a task may run if its own code fails', helpValue: 'N', min: 1 }),
  'task-timeout': Flags.string({ summary: 'Fail an attempt that runs for longer, such as 10m', helpValue: 'TIME' }),
  'backup-tasks': Flags.boolean({
    summary: 'Race a slow task with a second attempt; for code without side effects',
    allowNo: true,
  }),
  name: Flags.string({ summary: 'What `mr jobs` calls the job (default: its command line)', helpValue: 'TEXT' }),
  quiet: Flags.boolean({ char: 'q', summary: 'Print no progress and no summary' }),
};

export type JobFlags = Partial<Interfaces.InferredFlags<typeof jobFlags>> &
  SparkFlags & {
    home?: string | undefined;
    /** The arguments of `sengi`, if `mr resume` and `mr replay` can run them again. */
    command?: string[];
    rerun?: Rerun;
    /** In place of standard output. */
    writeOutput?: JobOptions['writeOutput'];
    /** Ends the job, but not this process. */
    signal?: AbortSignal;
    showsSummary?: boolean;
  };

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` on a new job. A signal ends the job cleanly, and then this process. */
export async function runJobCommand(flags: JobFlags, work: (job: Job) => Promise<unknown>): Promise<void> {
  for (const word of process.argv) refuseCredentials(word); // Before the history records them.
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const stop = (signal: NodeJS.Signals): void => {
    received = signal;
    controller.abort(new SengiError('INTERRUPTED', 'the job was interrupted'));
  };
  let store: ReturnType<typeof import('./store.js').openCommandStore> | undefined;
  const options: JobOptions = {
    ...optionsOf(flags),
    openStore: () => (store ??= import('./store.js').then(({ openCommandStore }) => openCommandStore(flags.home))),
    writeOutput: flags.writeOutput ?? writeOutput,
    signal: flags.signal ? AbortSignal.any([controller.signal, flags.signal]) : controller.signal,
  };
  const spark = flags.rerun?.replay ? undefined : sparkOptionsOf(flags); // A task is replayed where the user can watch.
  if (spark) {
    const { SparkRunner } = await import('../core/engine/spark/spark-runner.js');
    options.cluster = (context) => new SparkRunner(context, spark);
  }
  const isQuiet = flags.quiet || flags.rerun?.replay;
  let started: Job | undefined;
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  try {
    await withJob(options, (job) => {
      started = job;
      const shownWork = () => Promise.race([work(job), job.aborted]);
      return isQuiet ? work(job) : withProgress(() => progressLine(job.report), shownWork);
    }).finally(() => {
      for (const warning of started?.report.warnings ?? []) printNotice(`sengi: warning: ${printable(warning)}`);
    });
    if (!isQuiet && flags.showsSummary !== false) printNotice(summary(started!).map(printable).join('\n'));
  } catch (error) {
    if (errorCode(error) === 'REPLAYED') return;
    const advice = started?.isResumable ? adviceOn(error, started, flags) : [];
    if (received && advice.length > 0) printNotice(advice.join('\n'));
    if (!(error instanceof SengiError) || advice.length === 0) throw error;
    throw new SengiError(error.code, error.message, { remedy: [error.remedy ?? [], advice].flat().join('\n') });
  } finally {
    await store?.then((opened) => opened.close());
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    if (received) process.kill(process.pid, received);
  }
}

function optionsOf(flags: JobFlags): Partial<JobOptions> {
  const { workers, memory, scratch, attempts, command, rerun, 'task-timeout': timeout } = flags;
  const name = flags.name ?? rerun?.record.name ?? process.argv.slice(2).map(shellWord).join(' ');
  return {
    workers,
    scratch,
    memoryBytes: memory === undefined ? undefined : parseSize(memory),
    compressShuffle: flags['compress-shuffle'],
    policy: {
      attempts,
      timeoutMs: (timeout !== undefined && parseDuration(timeout)) || undefined,
      backups: flags['backup-tasks'],
    },
    history: { home: resolveHome(flags.home), name, command, rerun },
    onEvent(event) {
      if (rerun?.replay && event.type === 'attempt-log') process.stderr.write(event.text);
    },
  };
}

function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Where a replay can show more. The fault of an input file or a disk is all in its message. */
const CODE_FAILURES = [
  'SCRIPT_FAILED',
  'USER_CODE_FAILED',
  'BAD_AGGREGATE',
  'TASK_FAILED',
  'TASK_TIMED_OUT',
  'WORKER_LOST',
];

/** The commands that take the user on from a job that ended early. */
function adviceOn(error: unknown, { id, hasKeptData }: Job, { home }: JobFlags): string[] {
  const job = resolveHome(home) === resolveHome() ? id : `--home ${shellWord(resolveHome(home))} ${id}`;
  const advice = [];
  if (error instanceof TaskError && CODE_FAILURES.includes(error.code))
    advice.push(`To run just that task: sengi mr replay ${job} ${shellWord(error.task)}`);
  if (hasKeptData) advice.push(`To go on from the work that was kept: sengi mr resume ${job}`);
  return advice;
}

function progressLine(report: JobReport): string {
  const stages = [...report.stages.values()];
  const stage = stages.find(({ bytes, tasks, finished }) => bytes !== undefined && finished.size < tasks);
  if (stage === undefined) return stages.length === 0 ? 'reading the input' : 'finishing';
  const place = `stage ${stages.indexOf(stage) + 1} of ${stages.length}`;
  const tasks = `${stage.finished.size}/${plural(stage.tasks, 'task')}`;
  return `${stage.id} ${progressBar(report.fractionDone(stage))}  ${tasks}, ${place}, ${formatDuration(performance.now())}`;
}

function summary({ id, report }: Job): string[] {
  const stages = [...report.stages.values()];
  const tasks = stages.reduce((sum, stage) => sum + stage.tasks, 0);
  const reused = stages.flatMap((stage) => [...stage.finished.values()]).filter((task) => !task.attempt).length;
  const extra = report.attempts.size + reused - tasks;
  const counts = [plural(tasks, 'task')];
  if (reused > 0) counts.push(`${reused} of them kept from before`);
  if (extra > 0) counts.push(plural(extra, 'extra attempt'));
  return [
    `Job ${id} finished in ${formatDuration(performance.now())}: ${counts.join(', ')}`,
    ...counterLines(report.counters()),
    ...report.outputs.map(outputLine),
  ];
}

export function counterLines(counters: readonly Counter[]): string[] {
  return [...new Set(counters.map((counter) => counter.group))].flatMap((group) => [
    `  ${group}`,
    ...counters.filter((counter) => counter.group === group).map(({ name, value }) => `    ${name}=${value}`),
  ]);
}

export function outputLine({ shown, files, bytes }: JobReport['outputs'][number]): string {
  return `Output: ${shown} (${files > 0 ? `${plural(files, 'part')}, ` : ''}${formatSize(bytes)})`;
}
