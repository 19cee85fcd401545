// Takes a location to the file system that holds it. The store is opened only when a path asks for it.

import { homedir } from 'node:os';
import type { FileSystem } from './file-system.js';
import { glob } from './glob.js';
import { LocalFileSystem } from './local-file-system.js';
import { type FileLocation, originOf } from './location.js';
import { PathError } from './path-error.js';
import { type Entry, type Place, placeOf } from './place.js';
import { connect } from './remote/connect.js';
import { asidePath } from './replace.js';

export class FileSystems {
  readonly local = new LocalFileSystem();
  private store: Promise<FileSystem> | undefined;

  constructor(private readonly openStore: () => Promise<FileSystem>) {}

  async of(location: FileLocation): Promise<FileSystem> {
    if (location.kind === 'local') return this.local;
    if (location.kind === 'remote') return connect(originOf(location));
    this.store ??= this.openStore();
    return this.store;
  }

  /** The place that a path names when taken literally, whether or not anything is there. */
  async place(location: FileLocation): Promise<Place> {
    return placeOf(await this.of(location), location);
  }

  /** What a path or glob matches, which may be nothing. */
  async glob(location: FileLocation): Promise<Entry[]> {
    return glob(await this.of(location), location);
  }

  /** What a path or glob matches. Matching nothing is an error. */
  async find(location: FileLocation): Promise<Entry[]> {
    const entries = await this.glob(location);
    if (entries.length === 0) throw await this.missing(location);
    return entries;
  }

  /** The error for a path that names nothing. */
  async missing(location: FileLocation): Promise<PathError> {
    const { kind, path, prefix } = location;
    const aside = asidePath(path.replace(/\/+$/, ''));
    if (kind !== 'store' && (await this.glob({ ...location, path: aside })).length > 0) {
      const remedy = `Its replacement was cut short. What it held is in ${prefix}${aside}: rename that back.`;
      return new PathError('NO_SUCH_FILE', prefix + path, { remedy });
    }
    if (path.startsWith('~/')) {
      const remedy = `Only a shell expands ~. For a local file, write file:${homedir()}${path.slice(1)}.`;
      return new PathError('NO_SUCH_FILE', prefix + path, { remedy });
    }
    const hasLocalTwin = kind === 'store' && (await glob(this.local, location).catch(() => [])).length > 0;
    const remedy = `That path was looked up in the store. A local one has the same name: write file:${path} to use it.`;
    return new PathError('NO_SUCH_FILE', prefix + path, hasLocalTwin ? { remedy } : {});
  }
}
