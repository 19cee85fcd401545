// The stages of a job from left to right, each in the column after the last one that it reads.
import { formatCount, formatDuration, formatSize } from '../../base/units.js';
import type { StageStatus } from '../../engine/history/status.js';
import { type Content, h, styled, svg } from './dom.js';
import { empty, meter, note } from './widgets.js';

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [208, 76, 44, 16];
const TONES = 6;

/** A stage has one colour all over the page. */
export const toneOf = (stageIndex: number): string => `tone-${stageIndex % TONES}`;

export function stageGraph({ stages, elapsedMs }: { stages: StageStatus[]; elapsedMs: number }): Content {
  if (stages.length === 0) return empty('The job has no stages.');
  const places = new Map<string, { column: number; x: number; y: number }>();
  const heights: number[] = [];
  for (const { id, reads } of stages) {
    const column = Math.max(0, ...reads.map((read) => (places.get(read)?.column ?? -1) + 1));
    const y = heights[column] ?? 0;
    places.set(id, { column, x: column * (WIDTH + GAP_X), y });
    heights[column] = y + HEIGHT + GAP_Y;
  }
  const edges = stages.flatMap(({ id, reads }) =>
    reads.filter((read) => places.has(read)).map((read) => edge(places.get(read)!, places.get(id)!)),
  );
  const nodes = stages.map((stage, i) => {
    const { x, y } = places.get(stage.id)!;
    return styled(node(stage, i, elapsedMs), {
      left: `${x}px`,
      top: `${y}px`,
      width: `${WIDTH}px`,
      height: `${HEIGHT}px`,
    });
  });
  const size = { width: heights.length * (WIDTH + GAP_X) - GAP_X, height: Math.max(...heights) - GAP_Y };
  return h('div.graph', {}, svg('svg', size, edges), nodes);
}

function edge(from: { x: number; y: number }, to: { x: number; y: number }): SVGElement {
  const [startX, startY, endY] = [from.x + WIDTH, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const bend = to.x - GAP_X / 2;
  const curve = `M${startX} ${startY}H${to.x - GAP_X}C${bend} ${startY} ${bend} ${endY} ${to.x - 2} ${endY}`;
  return svg('path.edge', { d: `${curve}m-6 -4l6 4l-6 4` });
}

function node(stage: StageStatus, index: number, elapsedMs: number): HTMLElement {
  const { id, finished, tasks, reused, fractionDone, inputBytes, startedAt, endedAt = elapsedMs } = stage;
  const figures = [
    inputBytes !== undefined && formatSize(inputBytes),
    startedAt !== undefined && formatDuration(Math.max(0, endedAt - startedAt)),
    reused > 0 && `${formatCount(reused)} kept`,
  ];
  return h(
    'div.stage',
    { title: id },
    h('div.spread', {}, h('strong', {}, id), note(`${formatCount(finished)}/${formatCount(tasks)} tasks`)),
    meter(fractionDone, toneOf(index)),
    note(figures.filter(Boolean).join(' · ') || 'waiting'),
  );
}
