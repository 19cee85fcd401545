import { onTestFinished } from 'vitest';
import type { InitOptions } from '../../src/core/dfs/create-store.js';
import { Store } from '../../src/core/dfs/store.js';
import { Machine } from '../support/memory-disk.js';
import { Random } from '../support/random.js';

/** A store with small chunks, and a chunkserver `/DISK/cs` on each of `disks`. */
export async function memoryStore(disks = 'abcd', options: InitOptions = {}) {
  const random = new Random(7);
  const machine = new Machine(random);
  const warnings: string[] = [];
  const open = (home = '/home') => {
    const store = new Store({ disk: machine.spawn(), home, onWarning: (message) => warnings.push(message) });
    onTestFinished(() => store.close().catch(() => {}));
    return store;
  };
  for (const disk of disks) machine.mount(`/${disk}`);
  const store = open();
  await store.create({
    chunkservers: [...disks].map((disk) => ({ path: `/${disk}/cs` })),
    chunkBytes: 4096,
    ...options,
  });
  const replicas = (within = disks) => [...within].flatMap((disk) => machine.files(`/${disk}/cs/chunks`));
  const usedBytes = () => replicas().reduce((bytes, path) => bytes + machine.spawn().stat(path).size, 0);
  return { machine, random, store, open, warnings, replicas, usedBytes };
}
