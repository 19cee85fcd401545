// Workers write chunks that the coordinator's staging owns, and one master record makes the whole directory appear.

import { posix } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { type FileStore, type StagedFile, type Staging, SYSTEM_ROOT } from '../../dfs/api.js';
import { checkNewName } from '../../dfs/paths.js';
import { isWithin, type Place } from '../place.js';
import type { Storage } from '../storage.js';
import { type Occupant, occupantToReplace, outputExists } from './replace-output.js';
import { type PartTarget, type Sink, type SinkContext, type StagedPart, SUCCESS_FILE } from './sink.js';

/** Where the finished parts of an unfinished job wait. */
const preservedPath = (jobId: string): string => `${SYSTEM_ROOT}/jobs/${jobId}`;

export async function removePreservedParts(store: FileStore, jobId: string): Promise<void> {
  if (store.stat(preservedPath(jobId))) await store.remove(preservedPath(jobId), { recursive: true });
}

export class StoreSink implements Sink {
  readonly streams = false;
  readonly shown: string;
  readonly target: PartTarget;
  private readonly parts: StagedPart[] = [];
  private preserving: Promise<unknown> = Promise.resolve();
  private isSettled = false;

  static async open(output: Place, overwrite: boolean, storage: Storage, context: SinkContext): Promise<StoreSink> {
    const store = await storage.store();
    if (isWithin(store.userDirectory, output.path)) {
      throw new SengiError('NOT_AN_OUTPUT', `${output.shown} holds your home directory, so it cannot be an output`, {
        remedy: 'Name a new directory.',
      });
    }
    const names = output.path.split('/');
    for (const name of names.slice(1)) checkNewName(names, name);
    for (let path = posix.dirname(output.path); path !== '/'; path = posix.dirname(path)) {
      if (store.stat(path)?.kind !== 'file') continue;
      throw new SengiError('NOT_A_DIRECTORY', `cannot create the output ${output.shown}: ${path} is a file`);
    }
    const check = (): Promise<Occupant> => occupantToReplace(output, overwrite, storage.inputPaths);
    await check();
    const parent = posix.dirname(output.shown);
    if (output.shown.startsWith('/') && !store.stat(parent) && process.cwd() !== '/' && isWithin(parent, process.cwd()))
      context.warn(`the output ${output.shown} is in the store; for a local one, write file:${output.shown}`);
    return new StoreSink(output, store, await store.stage(), check, context);
  }

  private constructor(
    private readonly output: Place,
    private readonly store: FileStore,
    private readonly staging: Staging,
    private readonly checkOccupant: () => Promise<Occupant>,
    private readonly context: SinkContext,
  ) {
    this.shown = output.shown;
    this.target = { kind: 'store', ticket: staging.ticket() };
  }

  async accept(_task: number, parts: readonly StagedPart[]): Promise<void> {
    this.parts.push(...parts);
  }

  async preserve(parts: readonly StagedPart[]): Promise<void> {
    if (this.isSettled) return;
    const { lease } = this.staging.ticket();
    const pathOf = ({ name }: StagedPart): string => `${preservedPath(this.context.jobId)}/${lease}/${name}`;
    const preserved = this.store
      .transact((transaction) => {
        for (const part of parts) transaction.addFile(pathOf(part), part.staged as StagedFile);
      })
      .then(() => {
        for (const part of parts) part.staged = pathOf(part);
      });
    this.preserving = preserved.catch(() => {});
    await preserved;
  }

  canReuse({ staged }: StagedPart): boolean {
    return typeof staged === 'string' && this.store.stat(staged) !== undefined;
  }

  async commit(): Promise<void> {
    await this.settle();
    const { path } = this.output;
    const marker = await this.staging.createWriter().finish();
    const occupant = await this.checkOccupant();
    const trash = occupant === 'other' && new (await import('../shell/trash.js')).Trash(this.store);
    await this.store.transact((transaction) => {
      if (trash) trash.addWithin(transaction, path);
      // The directory itself stays, and its snapshots with it.
      for (const old of transaction.stat(path) ? [...transaction.list(path)] : []) {
        if (occupant === 'free') throw outputExists(this.output); // Another job has finished meanwhile.
        transaction.remove(old.path, { recursive: true });
      }
      transaction.addFile(`${path}/${SUCCESS_FILE}`, marker);
      for (const { name, staged } of this.parts) {
        if (typeof staged === 'string') {
          transaction.mkdir(posix.dirname(`${path}/${name}`), { parents: true });
          transaction.rename(staged, `${path}/${name}`);
        } else transaction.addFile(`${path}/${name}`, staged as StagedFile);
      }
    });
    if (trash) this.context.warn(`${this.shown} was not the output of a job, so what it held went to the trash`);
  }

  async close(): Promise<void> {
    await this.settle();
    this.staging.release();
  }

  /** Ends the preserving of parts. */
  private async settle(): Promise<void> {
    this.isSettled = true;
    await this.preserving;
  }
}
