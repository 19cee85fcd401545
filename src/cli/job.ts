// What every command that runs a job shares: its flags, Ctrl-C, the progress display and the summary.

import { Flags, type Interfaces } from '@oclif/core';
import { errorCode, SengiError } from '../core/base/errors.js';
import { shellWord } from '../core/base/shell-word.js';
import { parseDuration, parseSize } from '../core/base/units.js';
import { resolveHome } from '../core/dfs/home.js';
import { type Job, withJob } from '../core/engine/job.js';
import type { JobOptions, Rerun } from '../core/engine/job-options.js';
import { refuseCredentials } from '../core/io/remote/credentials.js';
import { adviceOn, progressLine, summary } from './job-lines.js';
import { printable, printNotice, writeOutput } from './output.js';
import { withProgress } from './progress.js';
import { STOP_SIGNALS } from './signals.js';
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
    const advice = started?.isResumable ? adviceOn(error, started, flags.home) : [];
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
      timeoutMs: (timeout !== undefined && parseDuration(timeout, 's')) || undefined,
      backups: flags['backup-tasks'],
    },
    history: { home: resolveHome(flags.home), name, command, rerun },
    onEvent(event) {
      if (rerun?.replay && event.type === 'attempt-log') process.stderr.write(event.text);
    },
  };
}
