// Reads the jobs of a home, running or ended, from any process. It never holds up a job.
import { setTimeout as sleep } from 'node:timers/promises';
import { SengiError } from '../../base/errors.js';
import { formatDuration } from '../../base/units.js';
import { resolveHome } from '../../dfs/home.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import type { TimedEvent } from '../events.js';
import { JobReport } from '../job-report.js';
import { JobFiles, type JobRecord, jobIds, type LogPiece, readJsonLines } from './files.js';

const KILL_POLL_MS = 50;
const KILL_WAIT_MS = 30_000;

export class History {
  readonly home: string;

  /** `home` defaults as a store's does. */
  constructor(home?: string) {
    this.home = resolveHome(home);
  }

  /** The newest first. */
  list(): JobRecord[] {
    const records = jobIds(this.home).all.flatMap((id) => currentRecord(new JobFiles(this.home, id)) ?? []);
    return records.sort((a, b) => b.startedMs - a.startedMs);
  }

  /** By its id or the end of that. Without a name, the newest job. */
  open(name?: string): JobView {
    const ids = jobIds(this.home).all.filter((id) => name && id.endsWith(name));
    const remedy = 'See `sengi mr jobs` for those in the history.';
    if (ids.length > 1) throw new SengiError('USAGE', `the ids of ${ids.length} jobs end in "${name}"`, { remedy });
    const record = name === undefined ? this.list()[0] : ids[0] && currentRecord(new JobFiles(this.home, ids[0]));
    if (record) return new JobView(new JobFiles(this.home, record.id), record);
    throw new SengiError('NO_SUCH_JOB', `there is no job ${name === undefined ? 'yet' : `"${name}"`}`, { remedy });
  }
}

/** One job. Keep the view to follow it: `refresh` reads only what is new. */
export class JobView {
  private current = new JobReport();
  private position = 0;

  constructor(
    private readonly files: JobFiles,
    public record: JobRecord,
  ) {
    this.refresh();
  }

  get report(): JobReport {
    return this.current;
  }

  /** Whether finished work is held for `mr resume`. */
  get hasKeptData(): boolean {
    return this.record.state !== 'succeeded' && disk.stat(this.files.keptPath) !== undefined;
  }

  refresh(): void {
    // The record is read first, so that one that says the job has ended comes with all its events.
    const record = currentRecord(this.files) ?? this.record;
    if (record.run !== this.record.run) [this.current, this.position] = [new JobReport(), 0];
    this.record = record;
    const { values, end } = readJsonLines<TimedEvent>(this.files.pathOf('events', record.run), this.position);
    this.position = end;
    for (const event of values) this.current.apply(event);
  }

  /** What attempts wrote to standard error, by their ids. Of a long log, the end. */
  logs(): Map<number, string> {
    const logs = new Map<number, string>();
    for (const piece of readJsonLines<LogPiece>(this.files.pathOf('logs', this.record.run)).values) {
      logs.set(piece.attemptId, ((!piece.replaces && logs.get(piece.attemptId)) || '') + piece.text);
    }
    return logs;
  }

  /** Resolves when the job has ended, and its processes with it. */
  async kill(): Promise<void> {
    const { id, state, pid } = this.record;
    if (state !== 'running') throw new SengiError('JOB_ENDED', `job ${id} is not running: its state is ${state}`);
    disk.writeFile(this.files.killPath, '');
    for (let waitedMs = 0; this.record.state === 'running'; waitedMs += KILL_POLL_MS) {
      if (waitedMs > KILL_WAIT_MS) {
        throw new SengiError('JOB_RUNNING', `job ${id} has not stopped after ${formatDuration(KILL_WAIT_MS)}`, {
          remedy: `It may be suspended, and will stop when it continues. \`kill -9 ${pid}\` ends it safely now.`,
        });
      }
      await sleep(KILL_POLL_MS);
      this.refresh();
    }
  }
}

function currentRecord(files: JobFiles): JobRecord | undefined {
  const first = files.readRecord();
  const lock = first?.state === 'running' ? files.tryLock('shared') : undefined;
  if (lock === undefined) return first;
  lock.close();
  const record = files.readRecord(); // It may have ended in between.
  return record?.state === 'running' && record.run === first!.run ? { ...record, state: 'died' } : record;
}
