// The history on disk. Each job has a directory under `jobs/` in the store's home, whether or not that holds a store:
//
//   ID/lock            locked by the coordinator for as long as it lives
//   ID/job.json        a JobRecord, replaced whole
//   ID/events-RUN      a line of JSON for each JobEvent; RUN goes up each time the job is resumed
//   ID/logs-RUN        a line of JSON for each LogPiece
//   ID/checkpoints-RUN the finished tasks, until the job succeeds
//   ID/kill            asks the coordinator to stop
//   ID.kept            a KeptData, while an unfinished job's work is held for it
//
// None of it is synced, and readers pass over what a crash left unfinished.
import { join } from 'node:path';
import { errorCode } from '../../base/errors.js';
import type { DiskFile, LockMode } from '../../disk/disk.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import type { InputFile } from '../../io/inputs.js';

/** `killed`: by a signal or on request. `died`: its coordinator vanished without a word. */
export type JobState = 'running' | 'succeeded' | 'failed' | 'killed' | 'died';

export interface JobRecord {
  id: string;
  name: string;
  state: JobState;
  /** 1, plus the times it was resumed. The times and the error are those of the last run. */
  run: number;
  startedMs: number;
  endedMs?: number;
  error?: string;
  /** The arguments of `sengi`, if it was started by a command that can be run again. */
  command?: string[] | undefined;
  /** The marks of the outputs that it has committed, in any run. A later run may replace those. */
  outputMarks?: string[];
  directory: string;
  pid: number;
  workers: number;
}

export interface LogPiece {
  attemptId: number;
  text: string;
  /** Whether it stands in for the attempt's earlier pieces. */
  replaces?: boolean;
}

export interface KeptData {
  directories: string[];
  /** Whether finished parts wait in the store. */
  inStore: boolean;
  /** The copies of its standard input and other pipes. */
  spools: InputFile[];
}

const JOB_ID = /^\d{8}-\d{6}-\w{4}$/;
const KEPT = '.kept';

/** Sorts by when it started: `20270102-181500-k3x9`, in UTC. */
export function newJobId(): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-');
  return `${time}-${Math.random().toString(36).slice(2, 6).padEnd(4, '0')}`;
}

/** The ids of all jobs, and of those with kept data, the oldest first. */
export function jobIds(home: string): { all: string[]; withKeptData: string[] } {
  const directory = join(home, 'jobs');
  const names = disk.stat(directory) ? disk.list(directory).map(({ name }) => name) : [];
  const all = names.filter((name) => JOB_ID.test(name)).sort();
  return { all, withKeptData: all.filter((id) => names.includes(id + KEPT)) };
}

export class JobFiles {
  readonly directory: string;
  readonly killPath: string;
  readonly keptPath: string;

  constructor(
    home: string,
    readonly id: string,
  ) {
    this.directory = join(home, 'jobs', id);
    this.killPath = join(this.directory, 'kill');
    this.keptPath = this.directory + KEPT;
  }

  pathOf(kind: 'events' | 'logs' | 'checkpoints', run: number): string {
    return join(this.directory, `${kind}-${run}`);
  }

  /** Undefined if a coordinator holds it, or if the job is gone. Close the file to let go. */
  tryLock(mode: LockMode): DiskFile | undefined {
    const file = ifPresent(() => disk.open(join(this.directory, 'lock'), mode === 'shared' ? 'read' : 'ensure'));
    if (file?.tryLock(mode)) return file;
    file?.close();
    return undefined;
  }

  readRecord = (): JobRecord | undefined => readJson(join(this.directory, 'job.json'));
  writeRecord = (record: JobRecord): void => writeJson(join(this.directory, 'job.json'), record);
  readKept = (): KeptData | undefined => readJson(this.keptPath);
  writeKept = (kept: KeptData): void => writeJson(this.keptPath, kept);
}

/** The whole lines of JSON from `position` on, and where they end. */
export function readJsonLines<T>(path: string, position = 0): { values: T[]; end: number } {
  const file = ifPresent(() => disk.open(path, 'read'));
  if (file === undefined) return { values: [], end: position };
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, file.size() - position));
    const length = bytes.subarray(0, file.read(bytes, position)).lastIndexOf('\n') + 1;
    const values: T[] = [];
    for (const line of bytes.toString('utf8', 0, length).split('\n')) {
      const value = parseJson<T>(line);
      if (value === undefined) break;
      values.push(value);
    }
    return { values, end: position + length };
  } finally {
    file.close();
  }
}

/** A file that only grows. It is created by the first bytes, and holds no descriptor between writes. */
export function appendTo(path: string, bytes: Uint8Array): void {
  if (bytes.length === 0) return;
  const file = disk.open(path, 'ensure');
  try {
    file.write(bytes, file.size());
  } finally {
    file.close();
  }
}

export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function readJson<T>(path: string): T | undefined {
  return parseJson(ifPresent(() => disk.readFile(path).toString()) ?? '');
}

function parseJson<T>(text: string): T | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function writeJson(path: string, value: unknown): void {
  disk.writeFile(`${path}.new`, JSON.stringify(value));
  disk.rename(`${path}.new`, path);
}
