// Charts are drawn in a fixed box that the browser stretches, with their labels outside it as ordinary text.
import { formatDuration, formatSize } from '../../base/units.js';
import type { StageStatus } from '../../engine/history/status.js';
import type { JobData } from '../status/jobs.js';
import { type Content, fill, h, styled, svg } from './dom.js';
import { toneOf } from './stage-graph.js';
import { legend, note, percent, section } from './widgets.js';

export const PLOT_WIDTH = 1000;
const PLOT_HEIGHT = 100;
const SECOND_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
const STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...SECOND_STEPS.map((seconds) => seconds * 1000)];

export const plot = (height: number, label: string, ...shapes: Content[]): SVGElement =>
  svg(
    'svg.plot',
    { viewBox: `0 0 ${PLOT_WIDTH} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    shapes,
  );

export const rectangle = (x: number, y: number, width: number, height: number): string =>
  `M${x.toFixed(2)} ${y.toFixed(2)}h${width.toFixed(2)}v${height.toFixed(2)}h${(-width).toFixed(2)}z`;

/** How far across an element the pointer is, from 0 to 1. */
export function fractionAcross(element: Element, event: MouseEvent): number {
  const { left, width } = element.getBoundingClientRect();
  return Math.min(1, Math.max(0, (event.clientX - left) / width));
}

export function timeAxis(fromMs: number, toMs: number, mostTicks: number): HTMLElement {
  const spanMs = toMs - fromMs;
  const stepMs = STEPS_MS.find((step) => spanMs / step <= mostTicks) ?? spanMs / mostTicks;
  const ticks: HTMLElement[] = [];
  for (let ms = Math.ceil(fromMs / stepMs) * stepMs; ms < fromMs + 0.96 * spanMs; ms += stepMs) {
    const label = ms < 60_000 || stepMs < 1000 ? `${ms / 1000} s` : formatDuration(ms).replace(/ 0 \w+$/, '');
    ticks.push(styled(h('span', {}, label), { left: percent((ms - fromMs) / spanMs) }));
  }
  return h('div.axis', {}, ticks);
}

export function rateChart({ bucketMs, series, elapsedMs }: JobData['rates'] & { elapsedMs: number }): Content {
  const lines = Object.entries(series).map(([name, bytes]) => ({
    name,
    rates: bytes.map((each) => (1000 * each) / bucketMs),
  }));
  const peak = Math.max(0, ...lines.flatMap(({ rates }) => rates));
  if (peak === 0) return undefined;
  const spanMs = Math.max(elapsedMs, series.input.length * bucketMs);
  const step = (PLOT_WIDTH * bucketMs) / spanMs;
  const shapes = lines.map(({ name, rates }) => {
    const steps = rates.map((rate) => `V${(PLOT_HEIGHT * (1 - rate / peak)).toFixed(1)}h${step.toFixed(3)}`);
    return svg(`path.line.${name}`, { d: `M0 ${PLOT_HEIGHT}${steps.join('')}V${PLOT_HEIGHT}` });
  });
  const chart = withReadout(plot(PLOT_HEIGHT, 'Rates over time', shapes), `Peak ${formatSize(peak)}/s`, (fraction) => {
    const bucket = Math.floor((fraction * spanMs) / bucketMs);
    const rates = lines.map(({ name, rates }) => `${name} ${formatSize(rates[bucket] ?? 0)}/s`);
    return `At ${formatDuration(bucket * bucketMs)}: ${rates.join(', ')}`;
  });
  return section(['Rates', legend(lines.map(({ name }) => [name, name]))], chart, timeAxis(0, spanMs, 6));
}

export function loadChart({ id, loads = [] }: StageStatus, stageIndex: number): Content {
  if (loads.length < 2) return undefined;
  const sizes = loads.map(({ bytes }) => bytes).sort((a, b) => a - b);
  const [median, most] = [sizes[(sizes.length - 1) >> 1]!, sizes.at(-1)!];
  const step = PLOT_WIDTH / loads.length;
  const bars = loads.map(({ bytes }, task) => {
    const height = (PLOT_HEIGHT * bytes) / (most || 1);
    // A bar is never too thin to see, or one heavy task among thousands would vanish.
    return rectangle((task + 0.1) * step, PLOT_HEIGHT - height, Math.max(2, 0.8 * step), height);
  });
  const describe = (task: number): string => {
    const { bytes, ms } = loads[task]!;
    return `${id}-${task} reads ${formatSize(bytes)}${ms === undefined ? '' : ` in ${formatDuration(ms)}`}`;
  };
  const chart = withReadout(
    plot(PLOT_HEIGHT, `Load of each ${id} task`, svg(`path.${toneOf(stageIndex)}`, { d: bars.join('') })),
    `Heaviest: ${describe(loads.findIndex(({ bytes }) => bytes === most))}. Median: ${formatSize(median)}.`,
    (fraction) => describe(Math.min(loads.length - 1, Math.floor(fraction * loads.length))),
  );
  const ends = h('div.spread.note', {}, h('span', {}, `${id}-0`), h('span', {}, `${id}-${loads.length - 1}`));
  return section(`Load of each ${id} task`, chart, ends);
}

/** Puts a line above a chart that sums it up, or tells of what the pointer is on. */
function withReadout(chart: SVGElement, summary: string, describe: (fraction: number) => string): Content {
  const readout = note(summary);
  chart.onpointermove = (event) => fill(readout, describe(fractionAcross(chart, event)));
  chart.onpointerleave = () => fill(readout, summary);
  return [h('div.readout', {}, readout), chart];
}
