// S3 cannot rename, so a task sends each part to its final key as a multipart upload and leaves that incomplete, which
// keeps it invisible. The commit completes the uploads of the attempts that count. `_SUCCESS` is removed before the first
// part changes and written after the last, so it never stands over a partial or a mixed output.
//
// `_WRITING` claims the directory for one job, from its start to its end. Its holder may therefore abort every other
// upload of a part there, and if it is left without `_SUCCESS`, it shows that a commit was cut short.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { errorCode, errorMessage, SengiError } from '../../base/errors.js';
import type { Place } from '../place.js';
import { prefixOf, type S3FileSystem } from '../remote/s3/file-system.js';
import {
  abortUpload,
  completeUpload,
  listUploads,
  type PendingUpload,
  putObject,
  WRITER,
} from '../remote/s3/uploads.js';
import { Throttle } from '../remote/throttle.js';
import type { Storage } from '../storage.js';
import { isPartName, notAnOutput, occupantToReplace } from './replace-output.js';
import { type PartTarget, type Sink, type SinkContext, type StagedPart, SUCCESS_FILE, WRITING_FILE } from './sink.js';

const EMPTY = Buffer.alloc(0);

export class S3Sink implements Sink {
  readonly streams = false;
  readonly shown: string;
  readonly target: PartTarget;
  private readonly fs: S3FileSystem;
  private readonly claim: { path: string; writer: string };
  private readonly uploads: PendingUpload[] = [];
  private isHalfCommitted = false;
  private mayReplace = false;

  static async open(output: Place, overwrite: boolean, storage: Storage, context: SinkContext): Promise<S3Sink> {
    const sink = new S3Sink(output, context);
    const holder = await sink.holder();
    const isResumed = holder?.startsWith(`${context.jobId} `) ?? false;
    if (holder !== undefined && !overwrite && !isResumed) throw sink.claimed(holder);
    if ((await occupantToReplace(output, overwrite || isResumed, storage.inputPaths)) === 'other')
      throw notAnOutput(output);
    sink.mayReplace = overwrite || isResumed;
    // A commit that was cut short stays marked as one, even if this job fails too.
    const names = holder === undefined ? [] : (await sink.fs.keysUnder(output.path)).map((key) => posix.basename(key));
    sink.isHalfCommitted = names.some(isPartName) && !names.includes(SUCCESS_FILE);
    await putObject(sink.fs, sink.claim, EMPTY, holder !== undefined).catch(async (error) => {
      throw errorCode(error) === 'FILE_EXISTS' ? sink.claimed(await sink.holder()) : error;
    });
    return sink;
  }

  private constructor(
    private readonly output: Place,
    private readonly context: SinkContext,
  ) {
    this.fs = output.fs as S3FileSystem;
    this.shown = output.shown;
    this.target = { kind: 's3', origin: this.fs.origin, directory: output.path };
    this.claim = { path: posix.join(output.path, WRITING_FILE), writer: `${context.jobId} ${randomUUID()}` };
  }

  async accept(_task: number, parts: readonly StagedPart[]): Promise<void> {
    for (const { staged } of parts) this.uploads.push(staged as PendingUpload);
  }

  async commit(): Promise<void> {
    const { fs, claim } = this;
    const success = posix.join(this.output.path, SUCCESS_FILE);
    await this.checkClaim();
    const kept = new Set([success, ...this.uploads.map(({ path }) => path)]);
    // Otherwise anything there now is the output of another job, in a directory below.
    const keys = this.mayReplace ? await fs.keysUnder(this.output.path) : [];
    this.isHalfCommitted = true;
    await fs.removeKeys(keys.filter((key) => posix.basename(key) === SUCCESS_FILE));
    await Throttle.each(this.uploads, (upload) => completeUpload(fs, upload, true));
    await fs.removeKeys(keys.filter((key) => isPartName(key.split('/').at(-1)!) && !kept.has(`/${key}`)));
    await this.checkClaim();
    await putObject(fs, { ...claim, path: success }, EMPTY, true);
    this.isHalfCommitted = false;
  }

  /** Aborts what failed, lost and surplus attempts sent, in this job or in one that was killed. */
  async close(): Promise<void> {
    const { fs, claim, output } = this;
    const warn = (what: string) => (error: unknown) => this.context.warn(`${what}: ${errorMessage(error)}`);
    if ((await this.holder().catch(warn(`${this.shown} was not tidied`))) !== claim.writer) return;
    await listUploads(fs, prefixOf(output.path))
      .then((uploads) => uploads.filter(({ path }) => isPartName(posix.basename(path))))
      .then((uploads) => Throttle.each(uploads, (upload) => abortUpload(fs, upload)))
      .catch(warn('incomplete uploads may be left'));
    if (!this.isHalfCommitted) await fs.removeKeys([claim.path.slice(1)]).catch(warn(`${WRITING_FILE} is left`));
  }

  private async holder(): Promise<string | undefined> {
    const head = await this.fs.head(this.claim.path);
    return head && (head.Metadata?.[WRITER] ?? '');
  }

  private async checkClaim(): Promise<void> {
    if ((await this.holder()) === this.claim.writer) return;
    throw new SengiError('OUTPUT_EXISTS', `the output ${this.shown} was removed or taken over while the job ran`);
  }

  private claimed(holder = ''): SengiError {
    const message = `the job ${holder.split(' ')[0]} is writing ${this.shown}, or was killed while it did`;
    return new SengiError('OUTPUT_EXISTS', message, {
      remedy: 'Name a new directory, or add --overwrite to take it over.',
    });
  }
}
