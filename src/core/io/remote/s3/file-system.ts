// One bucket, seen as files. A directory is a prefix that some key has. An empty one is an object whose key ends in a
// slash, as the S3 console and Hadoop make it.
import { posix } from 'node:path';
import {
  type _Object,
  DeleteObjectsCommand,
  GetObjectCommand,
  HeadObjectCommand,
  type HeadObjectOutput,
  ListObjectsV2Command,
  type ListObjectsV2Output,
  PutObjectCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import { errorCode } from '../../../base/errors.js';
import type { FileStatus, NewEntry } from '../../file-system.js';
import type { RangeBody } from '../range-reader.js';
import { type RemoteFile, RemoteFileSystem } from '../remote-file-system.js';
import { Upload } from '../upload.js';
import { createClient, explain } from './client.js';
import { PART_BYTES, WholeObject } from './uploads.js';

const KEYS_PER_DELETE = 1000;

export const prefixOf = (directory: string): string => (directory === '/' ? '' : `${directory.slice(1)}/`);

export class S3FileSystem extends RemoteFileSystem {
  readonly hasImplicitDirectories = true;
  private readonly bucket = this.origin.slice('s3://'.length);

  static async connect(origin: string): Promise<S3FileSystem> {
    return new S3FileSystem(origin, await createClient());
  }

  private constructor(
    origin: string,
    private readonly client: S3Client,
  ) {
    super(origin);
  }

  /** Makes a request about `path`. The SDK retries it if it fails in passing. */
  request<T>(
    path: string,
    send: (client: S3Client, object: { Bucket: string; Key: string }) => Promise<T>,
  ): Promise<T> {
    return send(this.client, { Bucket: this.bucket, Key: path.slice(1) }).catch((error) =>
      Promise.reject(explain(error, this.origin + path)),
    );
  }

  /** Some tools mark a directory with an empty object of its very name, so that counts as a file only if it is alone. */
  async stat(path: string): Promise<FileStatus | undefined> {
    const name = posix.basename(path);
    const head = path === '/' ? undefined : await this.head(path);
    const file = head && fileStatus(name, { ...head, Size: head.ContentLength });
    if (file?.size) return file;
    for await (const { Contents = [], CommonPrefixes = [] } of this.pages(path, '/', 2)) {
      if (path === '/' || Contents.length + CommonPrefixes.length > 0) return directoryStatus(name);
    }
    return file;
  }

  async list(directory: string): Promise<FileStatus[]> {
    const { length } = prefixOf(directory);
    const statuses: FileStatus[] = [];
    for await (const { Contents = [], CommonPrefixes = [] } of this.pages(directory, '/')) {
      for (const { Prefix } of CommonPrefixes) statuses.push(directoryStatus(Prefix!.slice(length, -1)));
      for (const object of Contents) {
        if (object.Key!.length > length) statuses.push(fileStatus(object.Key!.slice(length), object));
      }
    }
    const odd = statuses.find(({ name }) => /^\.{0,2}$/.test(name));
    if (odd) {
      const reason = `Holds a key that is no path, starting "${prefixOf(directory)}${odd.name}${odd.size ? '' : '/'}"`;
      throw this.refusal('BAD_NAME', directory, { reason, remedy: 'Rename it, or name the wanted files one by one.' });
    }
    return statuses.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  }

  /** The keys of all objects under a directory, at any depth. */
  async keysUnder(directory: string): Promise<string[]> {
    const keys: string[] = [];
    for await (const { Contents = [] } of this.pages(directory)) keys.push(...Contents.map(({ Key }) => Key!));
    return keys;
  }

  head(path: string): Promise<HeadObjectOutput | undefined> {
    return this.request(path, (s3, object) => s3.send(new HeadObjectCommand(object))).catch((error) =>
      errorCode(error) === 'NO_SUCH_FILE' ? undefined : Promise.reject(error),
    );
  }

  async makeDirectory(path: string, { parents = false } = {}): Promise<void> {
    const existing = await this.stat(path);
    if (existing && !(parents && existing.kind === 'directory')) throw this.refusal('FILE_EXISTS', path);
    if (existing) return;
    await this.request(`${path}/`, (s3, object) => s3.send(new PutObjectCommand({ ...object, Body: Buffer.alloc(0) })));
  }

  async rename(from: string): Promise<void> {
    throw this.refusal('NOT_SUPPORTED', from, { reason: 'S3 cannot rename', remedy: 'Use cp, and then rm.' });
  }

  async remove(path: string, { recursive = false } = {}): Promise<void> {
    const status = await this.stat(path);
    if (status === undefined) throw this.refusal('NO_SUCH_FILE', path);
    if (status.kind === 'file') return this.removeKeys([path.slice(1)]);
    if (!recursive && (await this.list(path)).length > 0) throw this.refusal('NOT_EMPTY', path);
    const keys = recursive ? await this.keysUnder(path) : [];
    // What is left of a job's output, if this stops halfway, must not pass for the whole.
    await this.removeKeys(keys.filter((key) => key.endsWith('/_SUCCESS')));
    await this.removeKeys([...new Set([...keys.reverse(), prefixOf(path)])]);
  }

  async removeKeys(keys: readonly string[]): Promise<void> {
    for (let i = 0; i < keys.length; i += KEYS_PER_DELETE) {
      const Delete = { Objects: keys.slice(i, i + KEYS_PER_DELETE).map((Key) => ({ Key })), Quiet: true };
      const { Errors: [failed] = [] } = await this.request(`/${keys[i]}`, (s3, { Bucket }) =>
        s3.send(new DeleteObjectsCommand({ Bucket, Delete })),
      );
      if (failed)
        throw this.refusal('REMOTE_FAILED', `/${failed.Key}`, { reason: `Was not removed: ${failed.Message}` });
    }
  }

  async setAttributes(path: string): Promise<void> {
    throw this.refusal('NOT_SUPPORTED', path, { reason: 'S3 cannot set modes or times' });
  }

  protected async fetchRange({ path, version }: RemoteFile, start: number, end: number): Promise<RangeBody> {
    const range = { Range: `bytes=${start}-${end - 1}`, IfMatch: version };
    try {
      return (await this.request(path, (s3, object) => s3.send(new GetObjectCommand({ ...object, ...range }))))
        .Body as RangeBody;
    } catch (error) {
      if (['FILE_EXISTS', 'NO_SUCH_FILE'].includes(errorCode(error)!)) return undefined;
      throw error;
    }
  }

  protected startFile({ path }: NewEntry, { overwrite = false }): Upload {
    return new Upload(new WholeObject(this, path, overwrite));
  }

  /** A page may be short, or even empty, and still not be the last. */
  private async *pages(directory: string, Delimiter?: string, MaxKeys?: number): AsyncGenerator<ListObjectsV2Output> {
    let page: ListObjectsV2Output | undefined;
    do {
      page = await this.page(directory, { Delimiter, MaxKeys, ContinuationToken: page?.NextContinuationToken });
      yield page;
    } while (page.IsTruncated);
  }

  private page(directory: string, options: object): Promise<ListObjectsV2Output> {
    return this.request(directory, (s3, { Bucket }) =>
      s3.send(new ListObjectsV2Command({ Bucket, Prefix: prefixOf(directory), ...options })),
    );
  }
}

function directoryStatus(name: string): FileStatus {
  const unknown = { modifiedMs: 0, owner: '-', group: '-' };
  return { name, kind: 'directory', size: 0, mode: 0o777, replication: 0, chunkBytes: 0, ...unknown };
}

function fileStatus(name: string, { Size, LastModified, ETag }: _Object): FileStatus {
  const known = { size: Size!, modifiedMs: LastModified!.getTime(), version: ETag };
  return { ...directoryStatus(name), kind: 'file', mode: 0o666, replication: 1, chunkBytes: PART_BYTES, ...known };
}
