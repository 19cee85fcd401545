// What lets a job be resumed. A task's fingerprint covers all that decides its output: its stage's `resumeKey`, its
// split, and the fingerprints of the tasks it reads. Finished tasks are saved under theirs, and a later run takes over
// those that match. The file is a series of frames, of which a damaged one ends the reading:
//
// 0            4           8
// | length u32 | crc32 u32 | [fingerprint, TaskOutput][] in V8's serialization |
import { createRequire } from 'node:module';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { nodeDisk as disk } from '../disk/node-disk.js';
import type { Sink } from '../io/sinks/sink.js';
import type { Storage } from '../io/storage.js';
import { appendTo, ifPresent, type JobFiles, type KeptData } from './history/files.js';
import { taskSpec } from './plan.js';
import type { TaskOutput } from './protocol.js';
import type { StageState } from './stage-state.js';

const HEADER_BYTES = 8;

interface Finished {
  state: StageState;
  index: number;
  output: TaskOutput;
  sink: Sink | undefined;
}

export class Checkpoints {
  /** What is held for the job, by this run and earlier ones. */
  readonly kept: KeptData;
  private readonly earlier = new Map<string, TaskOutput>();
  private readonly fingerprints = new Map<StageState, string[] | undefined>();
  private readonly unsaved: Finished[] = [];
  private saving = Promise.resolve();

  /** `onKeep` is told of a directory that must now outlive the process. */
  constructor(
    private readonly files: JobFiles,
    private readonly run: number,
    private readonly storage: Storage,
    private readonly onKeep: (directory: string) => void,
  ) {
    this.kept = (run > 1 && files.readKept()) || { directories: [], inStore: false, spools: [] };
    for (let earlier = 1; earlier < run; earlier++) this.load(files.pathOf('checkpoints', earlier));
  }

  /** The output of the same task in an earlier run. Its records may be gone, which reading them will show. */
  find(state: StageState, index: number): TaskOutput | undefined {
    const output = this.earlier.size > 0 ? this.earlier.get(this.fingerprintsOf(state)?.[index] ?? '') : undefined;
    return output?.parts.every((part) => state.sink?.canReuse?.(part)) ? output : undefined;
  }

  add(state: StageState, index: number): void {
    const { stage, sink, tasks } = state;
    if (stage.resumeKey === undefined || (sink && !sink.preserve)) return;
    this.unsaved.push({ state, index, output: tasks[index]!.output!, sink });
  }

  /** Saves what was added, after any earlier call. */
  save(): Promise<void> {
    this.saving = this.saving.catch(() => {}).then(() => this.write(this.unsaved.splice(0)));
    return this.saving;
  }

  /** Resolves when nothing is being saved, and drops the rest. */
  async stop(): Promise<void> {
    this.unsaved.length = 0;
    await this.saving.catch(() => {});
  }

  /** Holds the scratch directory, with the copies of piped input, and whatever the sinks hold. */
  keep(sinks: readonly Sink[] = []): void {
    const { kept, storage } = this;
    const staging = sinks.flatMap(({ target }) => (target.kind === 'local' ? target.directory : []));
    const directories = [storage.scratch, ...staging.filter((path) => !path.startsWith(`${storage.scratch}/`))];
    kept.directories = [...new Set([...kept.directories, ...directories])];
    kept.inStore ||= sinks.some(({ target }) => target.kind === 'store');
    kept.spools = storage.spools;
    this.files.writeKept(kept);
    for (const directory of directories) this.onKeep(directory);
  }

  private async write(all: Finished[]): Promise<void> {
    const finished = all.filter(({ state }) => this.fingerprintsOf(state));
    if (finished.length === 0) return;
    const sinks = [...new Set(finished.flatMap(({ sink }) => sink ?? []))];
    this.keep(sinks);
    for (const sink of sinks) {
      await sink.preserve!(finished.flatMap((each) => (each.sink === sink ? each.output.parts : [])));
    }
    const body = serialize(finished.map(({ state, index, output }) => [this.fingerprintsOf(state)![index], output]));
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUInt32LE(crc32(body), header.writeUInt32LE(body.length));
    appendTo(this.files.pathOf('checkpoints', this.run), Buffer.concat([header, body]));
  }

  private load(path: string): void {
    let rest = ifPresent(() => disk.readFile(path)) ?? Buffer.alloc(0);
    while (rest.length > HEADER_BYTES) {
      const body = rest.subarray(HEADER_BYTES, HEADER_BYTES + rest.readUInt32LE(0));
      if (body.length === 0 || crc32(body) !== rest.readUInt32LE(4)) return;
      for (const [fingerprint, output] of deserialize(body)) this.earlier.set(fingerprint, output);
      rest = rest.subarray(HEADER_BYTES + body.length);
    }
  }

  /** Undefined unless the stage and all that it reads have a `resumeKey`. */
  private fingerprintsOf(state: StageState): string[] | undefined {
    if (!this.fingerprints.has(state)) this.fingerprints.set(state, this.computeFingerprints(state));
    return this.fingerprints.get(state);
  }

  private computeFingerprints({ stage, sources, tasks }: StageState): string[] | undefined {
    const read = sources.map((stages) => stages.map((source) => this.fingerprintsOf(source)));
    if (stage.resumeKey === undefined || read.flat().includes(undefined)) return undefined;
    const isAligned = (input: number): boolean => stage.inputs![input]!.kind === 'aligned';
    const aligned = read.filter((_, input) => isAligned(input)).flat();
    const shared = digest([stage.id, stage.resumeKey, stage.shuffle, read.filter((_, input) => !isAligned(input))]);
    return tasks.map(({ index }) =>
      digest([shared, index, taskSpec(stage, index)?.split, aligned.map((each) => each![index])]),
    );
  }
}

function digest(value: unknown): string {
  // Loading it takes milliseconds, which a job that ends before its first checkpoint is spared.
  const { hash } = createRequire(import.meta.url)('node:crypto') as typeof import('node:crypto');
  return hash('sha256', JSON.stringify(value), 'base64');
}
