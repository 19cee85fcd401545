// What the coordinator and the executors say to each other. Spark carries it as bytes, in V8's serialization.
import type { PartTarget } from '../../io/sinks/sink.js';
import type { SortSide } from '../../shuffle/reader.js';
import type { AttemptEnded } from '../events.js';
import type { Stage, StageInput } from '../plan.js';
import type { TaskFailure, TaskOutput } from '../protocol.js';
import type { Parcel } from './parcels.js';

/** The same for every task of a stage. */
export interface StageOrder {
  jobId: string;
  memoryBytes: number;
  stage: Stage & { tasks: number };
  number: number;
  inputs: (RecordInput | { results: unknown[] })[];
  /** `report`: the parts are for standard output, and come back in the report. */
  target: PartTarget | 'report' | undefined;
  parcels: readonly Parcel[];
}

export interface RecordInput {
  kind: Exclude<StageInput['kind'], 'results'>;
  /** By their numbers. */
  stages: number[];
  sort: SortSide;
}

/** Of one Spark task, within which the code runs as often as its policy allows. */
export interface TaskReport {
  attempts: { startedAgoMs: number; endedAgoMs: number; end: AttemptEnded }[];
  warnings: string[];
  /** Its runs are left out, since Spark has their records. */
  output?: TaskOutput;
  failure?: TaskFailure;
  partitionBytes: Float64Array;
  printed: Uint8Array[];
}
