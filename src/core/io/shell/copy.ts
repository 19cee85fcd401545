// Copies files and trees between any two file systems. A path that fails is reported and the rest go on. Nothing is
// written outside the destination: every name is checked as it is joined, and no link found there is followed.
import { posix } from 'node:path';
import type { FileStatus, NewEntry } from '../file-system.js';
import { asPathError, concerning, PathError } from '../path-error.js';
import { childOf, type Entry, entriesIn, type Place } from '../place.js';
import { readFile } from '../read-file.js';
import { walk } from '../walk.js';
import { type Destination, refuseReplacing, refuseSelf, targetOf, writeTo } from './destination.js';
import { concatenate } from './merge.js';
import type { Meter } from './meter.js';

export interface CopyOptions {
  overwrite: boolean;
  /** Keep modes and modification times. */
  preserve: boolean;
  replication?: number | undefined;
  meter: Meter;
  onError: (error: unknown) => void;
  /** Told of each file and directory whose bytes have reached the destination. */
  onCopied?: (source: Entry) => void;
}

interface Copy extends NewEntry {
  from: Entry;
  to: Place;
}

export async function copy(sources: Entry[], destination: Destination, options: CopyOptions): Promise<void> {
  if (destination.status?.kind === 'other') return writeTo(destination, options.meter.watch(concatenate(sources)), {});
  await new TreeCopier(destination, options).copy(sources);
}

class TreeCopier {
  /** Where each source directory goes. Nothing can be in the way inside one that is new, which saves a look per file. */
  private readonly directories = new Map<string, { from: Entry; to: Place; isNew: boolean }>();
  private readonly sharing: Promise<void>[] = [];

  constructor(
    private readonly destination: Destination,
    private readonly options: CopyOptions,
  ) {}

  async copy(sources: Entry[]): Promise<void> {
    const { overwrite, replication, preserve, onError, onCopied } = this.options;
    await this.destination.fs.writeFiles(this.plan(sources), {
      overwrite,
      replication,
      onError: ({ to }, error) => onError(asPathError(error, to.shown)),
      onCommit: ({ from }) => onCopied?.(from),
    });
    await Promise.all(this.sharing);
    if (preserve) await this.preserveDirectories();
  }

  private async *plan(sources: Entry[]): AsyncGenerator<Copy> {
    const { onError } = this.options;
    for (const root of sources) {
      let isEntered = false;
      const list = async (directory: Entry): Promise<Entry[]> => (isEntered ? entriesIn(directory) : []);
      for await (const from of walk(root, { followLinks: true, list, onError })) {
        const parent = from === root ? undefined : this.directories.get(posix.dirname(from.path))!;
        isEntered = false;
        try {
          const to = parent ? childOf(parent.to, from.status.name) : targetOf(from, this.destination);
          if (!parent) refuseSelf(from, to);
          else if (from.status.kind === 'other') throw notCopyable(from);
          const existing = parent?.isNew ? undefined : await to.fs.stat(to.path);
          refuseConflict(from, to, existing, this.options.overwrite);
          const isDirectory = from.status.kind === 'directory';
          if (isDirectory && existing) this.options.onCopied?.(from);
          else if (from.fs === to.fs && to.fs.copy) {
            this.sharing.push(concerning(to, to.fs.copy(from.path, to.path, this.options)).catch(onError));
            continue;
          } else yield isDirectory ? { path: to.path, from, to } : this.fileCopy(from, to);
          if (isDirectory) this.directories.set(from.path, { from, to, isNew: !existing });
          isEntered = true;
        } catch (error) {
          onError(error);
        }
      }
    }
  }

  private fileCopy(from: Entry, to: Place): Copy {
    const copy: Copy = { path: to.path, source: this.options.meter.watch(readFile(from)), from, to };
    return this.options.preserve ? { ...copy, mode: from.status.mode, modifiedMs: from.status.modifiedMs } : copy;
  }

  /** Last and deepest first, since filling a directory changes its time and its mode may forbid filling it. */
  private async preserveDirectories(): Promise<void> {
    const changes = [...this.directories.values()].reverse().map(({ from, to }) => {
      const { mode, modifiedMs } = from.status;
      return concerning(to, to.fs.setAttributes(to.path, { mode, modifiedMs })).catch(this.options.onError);
    });
    await Promise.all(changes);
  }
}

function refuseConflict(from: Entry, to: Place, existing: FileStatus | undefined, overwrite: boolean): void {
  if (from.status.kind !== 'directory') refuseReplacing(to, existing, overwrite);
  else if (existing && existing.kind !== 'directory') throw new PathError('NOT_A_DIRECTORY', to.shown);
  else if (existing?.linkTarget) {
    throw new PathError('IS_A_LINK', to.shown, { reason: 'Is a link, which could lead outside the destination' });
  }
}

function notCopyable({ shown, status }: Entry): PathError {
  const reason = status.name.includes('\ufffd')
    ? 'Has a name that is not UTF-8'
    : 'Is a broken link, pipe, socket or device';
  return new PathError('NOT_COPYABLE', shown, { reason });
}
