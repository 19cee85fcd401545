// What every command that runs a job shares: its flags, Ctrl-C, the progress display and the summary.
import { Flags, type Interfaces } from '@oclif/core';
import { SengiError } from '../core/base/errors.js';
import { formatDuration, formatSize, parseSize, plural } from '../core/base/units.js';
import { type Job, withJob } from '../core/engine/job.js';
import type { JobReport } from '../core/engine/job-report.js';
import { printable, printNotice, writeOutput } from './output.js';
import { progressBar, withProgress } from './progress.js';

export const jobFlags = {
  workers: Flags.integer({ summary: 'Worker processes (default: one for each core)', helpValue: 'N' }),
  memory: Flags.string({
    summary: "The bound on all the workers' buffers together (default: 512M a worker)",
    helpValue: 'SIZE',
  }),
  scratch: Flags.string({ summary: 'Where intermediate data goes (default: $TMPDIR, or /tmp)', helpValue: 'DIR' }),
  quiet: Flags.boolean({ char: 'q', summary: 'Print no progress and no summary' }),
};

export type JobFlags = Partial<Interfaces.InferredFlags<typeof jobFlags>> & { home?: string | undefined };

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` on a new job. A signal ends the job cleanly, and then this process. */
export async function runJobCommand(flags: JobFlags, work: (job: Job) => Promise<unknown>): Promise<void> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const stop = (signal: NodeJS.Signals): void => {
    received = signal;
    controller.abort(new SengiError('INTERRUPTED', 'the job was interrupted'));
  };
  for (const signal of STOP_SIGNALS) process.once(signal, stop);

  let store: ReturnType<typeof import('./store.js').openCommandStore> | undefined;
  const options = {
    openStore: () => (store ??= import('./store.js').then(({ openCommandStore }) => openCommandStore(flags.home))),
    writeOutput,
    workers: flags.workers,
    memoryBytes: flags.memory === undefined ? undefined : parseSize(flags.memory),
    scratch: flags.scratch,
    signal: controller.signal,
  };
  try {
    const { id, report } = await withJob(options, async (job) => {
      try {
        await (flags.quiet
          ? work(job)
          : withProgress(
              () => progressLine(job.report),
              () => work(job),
            ));
      } finally {
        for (const warning of job.report.warnings) printNotice(`sengi: warning: ${printable(warning)}`);
      }
      return job;
    });
    if (!flags.quiet) printNotice(summary(id, report).map(printable).join('\n'));
  } finally {
    await store?.then((opened) => opened.close());
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    if (received) process.kill(process.pid, received);
  }
}

function progressLine(report: JobReport): string {
  const stages = [...report.stages.values()];
  const stage = stages.find(({ bytes, tasks, finished }) => bytes !== undefined && finished.size < tasks);
  if (stage === undefined) return stages.length === 0 ? 'reading the input' : 'finishing';
  const place = `stage ${stages.indexOf(stage) + 1} of ${stages.length}`;
  const tasks = `${stage.finished.size}/${plural(stage.tasks, 'task')}`;
  return `${stage.id} ${progressBar(report.fractionDone(stage))}  ${tasks}, ${place}, ${formatDuration(performance.now())}`;
}

function summary(id: string, report: JobReport): string[] {
  const stages = [...report.stages.values()];
  const tasks = stages.reduce((sum, stage) => sum + stage.tasks, 0);
  const extra = report.attempts.size - tasks;
  const attempts = extra > 0 ? `, ${plural(extra, 'extra attempt')}` : '';
  const lines = [`Job ${id} finished in ${formatDuration(performance.now())}: ${plural(tasks, 'task')}${attempts}`];
  const counters = report.counters();
  for (const group of new Set(counters.map((counter) => counter.group))) {
    const own = counters.filter((counter) => counter.group === group);
    lines.push(`  ${group}`, ...own.map(({ name, value }) => `    ${name}=${value}`));
  }
  for (const { shown, files, bytes } of report.outputs) {
    lines.push(`Output: ${shown} (${files > 0 ? `${plural(files, 'part')}, ` : ''}${formatSize(bytes)})`);
  }
  return lines;
}
