// Parts wait in scratch, and each is printed as soon as it and all before it are finished. So a task can run again
// without repeating a byte, and `| head` ends a job early.
import { MIB } from '../../base/units.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import type { Storage } from '../storage.js';
import { writingTo } from './full-disk.js';
import type { PartTarget, Sink, SinkContext, StagedPart } from './sink.js';

export class StdoutSink implements Sink {
  readonly streams = true;
  readonly shown = 'standard output';
  readonly target: PartTarget;
  private readonly waiting = new Map<number, readonly StagedPart[]>();
  private nextTask = 0;
  private printing = Promise.resolve();
  private closed = false;

  constructor(
    storage: Storage,
    private readonly context: SinkContext,
  ) {
    this.target = { kind: 'local', directory: storage.scratch };
  }

  accept(task: number, parts: readonly StagedPart[]): Promise<void> {
    this.waiting.set(task, parts);
    for (; this.waiting.has(this.nextTask); this.nextTask++) {
      for (const part of this.waiting.get(this.nextTask)!) this.printing = this.printing.then(() => this.print(part));
    }
    return this.printing;
  }

  async commit(): Promise<void> {}

  async close(): Promise<void> {
    this.closed = true;
  }

  private async print({ staged, size }: StagedPart): Promise<void> {
    const file = disk.open(staged as string, 'read');
    try {
      const buffer = Buffer.allocUnsafeSlow(Math.min(size, MIB));
      for (let position = 0; position < size && !this.closed; position += buffer.length) {
        const bytes = buffer.subarray(0, file.read(buffer, position));
        await writingTo(this.shown, () => this.context.writeOutput(bytes));
      }
    } finally {
      file.close();
    }
    disk.remove(staged as string);
  }
}
