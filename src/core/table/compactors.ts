// Threads that run large rewrites, so that a compaction holds up neither this process's writes nor its event loop.
// They are only faster: what a thread cannot do, because none starts or it dies, the caller's thread does.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import type { Worker } from 'node:worker_threads';
import { errorMessage, SengiError } from '../base/errors.js';
import type { FileLayout, StagingTicket } from '../dfs/api.js';
import type { Rewrite, StagedSSTable } from './rewrite.js';

export interface Assignment {
  rewrite: Rewrite;
  layouts: Map<string, FileLayout>;
  ticket: StagingTicket;
}

export interface Outcome {
  sstable?: StagedSSTable | undefined;
  refusal?: Pick<SengiError, 'code' | 'message' | 'remedy'>;
  warnings: string[];
}

export class Compactors {
  private readonly idle: Worker[] = [];
  isWarm = false;
  private hasFailed = false;
  /** Fresh memory is several times slower to fill than memory that has been used. */
  private spare: SharedArrayBuffer | undefined;

  constructor(private readonly warn: (message: string) => void) {}

  /** Lets a thread get ready before it is needed. */
  warm(): void {
    if (this.isWarm || this.hasFailed) return;
    try {
      this.idle.push(this.start());
    } catch (error) {
      this.noteFailure(error);
    }
  }

  /** Joins batches in memory that a thread can read. It is used again once `run` has been given it. */
  share(batches: readonly Uint8Array[], size: number): Uint8Array {
    // Memtables differ in size, and room that is never touched costs nothing.
    const memory = this.spare && this.spare.byteLength >= size ? this.spare : new SharedArrayBuffer(2 * size);
    this.spare = undefined;
    const joined = new Uint8Array(memory, 0, size);
    let at = 0;
    for (const batch of batches) {
      joined.set(batch, at);
      at += batch.length;
    }
    return joined;
  }

  async run(assignment: Assignment, runHere: () => Promise<StagedSSTable | undefined>) {
    const outcome = await this.ask(assignment).catch((error) => this.noteFailure(error));
    if (!outcome) return runHere();
    const { sstable, refusal, warnings } = outcome;
    const memory = assignment.rewrite.memtable?.buffer;
    if (memory instanceof SharedArrayBuffer) this.spare = memory;
    for (const warning of warnings) this.warn(warning);
    if (refusal) throw new SengiError(refusal.code, refusal.message, refusal);
    return sstable;
  }

  close(): void {
    for (const thread of this.idle.splice(0)) void thread.terminate();
    this.spare = undefined;
    this.isWarm = false;
  }

  private async ask(assignment: Assignment): Promise<Outcome> {
    const thread = this.idle.pop() ?? this.start();
    thread.ref();
    thread.postMessage(assignment);
    const [outcome] = await once(thread, 'message'); // A thread that dies reports an error, which rejects this.
    thread.unref();
    this.idle.push(thread);
    return outcome;
  }

  private noteFailure(error: unknown): undefined {
    if (!this.hasFailed) {
      this.warn(`a thread for compactions failed, so they hold up this process's writes: ${errorMessage(error)}`);
    }
    this.hasFailed = true;
    this.isWarm = false;
  }

  private start(): Worker {
    const require = createRequire(import.meta.url);
    const { Worker } = require('node:worker_threads') as typeof import('node:worker_threads');
    const thread = new Worker(require.resolve('#compactor'), { execArgv: [] });
    thread.unref();
    thread.on('error', (error) => {
      if (this.idle.includes(thread)) this.idle.splice(this.idle.indexOf(thread), 1);
      this.noteFailure(error);
    });
    this.isWarm = true;
    return thread;
  }
}
