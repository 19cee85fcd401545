// One core of an executor. It takes Spark's tasks one after another and gives each to the scheduler and worker that a
// job on one machine has, so attempts, time-outs, logs and errors are the same there and here.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { SengiError } from '../../base/errors.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { SHIPPED_ROOT_VARIABLE } from '../../io/shipped.js';
import type { Sink } from '../../io/sinks/sink.js';
import { bytesIn, partitionOf } from '../../shuffle/reader.js';
import type { JobEvent } from '../events.js';
import { LocalRunner } from '../local-runner.js';
import type { TaskSpec } from '../plan.js';
import type { AssignedInput, TaskOutput } from '../protocol.js';
import { StageState, type TaskState } from '../stage-state.js';
import { Watchdog } from '../watchdog.js';
import { blocksOf, Inbox } from './blocks.js';
import { frameOf, readFrames } from './frames.js';
import type { StageOrder, TaskReport } from './messages.js';
import { unpack } from './parcels.js';

/** What the glue knows of a task. */
interface Header {
  index: number;
  attempt: number;
  /** Where Spark put the job's files, and where it keeps its own intermediate data. */
  files: string;
  scratch: string;
}

const END = frameOf(Buffer.alloc(0));

/**
 * A task comes as frames: its header, its stage's order, its spec, its blocks, and an empty frame. The answer is its own
 * blocks, an empty frame, and its report. This resolves as soon as `input` ends, even in the middle of a task.
 */
export async function serveTasks(input: AsyncIterable<Buffer>, write: (frame: Buffer) => Promise<void>): Promise<void> {
  const frames = readFrames(input);
  const next = async (): Promise<Buffer | undefined> => (await frames.next()).value;
  let slot: Slot | undefined;
  for (let first = await next(); first; ) {
    const [orderBytes, specBytes] = [await next(), await next()];
    if (!orderBytes || !specBytes) return;
    const header: Header = JSON.parse(first.toString());
    const order: StageOrder = deserialize(orderBytes);
    slot ??= new Slot(order, header);
    const inbox = new Inbox(join(slot.scratch, 'inbox'));
    for (let block = await next(); block?.length !== 0; block = await next()) {
      if (!block) return;
      inbox.add(block);
    }
    const following = next();
    const running = slot.run(order, header, deserialize(specBytes), inbox, write);
    first = await Promise.race([following, running.then(() => following)]);
  }
}

class Slot {
  readonly scratch: string;
  private readonly shipped: string;
  private readonly runner: LocalRunner;
  private events: (JobEvent & { at: number })[] = [];

  /** All that it leaves is removed when this process ends. */
  constructor({ jobId, memoryBytes }: StageOrder, { files, scratch }: Header) {
    this.scratch = disk.makeTemporaryDirectory(join(scratch, 'sengi-slot-'));
    this.shipped = join(scratch, `sengi-${jobId}`);
    process.env[SHIPPED_ROOT_VARIABLE] = this.shipped;
    const watchdog = new Watchdog();
    watchdog.watchPath(this.scratch);
    const emit = (event: JobEvent): void => {
      if (event.type !== 'attempt-log' && event.type !== 'attempt-progress')
        this.events.push({ ...event, at: performance.now() });
    };
    this.runner = new LocalRunner(
      { jobId, scratch: this.scratch, pipeDirectory: this.scratch, memoryBytes, watchdog, emit, onOutput() {} },
      {
        workers: 1,
        share: { allowance: () => 1, release() {} },
        isFixed: true,
        program: join(files, 'sengi-worker.cjs'),
        name: `x${randomBytes(8).toString('hex')}-`, // Parts from all executors share a directory.
      },
    );
  }

  async run(
    order: StageOrder,
    header: Header,
    spec: TaskSpec | undefined,
    inbox: Inbox,
    write: (frame: Buffer) => Promise<void>,
  ): Promise<void> {
    for (const parcel of order.parcels) unpack(parcel, header.files, this.shipped);
    const inputs = order.inputs.map((input) =>
      'results' in input ? input : { runs: inbox.runsFor(input, header.index), sort: input.sort },
    );
    const state = new LoneTask(order, header, spec, inputs);
    const { target } = order;
    state.sink = {
      target: target === 'report' ? { kind: 'local', directory: this.scratch } : target,
    } as Sink;
    const partitions = order.stage.shuffle?.partitions ?? 0;
    const report: TaskReport = {
      attempts: [],
      warnings: [],
      partitionBytes: new Float64Array(partitions),
      printed: [],
    };
    await this.runner.complete([state]).catch((error) => {
      if (!(error instanceof SengiError)) throw error;
      report.failure = { code: error.code, message: error.message, remedy: error.remedy };
    });
    inbox.close();

    const { output } = state.task;
    for (const block of blocksOf(output?.runs ?? [], order.number, header.index, partitions)) await write(block);
    if (output) this.addOutput(report, output, target === 'report');
    this.addEvents(report);
    await write(Buffer.concat([END, frameOf(serialize(report))]));
  }

  /** Removes its files. */
  private addOutput(report: TaskReport, { runs, ...rest }: TaskOutput, isPrinted: boolean): void {
    const { partitionBytes } = report;
    const printed = isPrinted ? rest.parts.map(({ staged }) => staged as string) : [];
    report.output = { ...rest, runs: [] };
    report.partitionBytes = partitionBytes.map((_, i) =>
      bytesIn(runs.map((run) => partitionOf(run, i, partitionBytes.length))),
    );
    report.printed = printed.map((path) => disk.readFile(path));
    for (const path of [...printed, ...runs.map((run) => run.path)]) disk.remove(path);
  }

  private addEvents(report: TaskReport): void {
    const now = performance.now();
    let startedAt = now;
    for (const { at, ...event } of this.events.splice(0)) {
      if (event.type === 'warning') report.warnings.push(event.message);
      else if (event.type === 'attempt-started') startedAt = at;
      else if (event.type === 'attempt-ended')
        report.attempts.push({ startedAgoMs: now - startedAt, endedAgoMs: now - at, end: event });
    }
  }
}

/** A stage of which only one task is this slot's business. */
class LoneTask extends StageState {
  readonly task: TaskState;

  constructor(
    { stage, number }: StageOrder,
    { index, attempt }: Header,
    spec: TaskSpec | undefined,
    private readonly inputs: AssignedInput[],
  ) {
    super(spec ? { ...stage, tasks: new Array(stage.tasks).fill(spec) } : stage, number, []);
    this.task = Object.assign(this.tasks[index]!, { attempts: attempt });
  }

  override get isComplete(): boolean {
    return this.task.output !== undefined;
  }

  override queueTasks(): void {
    this.pending = [this.task];
  }

  override inputsOf(): AssignedInput[] {
    return this.inputs;
  }
}
