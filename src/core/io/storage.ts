import { join } from 'node:path';
import type { FileReader, FileStore } from '../dfs/api.js';
import { FileSystems } from './file-systems.js';
import type { InputFile } from './inputs.js';
import type { Location } from './location.js';
import type { Place } from './place.js';
import { refuseUnreachable } from './reach.js';

/** Where one job's data lives: the file systems, the store if a path asks for it, and a scratch directory. */
export class Storage {
  readonly fileSystems: FileSystems;
  /** The files and directories that the job reads, which its output must not replace. */
  readonly inputPaths: Place[] = [];
  /** The copies of piped input, and if the job has run before, those that were kept from then. */
  readonly spools: InputFile[] = [];
  earlierSpools: InputFile[] | undefined;
  /** Aborts when the job ends. */
  readonly closing = new AbortController();
  private opened: Promise<FileStore> | undefined;
  private readonly pinned: { close(): void }[] = [];
  private scratchPaths = 0;

  /** Whoever supplies `openStore` closes the store, after closing this. */
  constructor(
    readonly scratch: string,
    private readonly openStore: () => Promise<FileStore>,
    /** Whether tasks run on other machines, which see neither the store nor the scratch directory. */
    readonly isForCluster = false,
  ) {
    this.fileSystems = new FileSystems(async () => {
      const { StoreFileSystem } = await import('./store-file-system.js');
      return new StoreFileSystem(await this.store());
    });
  }

  store(): Promise<FileStore> {
    this.opened ??= this.openStore();
    return this.opened;
  }

  /** Refuses a location that the job's tasks could not reach. */
  checkReach(location: Location, use: 'input' | 'output'): void {
    if (this.isForCluster) refuseUnreachable(location, use);
  }

  /** Keeps a store file's present contents readable until `close`. */
  async pin(path: string): Promise<FileReader> {
    return this.hold((await this.store()).openReader(path));
  }

  /** Closes `resource` with this. */
  hold<T extends { close(): void }>(resource: T): T {
    this.pinned.push(resource);
    return resource;
  }

  /** A path in the scratch directory that nothing else uses. */
  scratchPath(purpose: string): string {
    return join(this.scratch, `${purpose}-${++this.scratchPaths}`);
  }

  close(): void {
    this.closing.abort();
    for (const reader of this.pinned.splice(0)) reader.close();
  }
}
