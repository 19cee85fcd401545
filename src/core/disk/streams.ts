// What a job needs of the operating system beyond Disk: real pipes, links, and removal off the main thread.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { errorCode } from '../base/errors.js';

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = fs.constants;

export interface NamedPipe {
  path: string;
  readFd: number;
  writeFd: number;
}

/** Node cannot make a pipe: what it gives a child is a socket, on which `/dev/stdin` and `/dev/stderr` do not open. */
export function makeNamedPipes(paths: readonly string[]): void {
  execFileSync('mkfifo', ['-m', '600', ...paths], { stdio: ['ignore', 'ignore', 'pipe'] });
}

export function openNamedPipe(path: string): NamedPipe {
  const readFd = fs.openSync(path, O_RDONLY | O_NONBLOCK);
  return { path, readFd, writeFd: fs.openSync(path, O_WRONLY | O_NONBLOCK) };
}

/** A process that opens a named pipe after its writer has gone waits for another. This is one that leaves at once. */
export function wakeReaders(path: string): void {
  try {
    fs.closeSync(fs.openSync(path, O_WRONLY | O_NONBLOCK));
  } catch (error) {
    if (errorCode(error) !== 'ENXIO' && errorCode(error) !== 'ENOENT') throw error;
  }
}

export const makeLink = (target: string, path: string): void => fs.symlinkSync(target, path);

export const closeDescriptor = (fd: number): void => fs.closeSync(fd);

/** Freeing a large file's pages takes a tenth of a second for each gigabyte, which other work can overlap. */
export const removeInBackground = (path: string): Promise<void> =>
  fs.promises.rm(path, { recursive: true, force: true, maxRetries: 3 });
