// Runs pipelines on one job, one action after another, and decides how long their exchanges stay.
import type { Job } from '../../engine/job.js';
import type { SinkSpec } from '../../io/sinks/sink.js';
import { explainPlan } from './explain.js';
import type { Exchange, Pipeline } from './pipeline.js';
import { Planner, type PlannerOptions } from './planner.js';
import type { StageResult } from './step.js';

/** A loop reads what its last few actions wrote. Anything older is removed, and computed again if it is wanted. */
const REMEMBERED_ACTIONS = 4;

export interface RunOptions {
  /** Where the last step's parts go. */
  sink?: SinkSpec | undefined;
  /** Whether later actions are likely to read the same exchanges, as in a loop. If not, each is removed once read. */
  continues?: boolean | undefined;
}

export class PipelineRunner {
  private readonly planner: Planner;
  /** The number of the action that last used each exchange that did not ask to be kept. */
  private readonly lastUses = new Map<Exchange, number>();
  private actions = 0;
  private running = 0;

  constructor(
    readonly job: Job,
    options: PlannerOptions = {},
  ) {
    this.planner = new Planner(options, (exchange) => {
      if (!exchange.spec.keep) this.lastUses.set(exchange, this.actions);
    });
  }

  /** Runs a pipeline and all that it needs. Returns what its last step returned in each task. */
  async run(pipeline: Pipeline, { sink, continues = false }: RunOptions = {}): Promise<unknown[]> {
    this.planner.keepsAll = continues;
    const results = await this.runPlanned(this.planner.addPipeline(pipeline, sink));
    return results.map((result) => result.value);
  }

  /** Writes an exchange now, so that what follows can be chosen by its size. Give it `keep`, and release it later. */
  materialize(exchange: Exchange): Promise<StageResult[]> {
    this.planner.keepsAll = false;
    return this.runPlanned(this.planner.addExchange(exchange).writers);
  }

  /** Removes an exchange's records. Not while an action is running. */
  release(exchange: Exchange): void {
    for (const id of this.planner.plannedAs(exchange)?.holders ?? []) this.job.drop(id);
    this.lastUses.delete(exchange);
  }

  /** Lines that describe the stages which `run` would add. They count as run, so do not mix the two. */
  explain(pipeline: Pipeline): string[] {
    this.planner.addPipeline(pipeline);
    return explainPlan(this.planner.takePlan(), (id) => this.planner.branchOf(id));
  }

  private async runPlanned(stageIds: readonly string[]): Promise<StageResult[]> {
    this.actions++;
    this.running++;
    try {
      await this.job.run(this.planner.takePlan());
    } finally {
      this.running--;
    }
    for (const [exchange, action] of this.lastUses) {
      if (this.running === 0 && action < this.actions - REMEMBERED_ACTIONS) this.release(exchange);
    }
    return stageIds.flatMap((id) => this.job.resultsOf(id) as StageResult[]);
  }
}
