// Finds a store's chunkservers, and knows which are alive: a directory counts only while it holds the right identity.
//
// If the home is not where the cluster file says, the store was moved or copied. It is a copy if the original is
// still there, and a copy uses only the directories that were copied with it.
import { join, relative, resolve } from 'node:path';
import { isSystemError, SengiError } from '../base/errors.js';
import { type Disk, isSameFile } from '../disk/disk.js';
import type { LogOptions } from '../lsm/log-reader.js';
import { logSite, MASTER_LOG } from './chunkserver.js';
import {
  type ClusterConfig,
  HOME_FILE,
  IDENTITY_FILE,
  isNewer,
  readClusterFile,
  readIdentity,
  type ServerEntry,
  writeClusterFile,
  writeIdentity,
} from './cluster-file.js';

export interface LocatedServer extends ServerEntry {
  /** `foreign`: this store is a copy, and the directory is the original's. */
  state: 'live' | 'dead' | 'foreign';
  identity?: ClusterConfig;
}

export class Cluster {
  config: ClusterConfig;
  servers: LocatedServer[] = [];
  private liveServers: ServerEntry[] = [];
  private stamp: string | undefined;

  /** Undefined if there is no store at `home`. */
  static open(disk: Disk, home: string, warn: (message: string) => void): Cluster | undefined {
    const path = join(home, HOME_FILE);
    const exists = disk.stat(path) !== undefined;
    const config = exists ? readClusterFile(disk, path) : undefined;
    if (config) return new Cluster(disk, disk.realPath(home), config, warn);
    // Chunkservers without a cluster file are a creation that is under way, or else a store that has lost the file.
    const isLost = disk.stat(join(home, DEFAULT_SERVERS)) && !disk.stat(join(home, CREATING)) && !disk.stat(path);
    if (!exists && !isLost) return undefined;
    throw new SengiError('DAMAGED_HOME', `${path} is ${exists ? 'damaged' : 'missing'}`, {
      remedy: 'Every chunkserver has a copy, from which `sengi cluster recover` restores it.',
    });
  }

  /** `moved` gives the new paths of chunkservers, by id. */
  constructor(
    readonly disk: Disk,
    readonly home: string,
    config: ClusterConfig,
    readonly warn: (message: string) => void,
    private readonly moved: ReadonlyMap<string, string> = new Map(),
  ) {
    this.config = config;
    this.locate();
    if (this.servers.every(({ state }) => state === 'foreign')) {
      throw new SengiError(
        'COPIED_STORE',
        `${home} is a copy of the store at ${this.config.home}, without its chunkservers`,
        {
          remedy:
            'Use the original, or copy the chunkservers too and name them to `sengi cluster recover --chunkserver`.',
        },
      );
    }
  }

  /** As of now, at the cost of a stat of each. */
  live(): ServerEntry[] {
    if (this.stamps().join() !== this.stamp) this.locate();
    return this.liveServers;
  }

  /** As of the last look. */
  lastLive(): ServerEntry[] {
    return this.liveServers;
  }

  writable(): ServerEntry[] {
    return this.live().filter(({ draining }) => !draining);
  }

  /** The live chunkservers, in one group for each device. */
  byDisk(): ServerEntry[][] {
    const groups = new Map<number | undefined, ServerEntry[]>();
    for (const server of this.live()) {
      const device = this.disk.stat(server.path)?.device;
      groups.set(device, [...(groups.get(device) ?? []), server]);
    }
    return [...groups.values()];
  }

  /** How many replicas there is room for, if the dead come back. */
  get size(): number {
    return this.servers.filter(({ state, draining }) => state !== 'foreign' && !draining).length;
  }

  logOptions(id: string): LogOptions {
    const name = id === MASTER_LOG ? "the master's log" : `the tablet log ${id}`;
    const sites = () => this.live().map((server) => logSite(this.disk, server, id));
    return { disk: this.disk, name, sites, warn: this.warn };
  }

  /** Writes a new generation to the home and every live chunkserver. The caller holds the master's lock. */
  async publish(changes: Partial<Pick<ClusterConfig, 'servers' | 'serversMade' | 'incarnation'>> = {}): Promise<void> {
    const generation = this.config.generation + 1;
    const config = { ...this.config, generation, home: this.home, servers: this.entries(), ...changes };
    const listed = this.liveServers.filter(({ id }) => config.servers.some((server) => server.id === id));
    // The home comes first: the next writer is sure to see that copy, so no two generations share a number.
    await writeClusterFile(this.disk, join(this.home, HOME_FILE), config);
    await this.writeIdentities(listed, config);
    this.locate();
  }

  /** Records a move, and brings up to date any copy that missed a change. The caller holds the master's lock. */
  async heal(): Promise<void> {
    if (this.config.home !== this.home) return this.publish();
    const stale = this.servers.filter(({ identity }) => identity && isNewer(this.config, identity));
    if (stale.length > 0) await this.writeIdentities(stale, this.config);
  }

  /** The chunkservers, where they are now. */
  entries(): ServerEntry[] {
    return this.servers.filter(({ state }) => state !== 'foreign').map(entryOf);
  }

  private async writeIdentities(servers: readonly ServerEntry[], config: ClusterConfig): Promise<void> {
    const write = (server: ServerEntry): Promise<void> =>
      writeIdentity(this.disk, server, config).catch((error: unknown) => {
        if (!isSystemError(error)) throw error;
        this.warn(`cannot update ${join(server.path, IDENTITY_FILE)}: ${(error as Error).message}`);
      });
    await Promise.all(servers.map(write));
  }

  private locate(): void {
    for (let newer = readClusterFile(this.disk, join(this.home, HOME_FILE)); ; ) {
      if (newer?.store === this.config.store && isNewer(newer, this.config)) {
        this.config = { ...newer, self: undefined };
      }
      const { config } = this;
      const isCopy =
        config.home !== this.home &&
        readClusterFile(this.disk, join(config.home, HOME_FILE))?.store === config.store &&
        !this.isSameDirectory(config.home, this.home);
      this.servers = config.servers.map((server) => this.find(server, isCopy));
      newer = this.servers.find(({ identity }) => identity && isNewer(identity, config))?.identity;
      if (!newer) break;
    }
    this.liveServers = this.servers.filter(({ state }) => state === 'live').map(entryOf);
    const stamps = this.stamps();
    // An identity that is there but could not be read is tried again each time, as the error may pass.
    const isSure = this.servers.every(({ state }, i) => state !== 'dead' || !stamps[i]);
    this.stamp = isSure ? stamps.join() : undefined;
  }

  private find(server: ServerEntry, isCopy: boolean): LocatedServer {
    const way = relative(this.config.home, server.path);
    const carried = this.moved.get(server.id) ?? resolve(this.home, way);
    const isOriginals = isCopy && (carried === server.path || this.isSameDirectory(carried, server.path));
    const stayed = isCopy || this.moved.has(server.id) || carried === server.path ? [] : [server.path];
    for (const path of isOriginals ? [] : [...stayed, carried]) {
      const identity = readIdentity(this.disk, path);
      if (identity?.store === this.config.store && identity.self === server.id) {
        return { ...server, path, state: 'live', identity };
      }
    }
    if (!isOriginals && !way.startsWith('../')) return { ...server, path: carried, state: 'dead' };
    return { ...server, state: isCopy ? 'foreign' : 'dead' };
  }

  private isSameDirectory(a: string, b: string): boolean {
    return isSameFile(this.disk.stat(a), this.disk.stat(b));
  }

  /** For each identity file and then the home's, a text that changes when the file does, and is empty without one. */
  private stamps(): string[] {
    const paths = [...this.servers.map(({ path }) => `${path}/${IDENTITY_FILE}`), `${this.home}/${HOME_FILE}`];
    return paths.map((path) => {
      try {
        const stat = this.disk.stat(path);
        return stat ? `${stat.inode} ${stat.modifiedMs}` : '';
      } catch (error) {
        if (!isSystemError(error)) throw error;
        return '';
      }
    });
  }
}

/** The folder in the home that holds the chunkservers of a store made without `--chunkserver`. */
export const DEFAULT_SERVERS = 'chunkservers';
/** The cluster file of a store that is being created. Renaming it is what creates the store. */
export const CREATING = 'creating.json';

function entryOf({ id, path, rack, draining }: ServerEntry): ServerEntry {
  return draining ? { id, path, rack, draining } : { id, path, rack };
}
