// Workers write chunks that the coordinator's staging owns, and one master record makes the whole directory appear.
import { posix } from 'node:path';
import { SengiError } from '../../base/errors.js';
import type { FileStore, StagedFile, Staging } from '../../dfs/api.js';
import { isWithin, type Place } from '../place.js';
import type { Storage } from '../storage.js';
import { type Occupant, occupantToReplace } from './replace-output.js';
import { type PartTarget, type Sink, type StagedPart, SUCCESS_FILE } from './sink.js';

export class StoreSink implements Sink {
  readonly streams = false;
  readonly shown: string;
  readonly target: PartTarget;
  private readonly parts: StagedPart[] = [];

  static async open(output: Place, overwrite: boolean, storage: Storage): Promise<StoreSink> {
    const store = await storage.store();
    if (isWithin(store.userDirectory, output.path)) {
      throw new SengiError('NOT_AN_OUTPUT', `${output.shown} holds your home directory, so it cannot be an output`, {
        remedy: 'Name a new directory.',
      });
    }
    for (let path = posix.dirname(output.path); path !== '/'; path = posix.dirname(path)) {
      if (store.stat(path)?.kind !== 'file') continue;
      throw new SengiError('NOT_A_DIRECTORY', `cannot create the output ${output.shown}: ${path} is a file`);
    }
    const check = (): Promise<Occupant> => occupantToReplace(output, overwrite, storage.inputPaths);
    await check();
    return new StoreSink(output, store, await store.stage(), check);
  }

  private constructor(
    private readonly output: Place,
    private readonly store: FileStore,
    private readonly staging: Staging,
    private readonly checkOccupant: () => Promise<Occupant>,
  ) {
    this.shown = output.shown;
    this.target = { kind: 'store', ticket: staging.ticket() };
  }

  async accept(_task: number, parts: readonly StagedPart[]): Promise<void> {
    this.parts.push(...parts);
  }

  async commit(): Promise<void> {
    const { path } = this.output;
    const marker = await this.staging.createWriter().finish();
    const occupant = await this.checkOccupant();
    await this.store.transact((transaction) => {
      // Not recursive for a free path, so that the output of a job that finished meanwhile is not lost.
      if (transaction.stat(path)) transaction.remove(path, { recursive: occupant !== 'free' });
      for (const { name, staged } of this.parts) transaction.addFile(`${path}/${name}`, staged as StagedFile);
      transaction.addFile(`${path}/${SUCCESS_FILE}`, marker);
    });
  }

  async close(): Promise<void> {
    this.staging.release();
  }
}
