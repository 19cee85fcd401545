// A job's side of the history: its record, its checkpoints, and what becomes of its data when it ends.
import { errorCode, errorMessage, isSystemError, SengiError } from '../base/errors.js';
import { isNoSpace } from '../io/sinks/full-disk.js';
import { outputMark } from '../io/sinks/replace-output.js';
import type { SinkSpec } from '../io/sinks/sink.js';
import type { Storage } from '../io/storage.js';
import { TaskError } from './attempt.js';
import { Checkpoints } from './checkpoints.js';
import { JobFiles, type JobState } from './history/files.js';
import { discardKeptData, pruneHistory } from './history/prune.js';
import { Recorder, type RecorderHooks } from './history/recorder.js';
import type { HistoryOptions } from './job-options.js';

const CHECKPOINT_MS = 1000;

export interface JournalHooks extends RecorderHooks {
  onKeep(directory: string): void;
}

export class JobJournal {
  readonly recorder: Recorder | undefined;
  readonly checkpoints: Checkpoints | undefined;
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(
    id: string,
    workers: number,
    private readonly options: HistoryOptions,
    private readonly storage: Storage,
    private readonly hooks: JournalHooks,
  ) {
    const { home, name, command, rerun } = options;
    const run = (rerun?.record.run ?? 0) + 1;
    const outputMarks = rerun?.record.outputMarks ?? [];
    const facts = { id, name, run, command, workers, outputMarks, directory: process.cwd(), pid: process.pid };
    try {
      if (!rerun?.replay)
        this.recorder = new Recorder(home, { ...facts, state: 'running', startedMs: Date.now() }, hooks);
    } catch (error) {
      if (rerun || !(isSystemError(error) || error instanceof SengiError)) throw error;
      hooks.warn(`the job is not recorded in the history: ${errorMessage(error)}`);
      return;
    }
    if (!command) return;
    this.checkpoints = new Checkpoints(new JobFiles(home, id), run, storage, hooks.onKeep);
    if (rerun) storage.earlierSpools = [...this.checkpoints.kept.spools];
    if (this.recorder) this.timer = setInterval(() => this.tolerate(this.checkpoints!.save()), CHECKPOINT_MS).unref();
  }

  /** A job of several plans may fail after it has committed an output, which a resumed run then meets. */
  async noteCommit({ location }: SinkSpec): Promise<void> {
    if (!this.recorder || !this.checkpoints) return;
    await this.tolerate(outputMark(this.storage, location).then((mark) => mark && this.recorder!.addOutputMark(mark)));
  }

  /** Whether what stands there is still what an earlier run of this job committed. */
  async hasCommitted({ location }: SinkSpec): Promise<boolean> {
    const marks = this.options.rerun?.record.outputMarks ?? [];
    return marks.length > 0 && marks.includes((await outputMark(this.storage, location)) ?? '');
  }

  /** Saves what a later run or a replay can use, while the sinks are still open. */
  async salvage(error: unknown): Promise<void> {
    if (!this.recorder || !this.checkpoints || !isWorthResuming(error)) return;
    const { checkpoints } = this;
    const isSpoolNeeded = error instanceof TaskError && this.storage.spools.length > 0;
    await this.tolerate(checkpoints.save().then(() => isSpoolNeeded && checkpoints.keep()));
  }

  /** Call it when no worker is left. */
  async close(error: unknown): Promise<void> {
    clearInterval(this.timer);
    if (!this.recorder) return;
    await this.checkpoints?.stop();
    const openStore = () => this.storage.store();
    if (!isWorthResuming(error)) await this.tolerate(discardKeptData(this.recorder.files, openStore));
    await this.tolerate(pruneHistory(this.options.home, openStore));
    const state = stateAfter(error);
    this.recorder.close(state, state === 'succeeded' ? undefined : errorMessage(error));
  }

  /** The job's outcome does not depend on its history. */
  private async tolerate(work: Promise<unknown>): Promise<void> {
    await work.catch((error) => this.hooks.warn(`the history could not be kept up: ${errorMessage(error)}`));
  }
}

/** A reader that has had enough, as with `| head`, is a success. */
function stateAfter(error: unknown): JobState {
  if (error === undefined || errorCode(error) === 'EPIPE') return 'succeeded';
  return errorCode(error) === 'INTERRUPTED' ? 'killed' : 'failed';
}

/** A disk that is full needs its space back. */
function isWorthResuming(error: unknown): boolean {
  const isDiskFull = isNoSpace(error) || ['SCRATCH_FULL', 'OUTPUT_FULL'].includes(errorCode(error) ?? '');
  return stateAfter(error) !== 'succeeded' && !isDiskFull;
}
