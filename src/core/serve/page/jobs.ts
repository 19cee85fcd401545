import { formatCount, formatDuration } from '../../base/units.js';
import type { JobSummary } from '../status/jobs.js';
import { type Content, h, region } from './dom.js';
import { ask, link, type View } from './view.js';
import { badge, code, empty, formatTime, meter, note, section, table } from './widgets.js';

export function jobsView(): View {
  const running = region((jobs: JobSummary[]) =>
    section(
      'Running',
      jobs.length === 0
        ? empty(
            'No job is running. Those that ',
            code('sengi mr run'),
            ' and ',
            code('sengi sql'),
            ' start show up here.',
          )
        : table(['Job', 'Name', 'Tasks', 'Started', '#Time'], jobs.map(rowOf)),
    ),
  );
  const ended = region(
    (jobs: JobSummary[]) =>
      jobs.length > 0 && section('Ended', table(['Job', 'Name', 'State', 'Started', '#Time'], jobs.map(rowOf))),
  );
  return {
    element: h('div', {}, running.element, ended.element),
    async update() {
      const jobs = await ask<JobSummary[]>('jobs');
      running.show(jobs.filter(({ progress }) => progress));
      ended.show(jobs.filter(({ progress }) => !progress));
      return 1000;
    },
  };
}

function rowOf({ id, name, state, startedMs, endedMs, progress }: JobSummary): Content[] {
  const elapsedMs = progress?.elapsedMs ?? (endedMs && endedMs - startedMs);
  const { finished = 0, tasks = 0 } = progress ?? {};
  return [
    link('job', { id }, code(id)),
    h('span.long', {}, name),
    progress ? [meter(finished / tasks), note(`${formatCount(finished)} of ${formatCount(tasks)}`)] : badge(state),
    formatTime(startedMs),
    elapsedMs !== undefined && formatDuration(elapsedMs),
  ];
}
