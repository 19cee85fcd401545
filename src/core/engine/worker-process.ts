// The coordinator's handle on one worker. A worker leads a process group, so killing it kills its scripts too.

import type { ChildProcess } from 'node:child_process';
import { errorCode } from '../base/errors.js';
import { nodeDisk } from '../disk/node-disk.js';
import type { Assignment, WorkerMessage, WorkerSettings } from './protocol.js';
import { spawnWorker } from './spawn-worker.js';
import type { Watchdog } from './watchdog.js';

export interface WorkerListener {
  onMessage(worker: WorkerProcess, message: WorkerMessage): void;
  /** What the worker itself printed, such as a job's `console.log` or the last words of a crash. */
  onOutput(worker: WorkerProcess, text: string): void;
  onExit(worker: WorkerProcess, cause: string): void;
}

export class WorkerProcess {
  /** Resolves when the process is gone. */
  readonly exited: Promise<void>;
  private readonly child: ChildProcess;
  private isAlive = true;

  constructor(
    readonly number: number,
    program: string,
    settings: WorkerSettings,
    watchdog: Watchdog,
    listener: WorkerListener,
  ) {
    this.child = spawnWorker(program);
    this.send(settings);
    const { pid } = this.child;
    if (pid !== undefined) watchdog.watchGroup(pid);
    this.child.on('message', (message) => listener.onMessage(this, message as WorkerMessage));
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => listener.onOutput(this, text));
    }
    this.exited = new Promise<string>((resolve) => {
      this.child.on('error', (error) => resolve(`could not be started (${error.message})`));
      this.child.on('exit', (status, signal) => {
        // A turn of the event loop lets its last output in.
        setImmediate(resolve, signal ? `was killed by ${signal}` : `exited with status ${status}`);
      });
    }).then((cause) => {
      this.kill();
      this.isAlive = false;
      if (pid !== undefined) watchdog.forgetGroup(pid);
      for (const stream of [this.child.stdout, this.child.stderr]) stream?.destroy();
      listener.onExit(this, cause);
    });
  }

  assign(assignment: Assignment): void {
    this.send(assignment);
  }

  /** Whether a signal has stopped it. Known only where there is a /proc. */
  isStopped(): boolean {
    try {
      return /\) T /.test(nodeDisk.readFile(`/proc/${this.child.pid}/stat`).toString());
    } catch {
      return false;
    }
  }

  kill(): void {
    this.child.ref(); // Its exit is awaited.
    if (this.isAlive) killGroup(this.child);
  }

  private send(message: WorkerSettings | Assignment): void {
    this.child.send?.(message, () => {}); // A worker that cannot be reached is about to be reported as exited.
  }
}

/** Kills a detached child and all that it started, unless they are gone. */
export function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch (error) {
    if (errorCode(error) !== 'ESRCH' && errorCode(error) !== 'EPERM') throw error;
  }
}
