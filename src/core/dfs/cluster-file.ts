// The cluster file says what a store is made of. The home has a copy, and so has every chunkserver, where it is also
// the chunkserver's identity. Copies are replaced whole, and the highest (incarnation, generation) is the true one.
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { isSystemError, SengiError } from '../base/errors.js';
import type { Disk } from '../disk/disk.js';
import type { Chunkserver } from './api.js';

/** Covers everything that a store keeps: this file, logs, checkpoints, records and chunks. */
export const FORMAT_VERSION = 1;
export const HOME_FILE = 'store.json';
export const IDENTITY_FILE = 'chunkserver.json';
export const UNFINISHED = '.new';

export interface ServerEntry extends Chunkserver {
  /** Being emptied, so it gets nothing new. */
  draining?: boolean;
}

export interface ClusterConfig {
  format: number;
  store: string;
  /** Goes up when the store is recovered from a minority. */
  incarnation: number;
  generation: number;
  /** Where the home was when this was written, which is how a moved or copied store is noticed. */
  home: string;
  replication: number;
  chunkBytes: number;
  servers: ServerEntry[];
  /** How many chunkservers there have ever been, so that no id is used twice. */
  serversMade: number;
  /** In an identity file, the id of its chunkserver. */
  self?: string | undefined;
}

/** Undefined if the file is missing, unreadable or damaged. */
export function readClusterFile(disk: Disk, path: string): ClusterConfig | undefined {
  let parsed: ClusterConfig & { checksum: number };
  try {
    parsed = { ...JSON.parse(disk.readFile(path).toString()) };
  } catch (error) {
    if (isSystemError(error) || error instanceof SyntaxError) return undefined;
    throw error;
  }
  const { checksum, ...config } = parsed;
  const isIntact = (format: number): boolean => checksum === crc32(JSON.stringify({ ...config, format }));
  if (config.format > FORMAT_VERSION && (isIntact(config.format) || path.endsWith(HOME_FILE))) {
    throw new SengiError(
      'NEWER_FORMAT',
      `${path} is in store format ${config.format}, and this sengi reads only up to format ${FORMAT_VERSION}`,
      { remedy: 'Upgrade sengi.' },
    );
  }
  return isIntact(config.format) ? config : undefined;
}

export async function writeClusterFile(disk: Disk, path: string, config: ClusterConfig): Promise<void> {
  const text = `${JSON.stringify({ ...config, checksum: crc32(JSON.stringify(config)) }, undefined, 2)}\n`;
  disk.remove(path + UNFINISHED);
  const file = disk.open(path + UNFINISHED, 'create');
  try {
    file.write(Buffer.from(text), 0);
    await file.sync();
  } finally {
    file.close();
  }
  disk.rename(path + UNFINISHED, path);
  await disk.syncDirectory(dirname(path));
}

export function readIdentity(disk: Disk, directory: string): ClusterConfig | undefined {
  return readClusterFile(disk, join(directory, IDENTITY_FILE));
}

export function writeIdentity(disk: Disk, server: Chunkserver, config: ClusterConfig): Promise<void> {
  return writeClusterFile(disk, join(server.path, IDENTITY_FILE), { ...config, self: server.id });
}

export function isNewer(a: ClusterConfig, b: ClusterConfig): boolean {
  return (a.incarnation - b.incarnation || a.generation - b.generation) > 0;
}
