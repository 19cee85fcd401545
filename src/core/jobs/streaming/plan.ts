// A streaming job: executables for mapper, combiner and reducer, each of which may be left out or repeated.
import { SengiError } from '../../base/errors.js';
import { formatCount, GIB, MIB } from '../../base/units.js';
import type { Job } from '../../engine/job.js';
import type { Plan, Stage } from '../../engine/plan.js';
import { type Codec, checkWritable } from '../../formats/compression.js';
import { findInputs, type InputFile } from '../../io/inputs.js';
import type { Location } from '../../io/location.js';
import type { SinkSpec } from '../../io/sinks/sink.js';
import { estimatedBytes, planSplits, type Split, wholeFile } from '../../io/splits.js';
import { asksForInputFile, scriptVersion } from '../scripts/dependencies.js';
import { withJobEnvironment } from '../scripts/environment.js';
import type { Script } from '../scripts/run-script.js';
import { splitTasks } from '../split-tasks.js';
import { boundsStage, defaultSortedParts, totalOrderStages } from '../total-order.js';
import { type KeyOptions, keySpecOf } from './key-spec.js';
import type { SampleArgs, StepArgs } from './tasks.js';

const MAX_REDUCERS = 100_000;

/** Below this, sampling for a single part costs more than scattering saves. */
const MIN_SAMPLED_BYTES = 16 * MIB;

/** Beyond this, ranges grow in size and not in number. */
const MAX_RANGED_BYTES = 8 * GIB;

export interface StreamingJob extends KeyOptions {
  inputs: readonly Location[];
  output: SinkSpec;
  /** Mappers, combiners and reducers, in the order that lines pass through them. Each reducer has a shuffle before it. */
  scripts: readonly Script[];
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
  const { scripts, output: sink, totalOrder, skipHeader, codec } = spec;
  const [mapScripts = [], ...reduceScripts] = scriptsByStage(spec);
  const splits = planSplits(files, { ...spec, shareTasks: !mapScripts.some(asksForInputFile) });
  const bytes = estimatedBytes(files.map(wholeFile));
  const partitions = spec.reducers ?? (totalOrder && !scripts.some(hasRole('reducer')) ? defaultSortedParts(bytes) : 1);
  const keys = keySpecOf(spec, !totalOrder || !scripts.every(hasRole('mapper')));
  const stage = (name: string, code: string, args: StepArgs | SampleArgs, own: Script[]) => ({
    id: prefix + name,
    code: { module: 'streaming', export: code, args },
    policy: { backups: own.length === 0 },
    resumeKey: JSON.stringify([keys, skipHeader, codec, totalOrder, own.map((script) => scriptVersion(script))]),
  });
  const stages: Stage[] = [];
  /** Round 0 maps, and each later one reads the last stage. */
  const step = (round: number, destination: StepArgs['destination']): Stage => {
    const own = round === 0 ? mapScripts : reduceScripts[round - 1]!;
    const told = own.map((script) => withJobEnvironment(script, splits.length, partitions));
    const args = { scripts: told, keys, skipHeader, destination };
    const sorters = own.filter(hasRole('combiner')).length;
    if (round === 0) return { ...stage('map', 'map', args, own), tasks: splitTasks(splits), sorters };
    const name = reduceScripts.length > 1 ? `reduce${round}` : 'reduce';
    const inputs = [{ kind: 'partition', from: [stages.at(-1)!.id] }] as const;
    return { ...stage(name, 'reduce', args, own), tasks: partitions, sorters, inputs };
  };

  for (let round = 0; round < reduceScripts.length; round++) {
    const isOrdered = totalOrder && round === reduceScripts.length - 1;
    const isLarge = bytes >= MIN_SAMPLED_BYTES;
    // Sort fields seldom repeat, and such keys are sorted faster a range at a time, also within hashed partitions.
    const wantsRanges = isOrdered ? partitions > 1 || isLarge : partitions > 1 && isLarge && keys.sortKeys.length > 0;
    if (wantsRanges && round === 0 && mapScripts.length === 0 && canSample(splits)) {
      const hashed = isOrdered ? 1 : partitions;
      const sampled = {
        keys: isOrdered ? keys : { ...keys, groupKeys: keys.sortKeys.length },
        jobBytes: bytes,
        weight: isOrdered ? 1 : Math.min(1, MAX_RANGED_BYTES / bytes) / hashed,
      };
      const sample = { ...stage('sample', 'sample', sampled, []), tasks: splitTasks(splits, 0) };
      const bounds = boundsStage(`${prefix}bounds`, [sample.id], partitions / hashed);
      stages.push(sample, bounds, {
        ...step(round, { kind: 'ranges', partitions: hashed }),
        inputs: [{ kind: 'results', from: [bounds.id] }],
        shuffle: { partitions, sort: 'reduce' },
      });
    } else if (isOrdered && partitions > 1) {
      const source: Stage = { ...step(round, { kind: 'sampler' }), shuffle: { partitions: 1, sort: 'none' } };
      stages.push(source, ...totalOrderStages([source], partitions));
    } else {
      stages.push({ ...step(round, { kind: 'hash', partitions }), shuffle: { partitions, sort: 'map' } });
    }
  }
  return [...stages, { ...step(reduceScripts.length, { kind: 'parts', codec }), sink }];
}

const hasRole = (role: string) => (script: Script) => script.role === role;

/** Each reducer starts a stage, which also runs what follows it. Without a reducer the lines are still sorted once. */
function scriptsByStage({ scripts, reducers }: StreamingJob): Script[][] {
  const stages: Script[][] = [[]];
  for (const script of scripts) {
    if (script.role === 'reducer') stages.push([]);
    stages.at(-1)!.push(script);
  }
  return stages.length === 1 && reducers !== 0 ? [...stages, []] : stages;
}

/** Whether the keys can be seen by glancing at the input here and there. */
function canSample(splits: readonly Split[]): boolean {
  return splits.every((split) => split.every(({ file }) => !file.codec && file.source.kind !== 'table'));
}

/** Refuses what cannot run, before any input is read. */
export function checkOptions(spec: StreamingJob): void {
  const { scripts, reducers = 1, totalOrder, sortBy, sortValues, partitionBy, codec } = spec;
  checkReducerCount(reducers);
  keySpecOf(spec, true);
  if (codec) checkWritable(codec);
  if (codec && spec.output.location.kind === 'table')
    throw new SengiError('USAGE', '--compress is for files, not tables');
  const sorts = totalOrder || sortBy || sortValues || partitionBy;
  const unused = scripts.findLast((script) => script.role !== 'mapper')?.role ?? (sorts && 'sort');
  if (reducers === 0 && unused) {
    throw new SengiError('USAGE', `with no reducers the mapper's output is final, so the ${unused} would never run`, {
      remedy: 'Leave out --reducers 0.',
    });
  }
  if (scripts.some(hasRole('reducer')) && scripts.some(isStrayCombiner)) {
    throw new SengiError('USAGE', 'in a chain, a combiner must come just before a reducer');
  }
}

const isStrayCombiner = ({ role }: Script, i: number, all: readonly Script[]): boolean =>
  role === 'combiner' && all[i + 1]?.role !== 'reducer';

export function checkReducerCount(reducers: number): void {
  if (!Number.isInteger(reducers) || reducers < 0 || reducers > MAX_REDUCERS) {
    throw new SengiError('USAGE', `a job can have from 0 to ${formatCount(MAX_REDUCERS)} reducers, not ${reducers}`);
  }
}
