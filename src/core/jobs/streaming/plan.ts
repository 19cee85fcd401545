// A streaming job: executables for mapper, combiner and reducer, each of which may be left out.
import { SengiError } from '../../base/errors.js';
import { formatCount, MIB } from '../../base/units.js';
import type { Job } from '../../engine/job.js';
import type { Plan, Stage, TaskPolicy } from '../../engine/plan.js';
import { findInputs } from '../../io/inputs.js';
import type { Location } from '../../io/location.js';
import type { SinkSpec } from '../../io/sinks/sink.js';
import { estimatedBytes, planSplits, type Split } from '../../io/splits.js';
import type { Script } from '../scripts/run-script.js';
import { splitTasks } from '../split-tasks.js';
import { boundsStage, defaultSortedParts, totalOrderStages } from '../total-order.js';
import type { MapArgs, ReduceArgs } from './tasks.js';

const MAX_REDUCERS = 100_000;

/** Below this, sampling for a single part costs more than scattering saves. */
const MIN_SAMPLED_BYTES = 16 * MIB;

export interface StreamingJob {
  inputs: readonly Location[];
  output: SinkSpec;
  mapper?: Script | undefined;
  combiner?: Script | undefined;
  reducer?: Script | undefined;
  /** 0 writes the mapper's output as it is. Default: one, or by the input's size for a total order without a reducer. */
  reducers?: number | undefined;
  /** Every key of a part sorts before those of the next. */
  totalOrder?: boolean | undefined;
  splitBytes?: number | undefined;
  policy?: TaskPolicy | undefined;
}

export async function planStreaming(job: Job, spec: StreamingJob): Promise<Plan> {
  checkReducers(spec);
  const splits = planSplits(await findInputs(job.storage, spec.inputs), spec);
  const { mapper, combiner, reducer, output: sink, policy } = spec;
  const map = (args: Pick<MapArgs, 'destination'>): Stage => ({
    id: 'map',
    code: { module: 'streaming', export: 'map', args: { mapper, combiner, ...args } satisfies MapArgs },
    tasks: splitTasks(splits),
    sorters: combiner ? 1 : 0,
    policy,
  });
  if (spec.reducers === 0) return [{ ...map({ destination: 'parts' }), sink }];

  const bytes = estimatedBytes(splits.flat());
  const partitions = spec.reducers ?? (spec.totalOrder && !reducer ? defaultSortedParts(bytes) : 1);
  const stages: Stage[] = [];
  if (spec.totalOrder && canSample(spec, splits) && (partitions > 1 || bytes >= MIN_SAMPLED_BYTES)) {
    stages.push(
      { id: 'sample', code: { module: 'streaming', export: 'sample', args: bytes }, tasks: splitTasks(splits, 0) },
      boundsStage('bounds', ['sample'], partitions),
      {
        ...map({ destination: 'ranges' }),
        inputs: [{ kind: 'results', from: ['bounds'] }],
        shuffle: { partitions, sort: 'reduce' },
      },
    );
  } else if (spec.totalOrder && partitions > 1) {
    const source: Stage = { ...map({ destination: 'sampler' }), shuffle: { partitions: 1, sort: 'none' } };
    stages.push(source, ...totalOrderStages([source], partitions));
  } else {
    stages.push({ ...map({ destination: 'hash' }), shuffle: { partitions, sort: 'map' } });
  }
  const reduce: Stage = {
    id: 'reduce',
    code: { module: 'streaming', export: 'reduce', args: { reducer } satisfies ReduceArgs },
    tasks: partitions,
    inputs: [{ kind: 'partition', from: [stages.at(-1)!.id] }],
    sink,
    policy,
  };
  return [...stages, reduce];
}

/** Whether the keys can be seen by glancing at the input here and there. */
function canSample({ mapper, combiner }: StreamingJob, splits: readonly Split[]): boolean {
  return (
    !mapper &&
    !combiner &&
    splits.every((split) => split.every(({ file }) => !file.codec && file.source.kind !== 'table'))
  );
}

function checkReducers({ reducers = 1, reducer, combiner, totalOrder }: StreamingJob): void {
  if (!Number.isInteger(reducers) || reducers < 0 || reducers > MAX_REDUCERS) {
    throw new SengiError('USAGE', `a job can have from 0 to ${formatCount(MAX_REDUCERS)} reducers, not ${reducers}`);
  }
  const unused = (reducer && 'the reducer') ?? (combiner && 'the combiner') ?? (totalOrder && 'the sort');
  if (reducers === 0 && unused) {
    throw new SengiError('USAGE', `with no reducers the mapper's output is final, so ${unused} would never run`, {
      remedy: 'Leave out --reducers 0.',
    });
  }
}
