// Writes one run of a job into the history, a few times a second. A history that cannot be written never fails a job.
import { errorMessage, isSystemError, SengiError } from '../../base/errors.js';
import { MIB } from '../../base/units.js';
import { ensureHome, isOwnedByUser, PRIVATE_MODE } from '../../dfs/home.js';
import type { DiskFile } from '../../disk/disk.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import type { JobEvent, TimedEvent } from '../events.js';
import { LOG_CHARS } from '../protocol.js';
import { appendTo, JobFiles, type JobRecord, type JobState, type LogPiece } from './files.js';

const FLUSH_MS = 250;

/** Progress is noted less often as a job ages, so that its events grow with the logarithm of its length. */
const MIN_PROGRESS_MS = 500;
const PROGRESS_SHARE_OF_AGE = 1 / 200;

/** Past the first, only the logs of attempts that went wrong are kept, and past the second none. */
const MAX_LIVE_LOG_CHARS = 4 * MIB;
const MAX_LOG_CHARS = 8 * MIB;

/** A reader holds the lock for an instant, to see whether the job runs. */
const LOCK_TRIES = 200;

export interface RecorderHooks {
  onKillRequest(): void;
  warn(message: string): void;
}

interface OpenAttempt {
  progressAt: number;
  writtenChars: number;
  isLogCut: boolean;
}

export class Recorder {
  readonly files: JobFiles;
  private readonly lock: DiskFile;
  private readonly timer: NodeJS.Timeout;
  private readonly attempts = new Map<number, OpenAttempt>();
  private readonly unwritten = { events: '', logs: '' };
  private logChars = 0;
  private isBroken = false;

  constructor(
    home: string,
    readonly record: JobRecord,
    private readonly hooks: RecorderHooks,
  ) {
    this.files = new JobFiles(home, record.id);
    ensureHome(disk, home);
    if (!isOwnedByUser(disk, home)) throw new SengiError('NOT_OWNER', `${home} belongs to another user`);
    disk.makeDirectory(this.files.directory, { parents: true, mode: PRIVATE_MODE });
    let lock: DiskFile | undefined;
    for (let tries = 0; !lock && tries < LOCK_TRIES; tries++) lock = this.files.tryLock('exclusive');
    if (!lock) throw new SengiError('JOB_RUNNING', `job ${record.id} is running`);
    this.lock = lock;
    disk.remove(this.files.killPath);
    for (const kind of ['events', 'logs'] as const) disk.remove(this.files.pathOf(kind, record.run - 1));
    this.files.writeRecord(record);
    this.timer = setInterval(() => {
      this.flush();
      if (disk.stat(this.files.killPath)) hooks.onKillRequest();
    }, FLUSH_MS).unref();
  }

  add(event: TimedEvent): void {
    if (event.type === 'attempt-started') {
      this.attempts.set(event.attemptId, { progressAt: event.at, writtenChars: 0, isLogCut: false });
    } else if (event.type === 'attempt-log') {
      this.addLiveLog(event.attemptId, event.text);
      return;
    } else if (event.type === 'attempt-progress') {
      const attempt = this.attempts.get(event.attemptId)!;
      if (event.at - attempt.progressAt < Math.max(MIN_PROGRESS_MS, event.at * PROGRESS_SHARE_OF_AGE)) return;
      attempt.progressAt = event.at;
    } else if (event.type === 'attempt-ended') this.endLog(event);
    this.unwritten.events += `${JSON.stringify(event.type === 'attempt-ended' ? { ...event, log: '' } : event)}\n`;
  }

  addOutputMark(mark: string): void {
    this.record.outputMarks = [...(this.record.outputMarks ?? []), mark];
    this.tolerate(() => this.files.writeRecord(this.record));
  }

  close(state: JobState, error: string | undefined): void {
    clearInterval(this.timer);
    this.flush();
    this.tolerate(() => this.files.writeRecord({ ...this.record, state, endedMs: Date.now(), error }));
    this.lock.close();
  }

  private addLiveLog(attemptId: number, text: string): void {
    const attempt = this.attempts.get(attemptId)!;
    attempt.isLogCut ||= attempt.writtenChars > LOG_CHARS || this.logChars > MAX_LIVE_LOG_CHARS;
    if (attempt.isLogCut) return;
    attempt.writtenChars += text.length;
    this.addLog({ attemptId, text });
  }

  private endLog({ attemptId, failure, log }: Extract<JobEvent, { type: 'attempt-ended' }>): void {
    if (this.attempts.get(attemptId)!.isLogCut && this.logChars < (failure ? MAX_LOG_CHARS : MAX_LIVE_LOG_CHARS)) {
      this.addLog({ attemptId, text: log, replaces: true });
    }
    this.attempts.delete(attemptId);
  }

  private addLog(piece: LogPiece): void {
    this.logChars += piece.text.length;
    this.unwritten.logs += `${JSON.stringify(piece)}\n`;
  }

  private flush(): void {
    for (const kind of ['logs', 'events'] as const) {
      const bytes = Buffer.from(this.unwritten[kind]);
      this.unwritten[kind] = '';
      if (!this.isBroken) this.tolerate(() => appendTo(this.files.pathOf(kind, this.record.run), bytes));
    }
  }

  private tolerate(write: () => void): void {
    try {
      write();
    } catch (error) {
      if (!isSystemError(error)) throw error;
      if (!this.isBroken) this.hooks.warn(`the job's history is incomplete: ${errorMessage(error)}`);
      this.isBroken = true;
    }
  }
}
