// Runs an executable as a filter: bytes in, lines out, with counters and status read from its standard error.
import { type ChildProcess, spawn } from 'node:child_process';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { Writable } from 'node:stream';
import { SengiError } from '../../base/errors.js';
import { KIB } from '../../base/units.js';
import { nodeDisk } from '../../disk/node-disk.js';
import { closeDescriptor, type NamedPipe, openNamedPipe, wakeReaders } from '../../disk/streams.js';
import type { Task } from '../../engine/task.js';
import { LineBuffer, type Lines } from '../../formats/lines.js';
import type { ByteSource } from '../../io/file-system.js';
import { type NeedsFiles, shippedPath } from '../../io/shipped.js';
import { readReports } from './reports.js';

export interface Script extends NeedsFiles {
  /** What messages call it: `mapper`. */
  role: string;
  /** As the user wrote it. */
  command: string;
  /** The program and its arguments. No shell is involved unless they name one. */
  argv: string[];
  directory: string;
  /** Added to the worker's environment. */
  env: Record<string, string | undefined>;
  /** The local files that the command names, its programs among them. */
  files?: string[];
  /** What to suggest if it fails. */
  remedy?: string | undefined;
  /** Hadoop's manners, each of which is off by default. */
  quirks?: { carriageReturnEndsLine: boolean; ignoresStatus: boolean; mustReadInput: boolean };
}

const PIPE_BYTES = 64 * KIB;
const WAKE_MS = 25;

/** Hadoop's buffers take in about this much that a script never reads. Beyond it, the task fails. */
const UNREAD_BYTES = 512 * KIB;

/**
 * The lines that the script prints. It may stop reading early, as `head` does. Throws at the end unless its status is
 * zero, and at once if `input` throws.
 */
export async function* runScript(task: Task, script: Script, input: ByteSource): AsyncGenerator<Lines> {
  const pipes = [0, 1, 2].map(() => openNamedPipe(task.namedPipe()));
  const [stdin, stdout, stderr] = pipes as [NamedPipe, NamedPipe, NamedPipe];
  const childEnds = [stdin.readFd, stdout.writeFd, stderr.writeFd];
  const child = spawn(shippedPath(script.argv[0]!), script.argv.slice(1), {
    cwd: shippedPath(script.directory),
    env: { ...process.env, ...script.env },
    stdio: childEnds,
  });
  for (const fd of childEnds) closeDescriptor(fd);

  const feed = new Socket({ fd: stdin.writeFd, readable: false }).on('error', () => {}); // `writeAll` sees it.
  const output = new OutputReader(stdout.readFd, script, task);
  const errors = new Socket({ fd: stderr.readFd, writable: false });
  const waker = setInterval(() => feed.destroyed && wakeReaders(stdin.path), WAKE_MS);
  const fed = writeAll(feed, input, script.quirks?.mustReadInput ? UNREAD_BYTES : 0);
  const ended = Promise.all([failureOf(child, script).finally(() => feed.destroy()), readReports(errors, task), fed]);
  ended.catch((error) => output.fail(error));
  try {
    for (let lines = await output.next(); lines; lines = await output.next()) yield lines;
    const [failure, , unreadBytes] = await ended;
    if (failure) throw failure;
    if (script.quirks?.mustReadInput && unreadBytes > UNREAD_BYTES) {
      throw new SengiError('SCRIPT_FAILED', `the ${script.role} \`${script.command}\` left much of its input unread`, {
        remedy: 'Hadoop fails such a task with a broken pipe. Have it read to the end, or use `sengi mr run`.',
      });
    }
  } finally {
    child.kill('SIGKILL');
    clearInterval(waker);
    for (const socket of [feed, output.socket, errors]) socket.destroy();
    for (const { path } of pipes) nodeDisk.remove(path);
    await fed.catch(() => {}); // `input` uses the task's memory, so it must be at rest before the task ends.
  }
}

/** Returns how much the script left unread, of which it counts little more than `countedBytes`. */
export async function writeAll(socket: Writable, input: ByteSource, countedBytes: number): Promise<number> {
  let unreadBytes = 0;
  for await (const piece of input) {
    const error = await new Promise((resolve) => socket.write(piece, resolve));
    if (error || socket.destroyed) unreadBytes += piece.length;
    if (unreadBytes > countedBytes) break;
  }
  socket.destroy();
  return unreadBytes;
}

function failureOf(
  child: ChildProcess,
  { role, command, argv, quirks, remedy }: Script,
): Promise<SengiError | undefined> {
  return new Promise((resolve) => {
    const fail = (what: string): void =>
      resolve(new SengiError('SCRIPT_FAILED', `the ${role} \`${command}\` ${what}`, { remedy }));
    child.on('error', (error) => fail(`could not be started: ${argv[0]}: ${error.message}`));
    child.on('exit', (status, signal) => {
      if (status === 0 || quirks?.ignoresStatus) resolve(undefined);
      else fail(signal ? `was killed by ${signal}` : `exited with status ${status}`);
    });
  });
}

/** Reads a pipe through one reused buffer, and only while a block of lines is being waited for. */
class OutputReader {
  readonly socket: Socket;
  private readonly lines: LineBuffer;
  private hasEnded = false;
  private error: unknown;
  private wake: () => void = () => {};

  constructor(fd: number, { role, quirks }: Script, task: Task) {
    this.lines = new LineBuffer(`the output of the ${role}`, undefined, quirks?.carriageReturnEndsLine);
    const buffer = Buffer.allocUnsafeSlow(PIPE_BYTES);
    const callback = (count: number): boolean => {
      task.progress(0); // Not by the block, which a slow script may take longer than its time-out to fill.
      return this.receive(buffer.subarray(0, count));
    };
    this.socket = new Socket({ fd, writable: false, onread: { buffer, callback } } as SocketConstructorOpts);
    this.socket.on('error', (error) => this.fail(error));
    this.socket.on('end', () => {
      this.hasEnded = true;
      this.wake();
    });
  }

  /** Undefined at the end. */
  async next(): Promise<Lines | undefined> {
    for (;;) {
      if (!this.hasEnded && !this.error) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
          this.socket.resume();
        });
      }
      if (this.error) throw this.error;
      if (this.hasEnded) this.lines.endLine();
      const lines = this.lines.take();
      if (lines || this.hasEnded) return lines;
    }
  }

  fail(error: unknown): void {
    this.error ??= error;
    this.wake();
  }

  /** Returns whether to go on reading. */
  private receive(piece: Buffer): boolean {
    try {
      this.lines.add(piece);
    } catch (error) {
      this.fail(error);
      return false;
    }
    if (this.lines.heldBytes < PIPE_BYTES) return true;
    this.wake();
    return false;
  }
}
