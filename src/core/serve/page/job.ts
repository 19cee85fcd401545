// One job. The same page is drawn from the server's answers and from a saved file.
import { formatCount, formatDuration, formatSize, plural } from '../../base/units.js';
import type { JobStatus } from '../../engine/history/status.js';
import type { Attempt, JobData, Logs } from '../status/jobs.js';
import { loadChart, rateChart } from './charts.js';
import { type Content, fill, h, region } from './dom.js';
import { stageGraph } from './stage-graph.js';
import { Timeline } from './timeline.js';
import { ask, type View } from './view.js';
import { badge, code, facts, formatTime, meter, note, section, table } from './widgets.js';

export function jobView(query: URLSearchParams): View {
  const id = query.get('id') ?? '';
  const page = new JobPage((attempts) => ask<Logs>('logs', { id, attempts: attempts.join() }));
  let run = 0;
  return {
    element: page.element,
    async update() {
      const data = await ask<JobData>('job', { id, run, from: page.settledAttempts });
      page.show(data);
      run = data.status.run;
      if (data.status.state === 'succeeded') return undefined;
      return data.status.state === 'running' ? 1000 : 5000; // It may be resumed.
    },
  };
}

export class JobPage {
  readonly element: HTMLElement;
  private attempts: Attempt[] = [];
  private readonly chosen = region((attempt: Attempt | undefined) => attempt && this.describeAttempt(attempt));
  private chosenId: number | undefined;
  private readonly timeline = new Timeline((attempt) => {
    this.chosenId = attempt?.id;
    this.chosen.show(attempt);
  });
  private readonly work = section('Attempts by worker', this.timeline.element, this.chosen.element);
  private readonly heading = region(heading);
  private readonly notices = region(notices);
  private readonly failures = region((failures: JobStatus['failures']) => this.describeFailures(failures));
  private readonly stages = region(stageGraph);
  private readonly running = region(runningTable);
  private readonly rates = region(rateChart);
  private readonly loads = region((stages: JobStatus['stages']) => stages.map(loadChart));
  private readonly keys = region(keyTable);
  private readonly counters = region(counterTable);

  constructor(private readonly fetchLogs: (attemptIds: number[]) => Promise<Logs>) {
    const details = [this.rates, this.loads, this.keys, this.counters].map(({ element }) => element);
    this.element = h(
      'div',
      { hidden: '' },
      [this.heading.element, this.notices.element, section('Stages', h('div.short', {}, this.stages.element))],
      this.work,
      [this.running.element, this.failures.element, h('div.columns', {}, details)],
    );
  }

  /** How many of the first attempts will not change again. */
  get settledAttempts(): number {
    const firstRunning = this.attempts.findIndex(({ outcome }) => outcome === 'running');
    return firstRunning < 0 ? this.attempts.length : firstRunning;
  }

  show({ status, rates, attempts, from }: JobData): void {
    const { id, state, stages, elapsedMs, error, warnings, hasKeptData } = status;
    this.attempts = this.attempts.slice(0, from).concat(attempts);
    document.title = `${state} · ${status.name} · sengi`;
    this.element.hidden = false;
    this.work.hidden = this.attempts.length === 0;
    this.heading.show(status);
    this.notices.show({ error, warnings, resumableId: hasKeptData && state !== 'running' ? id : undefined });
    this.stages.show({ stages, elapsedMs });
    this.timeline.show(this.attempts, status);
    this.chosen.show(this.attempts.find((attempt) => attempt.id === this.chosenId));
    this.running.show(status);
    this.rates.show({ ...rates, elapsedMs });
    this.loads.show(stages);
    this.keys.show(status.heavyKeys);
    this.counters.show(status.counters);
    this.failures.show(status.failures);
  }

  private describeFailures(failures: JobStatus['failures']): Content {
    if (failures.length === 0) return undefined;
    const logs = this.fetchLogs(failures.map(({ attemptId }) => attemptId));
    const entries = failures.toReversed().map(({ task, attemptId, input, message }, i) => {
      const summary = h('summary', {}, h('strong', {}, task), ' ', message.split('\n', 1)[0], ' ', note(input));
      return h('details', { open: i === 0 ? '' : undefined }, summary, logOf(attemptId, logs));
    });
    return section(['Failed attempts ', note('newest first')], entries);
  }

  private describeAttempt({
    id,
    task,
    kind,
    outcome,
    startedAt,
    endedAt,
    input,
    readBytes,
    failure,
  }: Attempt): Content {
    const summary = facts({
      Task: [task, ' ', badge(outcome), kind !== 'first' && [' ', badge(kind)]],
      Started: `after ${formatDuration(startedAt)}`,
      Took: endedAt !== undefined && formatDuration(endedAt - startedAt),
      Read: formatSize(readBytes),
      Input: input,
    });
    return h('div.chosen', {}, summary, failure && h('pre.problem', {}, failure), logOf(id, this.fetchLogs([id])));
  }
}

function logOf(attemptId: number, logs: Promise<Logs>): HTMLElement {
  const element = h('div');
  const show = (text: string | undefined): Content => {
    if (text === undefined) return note('Its standard error is not in this file. See ', code('sengi mr logs'), '.');
    return text === '' ? note('It wrote nothing to standard error.') : h('pre.log', {}, text);
  };
  logs.then(
    (all) => fill(element, show(all[attemptId])).firstElementChild!.scrollTo(0, 1e9),
    (error: Error) => fill(element, note(error.message)),
  );
  return element;
}

function heading(status: JobStatus): Content {
  const { id, name, state, startedMs, elapsedMs, workers, run, directory, outputs } = status;
  const written = outputs.map(({ shown, files, bytes }) =>
    h('div', {}, code(shown), ` ${formatSize(bytes)}`, files > 0 && ` in ${plural(files, 'file')}`),
  );
  return [
    h('h1', {}, badge(state), ' ', name),
    facts({
      Job: code(id),
      Run: run > 1 && `${run}`,
      Started: formatTime(startedMs),
      Time: formatDuration(elapsedMs),
      Workers: `${workers}`,
      Directory: code(directory),
      Output: outputs.length > 0 && written,
    }),
  ];
}

function notices(job: { error: string | undefined; warnings: string[]; resumableId: string | undefined }): Content {
  return [
    job.error && h('pre.problem', {}, job.error),
    job.warnings.map((warning) => h('p.warning', {}, warning)),
    job.resumableId && h('p', {}, 'Finished work is kept for ', code(`sengi mr resume ${job.resumableId}`), '.'),
  ];
}

function runningTable({ running, elapsedMs }: JobStatus): Content {
  const rows = running.map(({ task, worker, startedAt, status }) => [
    ...[task, `${worker}`, formatDuration(Math.max(0, elapsedMs - startedAt))],
    h('span.long', {}, status),
  ]);
  return rows.length > 0 && section('Running now', table(['Task', '#Worker', '#Time', 'Status'], rows));
}

function keyTable(keys: JobStatus['heavyKeys']): Content {
  const rows = keys.map(({ key, task, records }) => [
    h('code.long', {}, key),
    task,
    meter(records / keys[0]!.records),
    formatCount(records),
  ]);
  return rows.length > 0 && section('Heaviest keys', table(['Key', 'Task', '', '#Records'], rows));
}

function counterTable(counters: JobStatus['counters']): Content {
  const groups = [...new Set(counters.map(({ group }) => group))];
  const rows = counters
    .toSorted((a, b) => groups.indexOf(a.group) - groups.indexOf(b.group))
    .map(({ group, name, value }) => [note(group), h('span.long', {}, name), formatCount(value)]);
  return rows.length > 0 && section('Counters', table(['Group', 'Name', '#Value'], rows));
}
