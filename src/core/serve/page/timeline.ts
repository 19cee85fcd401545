// Every attempt as a bar in its worker's lane. The bars of one colour are a single path, so 10,000 of them cost the
// browser a handful of elements.
import { formatCount, formatDuration, plural } from '../../base/units.js';
import type { JobStatus } from '../../engine/history/status.js';
import type { Attempt } from '../status/jobs.js';
import { fractionAcross, PLOT_WIDTH, plot, rectangle, timeAxis } from './charts.js';
import { fill, h, styled, svg } from './dom.js';
import { toneOf } from './stage-graph.js';
import { legend, note, percent } from './widgets.js';

const LANE_PIXELS = 24;
/** What went wrong is drawn last and in this order, and is never thinner than this, out of PLOT_WIDTH. */
const UNUSUAL = ['cancelled', 'backup', 'retry', 'failed'];
const UNUSUAL_WIDTH = 3;
const MOST_STAGES_IN_LEGEND = 6;

export class Timeline {
  private readonly legend = h('div');
  private readonly readout = note();
  private readonly labels = h('div.lanes');
  private readonly bars = h('div');
  private readonly selection = h('div.selection');
  private readonly surface = h('div.surface', {}, this.bars, this.selection);
  private readonly axis = h('div');
  readonly element = h(
    'div',
    {},
    h('div.spread.readout', {}, this.readout, this.legend),
    h('div.timeline', {}, this.labels, h('div', {}, this.surface, this.axis)),
  );
  private attempts: Attempt[] = [];
  private workers: number[] = [];
  private tones = new Map<string, string>();
  private elapsedMs = 0;
  private zoom: [fromMs: number, toMs: number] | undefined;
  private draggedFrom: number | undefined;

  constructor(private readonly onChoose: (attempt: Attempt | undefined) => void) {
    const { surface } = this;
    surface.onpointerdown = (event) => {
      this.draggedFrom = fractionAcross(surface, event);
      surface.setPointerCapture(event.pointerId);
    };
    surface.onpointermove = (event) => this.point(event);
    surface.onpointerup = (event) => this.release(event);
    surface.onpointerleave = () => this.showHint();
    surface.ondblclick = () => this.zoomTo(undefined);
  }

  show(attempts: Attempt[], { stages, elapsedMs }: JobStatus): void {
    this.attempts = attempts;
    this.elapsedMs = Math.max(1, elapsedMs);
    this.workers = [...new Set(attempts.map(({ worker }) => worker))].sort((a, b) => a - b);
    this.tones = new Map(stages.map(({ id }, i) => [id, toneOf(i)]));
    const named = stages.length > MOST_STAGES_IN_LEGEND ? [] : stages.map(({ id }, i) => [toneOf(i), id] as const);
    const unusual = UNUSUAL.flatMap((tone) => {
      const count = attempts.filter((attempt) => this.toneOf(attempt) === tone).length;
      return count > 0 ? [[tone, `${tone} ${formatCount(count)}`] as const] : [];
    });
    fill(this.legend, legend([...named, ...unusual]));
    fill(
      this.labels,
      this.workers.map((worker) => note(`worker ${worker}`)),
    );
    this.draw();
  }

  private get range(): [fromMs: number, toMs: number] {
    return this.zoom ?? [0, this.elapsedMs];
  }

  private toneOf({ outcome, kind, stage }: Attempt): string {
    if (outcome === 'failed' || outcome === 'lost') return 'failed';
    if (kind !== 'first') return kind;
    return outcome === 'cancelled' ? outcome : this.tones.get(stage)!;
  }

  /** Where a bar starts and ends, out of PLOT_WIDTH. */
  private spanOf(attempt: Attempt): [left: number, right: number] {
    const [fromMs, toMs] = this.range;
    const place = (ms: number): number => (PLOT_WIDTH * (ms - fromMs)) / (toMs - fromMs);
    const [left, right] = [place(attempt.startedAt), place(attempt.endedAt ?? this.elapsedMs)];
    return [left, UNUSUAL.includes(this.toneOf(attempt)) ? Math.max(right, left + UNUSUAL_WIDTH) : right];
  }

  private draw(): void {
    const paths = new Map([...this.tones.values(), 'divider', ...UNUSUAL].map((tone) => [tone, '']));
    const add = (tone: string, shape: string): unknown => paths.set(tone, paths.get(tone) + shape);
    for (const attempt of this.attempts) {
      const [left, right] = this.spanOf(attempt);
      if (right < 0 || left > PLOT_WIDTH) continue;
      const tone = this.toneOf(attempt);
      const margin = UNUSUAL.includes(tone) ? 1 : 4;
      const top = this.workers.indexOf(attempt.worker) * LANE_PIXELS + margin;
      const height = LANE_PIXELS - 2 * margin;
      add(tone, rectangle(left, top, right - left, height));
      // A worker starts an attempt while it finishes the last, so their bars overlap.
      if (right - left > 4) add('divider', rectangle(left, top, 1, height));
    }
    const height = this.workers.length * LANE_PIXELS;
    const shapes = [...paths].map(([tone, d]) => d && svg(`path.${tone}`, { d }));
    styled(fill(this.bars, plot(height, 'Attempts over time', shapes)), { height: `${height}px` });
    fill(this.axis, timeAxis(...this.range, 10));
    if (!this.surface.matches(':hover')) this.showHint();
  }

  private showHint(): void {
    const zooming = this.zoom ? 'double-click to zoom out' : 'drag to zoom';
    fill(this.readout, `${plural(this.attempts.length, 'attempt')}. Click one for its standard error, or ${zooming}.`);
  }

  private point(event: PointerEvent): void {
    if (this.draggedFrom !== undefined) {
      const fraction = fractionAcross(this.surface, event);
      const [left, width] = [Math.min(fraction, this.draggedFrom), Math.abs(fraction - this.draggedFrom)];
      styled(this.selection, { left: percent(left), width: percent(width) });
    }
    const attempt = this.attemptAt(event);
    if (attempt) fill(this.readout, this.describe(attempt));
    else this.showHint();
  }

  private describe({ task, kind, outcome, startedAt, endedAt = this.elapsedMs }: Attempt): string {
    return `${task}${kind === 'first' ? '' : ` (${kind})`}: ${outcome}, ${formatDuration(endedAt - startedAt)}`;
  }

  private release(event: PointerEvent): void {
    const end = fractionAcross(this.surface, event);
    const start = this.draggedFrom ?? end;
    this.draggedFrom = undefined;
    styled(this.selection, { width: '0' });
    const [fromMs, toMs] = this.range;
    const timeAt = (fraction: number): number => fromMs + fraction * (toMs - fromMs);
    if (Math.abs(end - start) < 0.005) this.onChoose(this.attemptAt(event));
    else this.zoomTo([timeAt(Math.min(start, end)), timeAt(Math.max(start, end)) + 1]);
  }

  private zoomTo(range: [number, number] | undefined): void {
    this.zoom = range;
    this.draw();
    this.showHint();
  }

  /** The one that is drawn on top. */
  private attemptAt(event: PointerEvent): Attempt | undefined {
    const x = PLOT_WIDTH * fractionAcross(this.surface, event);
    const worker = this.workers[Math.floor((event.clientY - this.surface.getBoundingClientRect().top) / LANE_PIXELS)];
    const layerOf = (attempt: Attempt): number => UNUSUAL.indexOf(this.toneOf(attempt));
    const hits = this.attempts.filter((attempt) => {
      const [left, right] = this.spanOf(attempt);
      return attempt.worker === worker && left <= x && x <= right;
    });
    return hits.sort((a, b) => layerOf(a) - layerOf(b)).at(-1);
  }
}
