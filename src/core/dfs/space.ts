import { dirname } from 'node:path';
import type { Disk } from '../disk/disk.js';
import type { Chunkserver, StoreSpace } from './api.js';
import type { Client } from './client.js';

/** Without a client, the space in which a store at `home` would be created. */
export function spaceOf(disk: Disk, home: string, client: Client | undefined): StoreSpace {
  const servers = client?.cluster.live() ?? [];
  let nearest = home;
  while (!disk.stat(nearest)) nearest = dirname(nearest);
  const paths = client ? client.cluster.byDisk().map(([server]) => server!.path) : [nearest];
  const space = { totalBytes: 0, freeBytes: 0, usedBytes: 0 };
  for (const path of paths) {
    const { totalBytes, freeBytes } = disk.space(path);
    space.totalBytes += totalBytes;
    space.freeBytes += freeBytes;
  }
  for (const server of servers) space.usedBytes += totalOf(replicaSizes(client!, server));
  return space;
}

/** By chunk id. */
export function replicaSizes({ disk, chunks }: Client, server: Chunkserver): Map<string, number> {
  return new Map(chunks.list(server).map((id) => [id, disk.stat(chunks.pathOf(server, id))?.size ?? 0]));
}

export function totalOf(sizes: ReadonlyMap<string, number>): number {
  let total = 0;
  for (const bytes of sizes.values()) total += bytes;
  return total;
}
