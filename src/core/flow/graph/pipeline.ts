// A flow as a graph. Narrow steps join up into pipelines, which run as one stage with nothing stored between the steps,
// and pipelines meet at exchanges. Nodes never change, so any of them may be used in several places.
import assert from 'node:assert';
import type { CodeRef, TaskPolicy, TaskSpec } from '../../engine/plan.js';
import type { SortSide } from '../../shuffle/reader.js';
import type { Routing } from './step.js';

export interface Step {
  /** As `explain` shows it. Its first word may name the stage. */
  label: string;
  /** A `StepFunction`. */
  code: CodeRef;
  reads?: readonly Read[];
  /** How often it calls `task.sorter`. */
  sorters?: number;
  /** Whether it keeps a table or the like, and so needs a share of the task's memory. */
  holdsMemory?: boolean;
  /** Whether its arguments say all that it does, so that `mr resume` may reuse its work. Not so if it runs a script. */
  isResumable?: boolean;
}

/** The partition with the task's own number, every record, or the `StageResult` of each task that wrote them. */
export interface Read {
  kind: 'partition' | 'broadcast' | 'results';
  /** Several exchanges must have one spec. Equal keys then come in their order. */
  from: Exchange | readonly Exchange[];
}

export type ExchangeSpec = Routing & {
  /** Default: `none`. A range is always sorted. */
  sort?: SortSide;
  /** Whether the records stay until they are released, rather than until they have been read. */
  keep?: boolean;
  policy?: TaskPolicy;
};

/** A line of steps, which becomes a stage. */
export interface Branch {
  tasks: number | readonly TaskSpec[];
  steps: readonly Step[];
}

export class Pipeline {
  /** A union has several branches, and its tasks are theirs, one after another. */
  private constructor(readonly branches: readonly Branch[]) {}

  static source(step: Step, tasks: number | readonly TaskSpec[]): Pipeline {
    return new Pipeline([{ tasks, steps: [step] }]);
  }

  static union(pipelines: readonly Pipeline[]): Pipeline {
    return new Pipeline(pipelines.flatMap((pipeline) => pipeline.branches));
  }

  get tasks(): number {
    return this.branches.reduce((sum, branch) => sum + tasksOf(branch), 0);
  }

  /** A union can neither read by partition nor write parts: pass it through an exchange by task first. */
  get isUnion(): boolean {
    return this.branches.length > 1;
  }

  pipe(step: Step): Pipeline {
    for (const { kind, from } of step.reads ?? []) {
      const matches = [from].flat().every(({ partitions }) => partitions === this.tasks);
      assert(kind !== 'partition' || (!this.isUnion && matches), 'the partitions do not match');
    }
    return new Pipeline(this.branches.map(({ tasks, steps }) => ({ tasks, steps: [...steps, step] })));
  }

  /** `writer` turns batches into records, and gives them to `context.shuffle()`. */
  exchange(writer: Step, spec: ExchangeSpec): Exchange {
    return new Exchange(this.pipe(writer), spec);
  }
}

/** Records between stages. Equal keys are read in the order of the tasks that wrote them. */
export class Exchange {
  constructor(
    readonly pipeline: Pipeline,
    readonly spec: ExchangeSpec,
  ) {}

  get partitions(): number {
    return this.spec.by === 'task' ? this.pipeline.tasks : this.spec.partitions;
  }

  /** A task for each partition, which is the step's input 0. The step's own `reads` follow it. */
  read(step: Step): Pipeline {
    const reads: Read[] = [{ kind: 'partition', from: this }, ...(step.reads ?? [])];
    return Pipeline.source({ ...step, reads }, this.partitions);
  }
}

export function tasksOf({ tasks }: Branch): number {
  return typeof tasks === 'number' ? tasks : tasks.length;
}
