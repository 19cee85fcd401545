// What every home of files offers, so that globs, copies and jobs are written once. Paths are absolute, normalised and
// separated by `/`. A file is never seen half-written.
import type { Attributes, ByteRange } from '../dfs/api.js';
import type { FileSystemKind } from './location.js';

export interface FileSystem {
  readonly kind: FileSystemKind;
  /** What comes before a path in its URI: `file:`, `hdfs://` for the store, `s3://bucket`. */
  readonly origin: string;
  /** Whether a file can be written where no directory has been made, as in S3. */
  readonly hasImplicitDirectories?: boolean;
  /** Where relative paths start. */
  readonly workingDirectory: string;
  /** Undefined when nothing is there. */
  stat(path: string): Promise<FileStatus | undefined>;
  /** In name order. */
  list(directory: string): Promise<FileStatus[]>;
  open(path: string): Promise<FileReader>;
  /** Takes many files at once, so that they can share the cost of becoming durable. Each appears whole or not at all. */
  writeFiles<T extends NewEntry>(entries: Iterable<T> | AsyncIterable<T>, options?: WriteOptions<T>): Promise<void>;
  /** With `parents`, makes missing parents too and accepts a directory that exists. */
  makeDirectory(path: string, options?: { parents?: boolean }): Promise<void>;
  /** Fails if `to` exists. */
  rename(from: string, to: string): Promise<void>;
  /** Removes a file or an empty directory, or with `recursive` a whole tree. */
  remove(path: string, options?: { recursive?: boolean }): Promise<void>;
  setAttributes(path: string, attributes: Attributes): Promise<void>;
  /** Copies a file or a tree without moving its bytes, where that can be done. `overwrite` replaces a file. */
  copy?(from: string, to: string, options: { overwrite: boolean; preserve: boolean }): Promise<void>;
  /** Removes what unfinished writes would leave, for a process that is about to die of a signal. */
  abandonWrites?(): void | Promise<void>;
}

export interface FileStatus {
  /** The last part of the path. */
  name: string;
  /** `other` is local only: a pipe, a device, a socket or a broken link. */
  kind: 'file' | 'directory' | 'other';
  /** 0 for a directory. */
  size: number;
  modifiedMs: number;
  /** Permission bits. */
  mode: number;
  /** 0 for a directory. */
  replication: number;
  /** The size of the parts that a file is kept in. */
  chunkBytes: number;
  owner: string;
  group: string;
  /** Where a local symbolic link leads in the end. The other fields describe what is there. */
  linkTarget?: string;
  /** Remote only. It changes when the file is replaced. */
  version?: string | undefined;
}

export interface FileReader {
  readonly size: number;
  /** Fills `target` from `position` and returns the bytes read, which are fewer only at the end of the file. */
  read(target: Uint8Array, position: number): Promise<number>;
  /** The bytes in order. Each piece is good only until the next is asked for. */
  pieces(range?: ByteRange): AsyncIterable<Uint8Array>;
  close(): void;
}

/** Each piece is good only until the next is asked for, so that a source can reuse one buffer. */
export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A file, or without a `source` a directory. Its parent must exist, or come earlier in the same call. */
export interface NewEntry extends Attributes {
  path: string;
  source?: ByteSource;
}

export interface WriteOptions<T = NewEntry> {
  /** Replace files that exist. */
  overwrite?: boolean;
  /** Ignored where files have no replicas. */
  replication?: number | undefined;
  /** Told of an entry that failed, after which the rest go on. Without it, the call rejects. */
  onError?: (entry: T, error: unknown) => void;
  /** Told of each entry once it is in place. */
  onCommit?: (entry: T) => void;
}
