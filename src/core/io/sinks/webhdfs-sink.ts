// Parts are written to a hidden directory beside the output and gathered there, and one rename puts them in place.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { errorMessage } from '../../base/errors.js';
import { Throttle } from '../../base/throttle.js';
import type { Place } from '../place.js';
import type { WebHdfsFileSystem } from '../remote/webhdfs/file-system.js';
import type { Storage } from '../storage.js';
import { notAnOutput, type Occupant, occupantToReplace } from './replace-output.js';
import { type PartTarget, type Sink, type SinkContext, type StagedPart, SUCCESS_FILE } from './sink.js';
import { inTurn } from './turns.js';

export class WebHdfsSink implements Sink {
  readonly streams = false;
  readonly shown: string;
  readonly target: PartTarget;
  private readonly fs: WebHdfsFileSystem;
  private readonly staging: string;
  private readonly parts: StagedPart[] = [];

  static async open(output: Place, overwrite: boolean, storage: Storage, context: SinkContext): Promise<WebHdfsSink> {
    const check = async (): Promise<Occupant> => {
      const occupant = await occupantToReplace(output, overwrite, storage.inputPaths);
      if (occupant === 'other' || output.path === '/') throw notAnOutput(output);
      return occupant;
    };
    await check();
    const sink = new WebHdfsSink(output, context, check);
    await sink.fs.makeDirectory(sink.staging, { parents: true });
    return sink;
  }

  private constructor(
    private readonly output: Place,
    private readonly context: SinkContext,
    private readonly checkOccupant: () => Promise<Occupant>,
  ) {
    this.fs = output.fs as WebHdfsFileSystem;
    this.shown = output.shown;
    this.staging = posix.join(posix.dirname(output.path), `.sengi-${context.jobId}-${randomUUID()}`);
    this.target = { kind: 'webhdfs', origin: this.fs.origin, directory: this.staging };
  }

  async accept(_task: number, parts: readonly StagedPart[]): Promise<void> {
    this.parts.push(...parts);
  }

  async commit(): Promise<void> {
    const { fs, parts } = this;
    const { path } = this.output;
    const gathered = `${this.staging}/output`;
    const directories = new Set(parts.map(({ name }) => posix.dirname(`${gathered}/${name}`))).add(gathered);
    await Throttle.each(directories, (directory) => fs.makeDirectory(directory, { parents: true }));
    await Throttle.each(parts, ({ name, staged }) => fs.rename(staged as string, `${gathered}/${name}`));
    await fs.writeFiles([{ path: `${gathered}/${SUCCESS_FILE}`, source: [] }]);
    await inTurn(this.output, this.context, async () => {
      if ((await this.checkOccupant()) === 'output') return fs.replace(gathered, path);
      if (await fs.stat(path)) await fs.remove(path);
      await fs.rename(gathered, path);
    });
  }

  async close(): Promise<void> {
    await this.fs
      .remove(this.staging, { recursive: true })
      .catch((error) => this.context.warn(`unfinished parts are left: ${errorMessage(error)}`));
  }
}
