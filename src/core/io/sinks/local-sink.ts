// Parts are synced and gathered in a private directory on the output's file system, which is then renamed into place.

import { dirname, join } from 'node:path';
import { errorCode, errorMessage, SengiError } from '../../base/errors.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { removeInBackground } from '../../disk/streams.js';
import { isWithin, type Place } from '../place.js';
import { asidePath, swapIn } from '../replace.js';
import type { Storage } from '../storage.js';
import { notAnOutput, type Occupant, occupantToReplace } from './replace-output.js';
import { type PartTarget, type Sink, type SinkContext, type StagedPart, SUCCESS_FILE } from './sink.js';
import { inTurn } from './turns.js';

const SET_GROUP_ID = 0o2000;

export class LocalSink implements Sink {
  readonly streams = false;
  readonly shown: string;
  readonly target: PartTarget;
  private readonly gathered: string;
  private readonly parts: StagedPart[] = [];
  private readonly directories = new Set<string>();

  static async open(place: Place, overwrite: boolean, storage: Storage, context: SinkContext): Promise<LocalSink> {
    const output = { ...place, path: disk.stat(place.path) ? disk.realPath(place.path) : place.path };
    const check = async (): Promise<Occupant> => {
      const occupant = await occupantToReplace(output, overwrite, storage.inputPaths);
      if (occupant !== 'other' && output.path !== process.cwd()) return occupant;
      throw notAnOutput(place);
    };
    if (isWithin(disk.realPath(storage.scratch), output.path)) {
      throw new SengiError('USAGE', `the output ${place.shown} holds the scratch directory`, {
        remedy: 'Name another output, or another directory with --scratch.',
      });
    }
    await check();
    return new LocalSink(output, makeStagingDirectory(output, storage, context), check, context);
  }

  private constructor(
    private readonly output: Place,
    staging: string,
    private readonly checkOccupant: () => Promise<Occupant>,
    private readonly context: SinkContext,
  ) {
    this.shown = output.shown;
    this.target = { kind: 'local', directory: staging, output: output.shown };
    this.gathered = join(staging, 'output');
    this.makeDirectory(this.gathered);
  }

  async accept(_task: number, parts: readonly StagedPart[]): Promise<void> {
    this.parts.push(...parts);
  }

  /** They stay where they are for as long as the job keeps the staging directory. */
  async preserve(): Promise<void> {}

  canReuse({ staged, size }: StagedPart): boolean {
    const stat = disk.stat(staged as string);
    return stat?.size === size && stat.device === disk.stat(this.gathered)!.device;
  }

  async commit(): Promise<void> {
    for (const { name, staged } of this.parts) {
      this.makeDirectory(dirname(join(this.gathered, name)));
      disk.rename(staged as string, join(this.gathered, name));
    }
    disk.writeFile(join(this.gathered, SUCCESS_FILE), '');
    await Promise.all([...this.directories].map((directory) => disk.syncDirectory(directory)));
    await inTurn(this.output, this.context, () => this.putInPlace());
    await removeInBackground(this.gathered);
  }

  /** Leaves the output that it replaces, if any, where the new one was gathered. */
  private async putInPlace(): Promise<void> {
    const { path } = this.output;
    const existingParent = nearestExisting(dirname(path));
    disk.makeDirectory(dirname(path), { parents: true });
    const replaces = (await this.checkOccupant()) === 'output';
    const syncParents = async (): Promise<void> => {
      for (let child = path; child !== existingParent; child = dirname(child)) await disk.syncDirectory(dirname(child));
    };
    if (!replaces) {
      disk.rename(this.gathered, path);
      return syncParents();
    }
    await this.context.whileAside(asidePath(path), path, async () => {
      await swapIn(this.output.fs, this.gathered, path);
      await syncParents();
      disk.rename(asidePath(path), this.gathered); // Half removed, it must not be taken for a whole output.
    });
  }

  /** The staging directory goes when the job ends. */
  async close(): Promise<void> {}

  private makeDirectory(path: string): void {
    if (this.directories.has(path)) return;
    if (path !== this.gathered) this.makeDirectory(dirname(path));
    disk.makeDirectory(path);
    this.directories.add(path);
  }
}

/** In scratch, where nobody sees it, if tasks reach it and it can be renamed from there; else hidden beside the output. */
function makeStagingDirectory(output: Place, storage: Storage, context: SinkContext): string {
  const parent = nearestExisting(dirname(output.path));
  let beside: string;
  try {
    beside = disk.makeTemporaryDirectory(join(parent, '.sengi-'));
  } catch (error) {
    throw new SengiError('CANNOT_WRITE', `cannot create the output ${output.shown}: ${errorMessage(error)}`, {
      remedy: `Check that ${parent} is a directory that you may write to.`,
    });
  }
  const inScratch = storage.scratchPath('output');
  try {
    // A directory that hands its group down to new files does so only for those made inside it.
    if (!storage.isForCluster && !(disk.stat(parent)!.mode & SET_GROUP_ID)) {
      disk.rename(beside, inScratch);
      return inScratch;
    }
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
  }
  context.removeOnExit(beside);
  return beside;
}

function nearestExisting(path: string): string {
  return disk.stat(path) ? path : nearestExisting(dirname(path));
}
