// Turns pipelines into the engine's stages. An exchange is planned once for the whole job, so a later plan reads what
// an earlier one wrote, and the engine computes it again from its lineage if it is gone.
import assert from 'node:assert';
import { createHash } from 'node:crypto';
import { serialize } from 'node:v8';
import type { Plan, ShuffleSpec, Stage, StageInput, TaskPolicy } from '../../engine/plan.js';
import type { SinkSpec } from '../../io/sinks/sink.js';
import { totalOrderStages } from '../../jobs/total-order.js';
import { type Branch, type Exchange, type Pipeline, type Read, tasksOf } from './pipeline.js';
import type { Routing, StageArgs } from './step.js';

export interface PlannedExchange {
  /** The stages that run its pipeline, and those whose records its readers get. They differ for a range. */
  writers: string[];
  holders: string[];
}

export interface PlannerOptions {
  /** For every stage whose exchange does not say otherwise. */
  policy?: TaskPolicy | undefined;
  compress?: boolean | undefined;
}

export class Planner {
  /** Whether exchanges planned from now on are kept even if they do not ask for it. */
  keepsAll = false;
  private readonly exchanges = new Map<Exchange, PlannedExchange>();
  private readonly branches = new Map<string, Branch>();
  private readonly stages: Stage[] = [];

  /** `onUse` hears of each exchange that a new stage writes or reads. */
  constructor(
    private readonly options: PlannerOptions,
    private readonly onUse: (exchange: Exchange) => void,
  ) {}

  /** Adds the stages of a pipeline whose last step returns a result or writes parts, and returns their ids. */
  addPipeline(pipeline: Pipeline, sink?: SinkSpec): string[] {
    assert(!(sink && pipeline.isUnion), 'a union cannot write parts');
    return this.addBranches(pipeline, undefined, sink ? { sink } : {}).map((stage) => stage.id);
  }

  addExchange(exchange: Exchange): PlannedExchange {
    const planned = this.exchanges.get(exchange) ?? this.planExchange(exchange);
    this.exchanges.set(exchange, planned);
    this.onUse(exchange);
    return planned;
  }

  plannedAs(exchange: Exchange): PlannedExchange | undefined {
    return this.exchanges.get(exchange);
  }

  /** Undefined for the stages that put records in total order. */
  branchOf(stageId: string): Branch | undefined {
    return this.branches.get(stageId);
  }

  /** The stages added since the last call. */
  takePlan(): Plan {
    return this.stages.splice(0);
  }

  private planExchange(exchange: Exchange): PlannedExchange {
    const { pipeline, spec, partitions } = exchange;
    const { keep: isKept, sort = 'none', policy = this.options.policy, ...routing } = spec;
    const keep = isKept || this.keepsAll;
    const shuffle: ShuffleSpec = { partitions, sort, compress: this.options.compress };
    if (routing.by === 'range' && partitions > 1) {
      const unsorted = { ...shuffle, partitions: 1, sort: 'none' } as const;
      const writers = this.addBranches(pipeline, routing, { shuffle: unsorted, policy });
      const [bounds, ...holders] = totalOrderStages(writers, partitions);
      this.stages.push(bounds!, ...holders.map((stage) => ({ ...stage, keep })));
      return { writers: writers.map(({ id }) => id), holders: holders.map(({ id }) => id) };
    }
    if (routing.by === 'range') shuffle.sort = 'map';
    if (isAligned(exchange)) shuffle.partitions = 1;
    const isSingle = shuffle.partitions === 1 && routing.by !== 'hash';
    const ids = this.addBranches(pipeline, isSingle ? undefined : routing, { shuffle, keep, policy }).map(
      ({ id }) => id,
    );
    return { writers: ids, holders: ids };
  }

  private addBranches(pipeline: Pipeline, routing: Routing | undefined, ending: Partial<Stage>): Stage[] {
    let firstIndex = 0;
    return pipeline.branches.map((branch) => {
      const inputs: StageInput[] = [];
      const steps = branch.steps.map(({ code, reads = [] }) => {
        const firstInput = inputs.length;
        inputs.push(...reads.map((read) => this.inputFor(read)));
        return { code, firstInput };
      });
      const memoryShares = Math.max(1, branch.steps.filter((step) => step.holdsMemory).length);
      const args: StageArgs = { steps, memoryShares, firstIndex, tasks: pipeline.tasks, routing };
      firstIndex += tasksOf(branch);
      const stage: Stage = {
        id: `${this.branches.size + 1}.${/^\w*/.exec(branch.steps[0]!.label)![0]}`,
        code: { module: 'pipeline', export: 'runSteps', args },
        tasks: branch.tasks,
        inputs,
        sorters: branch.steps.reduce((sum, step) => sum + (step.sorters ?? 0), 0),
        policy: this.options.policy,
        resumeKey: branch.steps.every((step) => step.isResumable) ? digestOf(args) : undefined,
        ...ending,
      };
      this.branches.set(stage.id, branch);
      this.stages.push(stage);
      return stage;
    });
  }

  private inputFor({ kind, from }: Read): StageInput {
    const exchanges = [from].flat();
    const planned = exchanges.map((exchange) => this.addExchange(exchange));
    if (kind === 'results') return { kind, from: planned.flatMap(({ writers }) => writers) };
    const holders = planned.flatMap((each) => each.holders);
    return { kind: kind === 'partition' && isAligned(exchanges[0]!) ? 'aligned' : kind, from: holders };
  }
}

const digestOf = (args: StageArgs): string => createHash('sha256').update(serialize(args)).digest('hex');

/** Whether each reader takes all that one writer wrote, which the engine then tries to do on the same worker. */
const isAligned = ({ spec, pipeline }: Exchange): boolean => spec.by === 'task' && !pipeline.isUnion;
