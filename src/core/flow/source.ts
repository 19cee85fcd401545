// A dataset as the planner sees it, and the steps and exchanges that its operators are made of.
import { SengiError } from '../base/errors.js';
import { formatCount, MIB } from '../base/units.js';
import { defaultSortedParts } from '../jobs/total-order.js';
import type { Shipment } from './closures/shipment.js';
import type { ExchangeSpec, Pipeline, Step } from './graph/pipeline.js';
import type * as steps from './steps/index.js';

export interface Source {
  pipeline: Pipeline;
  /** Of the files that it comes from. Only this decides how many partitions there are, never the machine. */
  bytes: number;
}

const MAX_PARTITIONS = 100_000;
const MAX_BUCKETS = 8192;

/** Short records take several times their size to sort, so buckets are made smaller while that costs nothing. */
const CHEAP_BUCKETS = 512;
const SMALL_BUCKET_BYTES = MIB / 8;

/** `shipment` is the user's function that the step runs, if it runs one. */
export function step(label: string, name: keyof typeof steps, args?: unknown, shipment?: Shipment): Step {
  return {
    label: shipment?.place ? `${label} ${shipment.place}` : label,
    code: { module: 'flow', export: name, args },
    isResumable: name !== 'pipe',
  };
}

export function partitionsFor(bytes: number, asked: number | undefined): number {
  if (asked === undefined) return defaultSortedParts(bytes);
  if (Number.isInteger(asked) && asked >= 1 && asked <= MAX_PARTITIONS) return asked;
  throw new SengiError('USAGE', `there can be from 1 to ${formatCount(MAX_PARTITIONS)} partitions, not ${asked}`);
}

/** Records are scattered into buckets of a megabyte or less, which are sorted within the cache. */
export function scattered(bytes: number, partitions: number): ExchangeSpec {
  const wanted = Math.max(Math.min(CHEAP_BUCKETS, bytes / SMALL_BUCKET_BYTES), Math.min(MAX_BUCKETS, bytes / MIB));
  const buckets = Math.max(1, Math.round(wanted / partitions));
  return { by: 'hash', partitions, buckets, sort: 'reduce' };
}

/** All the elements, in order, in one task. */
export function gathered(pipeline: Pipeline): Pipeline {
  if (pipeline.tasks === 1 && !pipeline.isUnion) return pipeline;
  return pipeline
    .exchange(step('write', 'writeElements'), { by: 'hash', partitions: 1 })
    .read(step('gather', 'readElements'));
}
