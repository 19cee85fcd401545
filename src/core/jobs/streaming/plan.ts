// A streaming job: executables for mapper, combiner and reducer, each of which may be left out.
import { SengiError } from '../../base/errors.js';
import { formatCount, MIB } from '../../base/units.js';
import type { Job } from '../../engine/job.js';
import type { Plan, Stage } from '../../engine/plan.js';
import { type Codec, checkWritable } from '../../formats/compression.js';
import { findInputs, type InputFile } from '../../io/inputs.js';
import type { Location } from '../../io/location.js';
import type { SinkSpec } from '../../io/sinks/sink.js';
import { estimatedBytes, planSplits, type Split, wholeFile } from '../../io/splits.js';
import { withJobEnvironment } from '../scripts/environment.js';
import { asksForInputFile, scriptVersion } from '../scripts/preflight.js';
import type { Script } from '../scripts/run-script.js';
import { splitTasks } from '../split-tasks.js';
import { boundsStage, defaultSortedParts, totalOrderStages } from '../total-order.js';
import { type KeyOptions, keySpecOf } from './key-spec.js';
import type { MapArgs, ReduceArgs, SampleArgs } from './tasks.js';

const MAX_REDUCERS = 100_000;

/** Below this, sampling for a single part costs more than scattering saves. */
const MIN_SAMPLED_BYTES = 16 * MIB;

export interface StreamingJob extends KeyOptions {
  inputs: readonly Location[];
  output: SinkSpec;
  mapper?: Script | undefined;
  combiner?: Script | undefined;
  reducer?: Script | undefined;
  /** 0 writes the mapper's output as it is. Default: one, or by the input's size for a total order without a reducer. */
  reducers?: number | undefined;
  /** Every key of a part sorts before those of the next. */
  totalOrder?: boolean | undefined;
  /** Leaves out the first line of each file. */
  skipHeader?: boolean | undefined;
  /** Compresses the parts. */
  codec?: Codec | undefined;
  splitBytes?: number | undefined;
  wholeFiles?: boolean | undefined;
}

export async function planStreaming(job: Job, spec: StreamingJob): Promise<Plan> {
  checkOptions(spec);
  return planOverFiles(await findInputs(job.storage, spec.inputs), spec);
}

/** `prefix` goes before each stage's id, for a job that runs several such plans. */
export function planOverFiles(files: readonly InputFile[], spec: StreamingJob, prefix = ''): Plan {
  const { output: sink, skipHeader, codec } = spec;
  const splits = planSplits(files, { ...spec, shareTasks: !(spec.mapper && asksForInputFile(spec.mapper)) });
  const bytes = estimatedBytes(files.map(wholeFile));
  const partitions = spec.reducers ?? (spec.totalOrder && !spec.reducer ? defaultSortedParts(bytes) : 1);
  const keys = keySpecOf(spec, Boolean(spec.reducer || spec.combiner || !spec.totalOrder));
  const [mapper, combiner, reducer] = [spec.mapper, spec.combiner, spec.reducer].map(
    (script) => script && withJobEnvironment(script, splits.length, partitions),
  );
  const stage = (name: string, args: MapArgs | ReduceArgs | SampleArgs, scripts: (Script | undefined)[]) => ({
    id: prefix + name,
    code: { module: 'streaming', export: name, args },
    policy: { backups: !scripts.some(Boolean) },
    resumeKey: JSON.stringify([keys, skipHeader, codec, scripts.map((script) => script && scriptVersion(script))]),
  });
  const map = (destination: MapArgs['destination']): Stage => ({
    ...stage('map', { mapper, combiner, keys, skipHeader, destination }, [spec.mapper, spec.combiner]),
    tasks: splitTasks(splits),
    sorters: combiner ? 1 : 0,
  });
  if (partitions === 0) return [{ ...map({ kind: 'parts', codec }), sink }];

  const stages: Stage[] = [];
  if (spec.totalOrder && canSample(spec, splits) && (partitions > 1 || bytes >= MIN_SAMPLED_BYTES)) {
    const sample = { ...stage('sample', { keys, jobBytes: bytes }, []), tasks: splitTasks(splits, 0) };
    const bounds = boundsStage(`${prefix}bounds`, [sample.id], partitions);
    stages.push(sample, bounds, {
      ...map({ kind: 'ranges' }),
      inputs: [{ kind: 'results', from: [bounds.id] }],
      shuffle: { partitions, sort: 'reduce' },
    });
  } else if (spec.totalOrder && partitions > 1) {
    const source: Stage = { ...map({ kind: 'sampler' }), shuffle: { partitions: 1, sort: 'none' } };
    stages.push(source, ...totalOrderStages([source], partitions));
  } else {
    stages.push({ ...map({ kind: 'hash', partitions }), shuffle: { partitions, sort: 'map' } });
  }
  const reduce: Stage = {
    ...stage('reduce', { reducer, keys, codec }, [spec.reducer]),
    tasks: partitions,
    inputs: [{ kind: 'partition', from: [stages.at(-1)!.id] }],
    sink,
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

/** Refuses what cannot run, before any input is read. */
export function checkOptions(spec: StreamingJob): void {
  const { reducers = 1, reducer, combiner, totalOrder, sortBy, sortValues, partitionBy, codec } = spec;
  checkReducerCount(reducers);
  keySpecOf(spec, true);
  if (codec) checkWritable(codec);
  if (codec && spec.output.location.kind === 'table')
    throw new SengiError('USAGE', '--compress is for files, not tables');
  if (spec.splitBytes === 0) throw new SengiError('USAGE', 'a split cannot be empty');
  const sorts = totalOrder || sortBy || sortValues || partitionBy;
  const unused = (reducer && 'the reducer') ?? (combiner && 'the combiner') ?? (sorts && 'the sort');
  if (reducers === 0 && unused) {
    throw new SengiError('USAGE', `with no reducers the mapper's output is final, so ${unused} would never run`, {
      remedy: 'Leave out --reducers 0.',
    });
  }
}

export function checkReducerCount(reducers: number): void {
  if (!Number.isInteger(reducers) || reducers < 0 || reducers > MAX_REDUCERS) {
    throw new SengiError('USAGE', `a job can have from 0 to ${formatCount(MAX_REDUCERS)} reducers, not ${reducers}`);
  }
}
