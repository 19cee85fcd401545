import type { ByteSource } from '../io/file-system.js';
import type { ReadContext } from '../io/read-input.js';
import type { RecordCursor } from '../shuffle/cursor.js';
import type { ExternalSorter } from '../shuffle/external-sorter.js';
import type { Partitioner } from '../shuffle/partitioner.js';
import type { RecordSink } from '../shuffle/records.js';
import type { Spool } from '../shuffle/spool.js';
import type { Combine } from '../shuffle/writer.js';

/** All that a stage's code sees of the engine. Nothing it writes counts unless it returns without throwing. */
export interface Task extends ReadContext {
  readonly jobId: string;
  readonly stageId: string;
  /** Which of the stage's `count` tasks this is. */
  readonly index: number;
  readonly count: number;
  /** How many attempts at this task came before. */
  readonly attempt: number;
  readonly split: unknown;
  /** Set under `mr replay`, where any stage may write parts and they are printed. */
  readonly replay: ReplayMode | undefined;
  /** What the code may hold by itself, beyond the buffers that the calls below give it. */
  readonly memoryBytes: number;

  /** The records of one of the stage's inputs. Asking again starts over, and ends the earlier cursor. */
  read(input?: number): RecordCursor;
  /** What `read` will go through, as stored. */
  inputBytes(input?: number): number;
  /** For a `results` input: in the order of its stages, then of their tasks. */
  results(input?: number): unknown[];

  /** Where the records for later stages go. Call it once. By default keys are hashed to the partitions. */
  shuffle(partitioner?: Partitioner, combine?: Combine): RecordSink;
  /** Sorts within the task, in bounded memory. `group` is faster where keys repeat. */
  sorter(buffering?: 'sort' | 'group'): ExternalSorter;
  spool(): Spool;
  /** Starts a file of the stage's sink, which is finished when the task is. Await each write. */
  openPart(name: string): Promise<{ write(bytes: Uint8Array): Promise<void> }>;
  /** A whole file of the stage's sink. */
  writePart(name: string, bytes: ByteSource): Promise<void>;
  /** A directory for this attempt alone, removed when it ends. */
  directory(): string;
  /** The path of a new named pipe. */
  namedPipe(): string;

  /** The exports of a module, named as in a `CodeRef`. */
  load(module: string): Promise<Record<string, unknown>>;

  addToCounter(group: string, name: string, amount: number): void;
  /** Keys with many records, for the job's status. */
  reportHeavyKeys(keys: readonly HeavyKey[]): void;
  setStatus(status: string): void;
  /** Adds to the attempt's log, of which the end is kept. */
  log(text: string): void;
}

/** What the user wants to see of a task's script. */
export type ReplayMode = 'input' | 'output';

export interface HeavyKey {
  key: string;
  records: number;
}
