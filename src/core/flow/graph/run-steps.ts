// The task of every stage of a flow or query: pulls batches through its steps.
import type { Task } from '../../engine/task.js';
import { KeySampler } from '../../jobs/total-order.js';
import { HashPartitioner, type Partitioner, PrefixPartitioner } from '../../shuffle/partitioner.js';
import type { RecordSink, Records } from '../../shuffle/records.js';
import type { StageArgs, StageResult, StepContext, StepFunction } from './step.js';

export async function runSteps(task: Task, args: StageArgs): Promise<StageResult> {
  const index = args.firstIndex + task.index;
  const sampler = args.routing?.by === 'range' ? new KeySampler(args.tasks) : undefined;
  const meter = new Meter();
  const shuffle: StepContext['shuffle'] = (combine) => {
    const sink = task.shuffle(partitionerFor(args, index), combine);
    return meter.before(sampler ? sampler.before(sink) : sink);
  };
  let output: unknown = noBatches();
  for (const { code, firstInput } of args.steps) {
    const context: StepContext = {
      task,
      index,
      memoryBytes: Math.floor(task.memoryBytes / args.memoryShares),
      read: (input = 0) => task.read(firstInput + input),
      inputBytes: (input = 0) => task.inputBytes(firstInput + input),
      results: (input = 0) => task.results(firstInput + input),
      shuffle,
    };
    const step = (await task.load(code.module))[code.export] as StepFunction;
    output = step(output as AsyncIterable<unknown>, code.args, context);
  }
  const value = await output;
  return { ...sampler?.finish(), value, bytes: meter.bytes, records: meter.records };
}

async function* noBatches(): AsyncGenerator<never> {}

function partitionerFor({ routing, tasks }: StageArgs, index: number): Partitioner | undefined {
  switch (routing?.by) {
    case 'hash':
      return new HashPartitioner(routing.partitions * (routing.buckets ?? 1));
    case 'prefix':
      return new PrefixPartitioner(routing.partitions);
    case 'task':
      return { buckets: tasks, bucketOf: () => index };
    default:
      return undefined;
  }
}

class Meter {
  bytes = 0;
  records = 0;

  before(next: RecordSink): RecordSink {
    return {
      add: (records: Records) => {
        this.records += records.count;
        if (records.count > 0) this.bytes += records.bounds[3 * records.count - 1]! - records.bounds[0]!;
        next.add(records);
      },
    };
  }
}
