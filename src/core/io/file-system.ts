// What every home of files offers, so that globs, copies and jobs are written once. Paths are absolute, normalised and
// separated by `/`. A file is never seen half-written.
import type { FileSystemKind } from './location.js';

export interface FileSystem {
  readonly kind: FileSystemKind;
  /** Where relative paths start. */
  readonly workingDirectory: string;
  /** Undefined when nothing is there. */
  stat(path: string): Promise<FileStatus | undefined>;
  /** In name order. */
  list(directory: string): Promise<FileStatus[]>;
  open(path: string): Promise<FileReader>;
  /** The one way to write files. The caller must commit or discard the batch. */
  startBatch(): Promise<WriteBatch>;
  /** With `parents`, makes missing parents too and accepts a directory that exists. */
  makeDirectory(path: string, options?: { parents?: boolean }): Promise<void>;
  /** Fails if `to` exists. */
  rename(from: string, to: string): Promise<void>;
  /** Removes a file or an empty directory, or with `recursive` a whole tree. */
  remove(path: string, options?: { recursive?: boolean }): Promise<void>;
  setAttributes(path: string, attributes: Attributes): Promise<void>;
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
  /** Where a local symbolic link leads in the end. The other fields describe what is there. */
  linkTarget?: string;
}

export interface FileReader {
  readonly size: number;
  /** Fills `target` from `position` and returns the bytes read, which are fewer only at the end of the file. */
  read(target: Uint8Array, position: number): Promise<number>;
  close(): void;
}

/** Each piece is good only until the next is asked for, so that a source can reuse one buffer. */
export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface Attributes {
  mode?: number;
  modifiedMs?: number;
}

export interface WriteOptions extends Attributes {
  /** Replace a file that exists. */
  overwrite?: boolean;
  /** Ignored where files have no replicas. */
  replication?: number;
}

/**
 * Many writes that share the cost of becoming durable. Each file appears whole, at the latest on `commit`. A write that
 * fails leaves nothing of its file, and the batch can go on.
 */
export interface WriteBatch {
  /** Its parent must exist, or come earlier in the batch. */
  makeDirectory(path: string): Promise<void>;
  writeFile(path: string, bytes: ByteSource, options?: WriteOptions): Promise<void>;
  commit(): Promise<void>;
  /** Drops what has not appeared yet. Harmless after `commit`. */
  discard(): Promise<void>;
}
