import { expect, test } from 'vitest';
import { balance } from '../../src/core/dfs/admin/balance.js';
import { type FileReport, fsck } from '../../src/core/dfs/admin/fsck.js';
import { addChunkservers, removeChunkservers } from '../../src/core/dfs/admin/membership.js';
import { recover } from '../../src/core/dfs/admin/recover.js';
import { clusterStatus } from '../../src/core/dfs/admin/status.js';
import { memoryStore } from './memory-store.js';

async function check({ client }, options = {}) {
  const files: FileReport[] = [];
  const { whole } = await fsck(client, { ...options, onFile: (file) => void files.push(file) });
  return [whole, ...files.map(({ path, state }) => `${path} ${state}`)].join(', ');
}

test('fsck names what rot and a lost disk have touched, and repairs it', async () => {
  const { machine, store, random, replicas } = await memoryStore();
  await store.writeFile('/rotten', 'x');
  machine.flipBit(replicas()[0]);
  await store.writeFile('/d/big', random.bytes(100_000));
  expect(await check(store)).toBe('false, /rotten corrupt');
  expect(await check(store, { path: '/d' })).toBe('true');
  expect(await check(store, { repair: true })).toBe('true');

  machine.unplug('/a');
  expect((await clusterStatus(store.client)).health).toBe('degraded');
  expect(await check(store, { path: '/d' })).toBe('false, /d/big under-replicated');
  expect(await check(store, { repair: true })).toBe('true');
  machine.unplug('/b');
  await store.append('/rotten', 'y');
  expect(String(await store.readFile('/rotten'))).toBe('xy');
});

test('of small files in one chunk, only those in a lost block are lost', async () => {
  const { machine, store, random, replicas } = await memoryStore('abc', { chunkBytes: 2 ** 20 });
  const files = ['/first', '/second'].map((path) => ({ path, source: random.bytes(65_536) }));
  await store.writeFiles(files);
  for (const path of replicas()) machine.flipBit(path, 100);
  expect(await check(store)).toBe('false, /first lost, /second corrupt');
  expect(await check(store, { repair: true })).toBe('false, /first lost');
  await store.remove('/first');
  expect(await check(store)).toBe('true');
  expect((await store.readFile('/second')).equals(files[1].source)).toBe(true);
});

test('a chunk is rebuilt from replicas that are each damaged in another block', async () => {
  const { machine, store, random, replicas } = await memoryStore('abc', { chunkBytes: 2 ** 20 });
  await store.writeFile('/f', random.bytes(3 * 65_536));
  for (const [i, path] of replicas().entries()) machine.flipBit(path, i * 65_536);
  expect(await check(store)).toBe('false, /f corrupt');
  expect(await check(store, { repair: true })).toBe('true');
});

test('repair spreads replicas and mirrors over a new rack', async () => {
  const inOneRack = { chunkservers: [...'abc'].map((disk) => ({ path: `/${disk}/cs`, rack: 'old' })) };
  const { machine, store, random, replicas } = await memoryStore('abcd', inOneRack);
  await store.writeFile('/f', random.bytes(40_000));
  await addChunkservers(store.client, [{ path: '/d/cs', rack: 'new' }]);
  expect(await check(store)).toBe('false, /f misplaced');
  expect(await check(store, { repair: true })).toBe('true');
  expect([replicas('d').length, replicas().length]).toEqual([10, 30]);
  expect(machine.files('/d/cs/logs')).toContain('/d/cs/logs/master/log');
});

test('balance fills a new chunkserver, and remove drains an old one', async () => {
  const { machine, store, open, random, replicas } = await memoryStore('abc');
  const data = random.bytes(40 * 4096);
  await store.writeFile('/f', data);
  await store.writeFile('/single', data.subarray(0, 12 * 4096), { replication: 1 });
  await expect(removeChunkservers(store.client, ['cs1'])).rejects.toMatchObject({ code: 'TOO_FEW_REPLICAS' });
  machine.mount('/d');
  await addChunkservers(store.client, [{ path: '/d/cs' }]);
  await balance(store.client);
  for (const disk of 'abcd') expect(Math.abs(replicas(disk).length - 33)).toBeLessThanOrEqual(1);
  expect(await balance(store.client)).toEqual({ replicas: 0, bytes: 0 });
  await removeChunkservers(store.client, ['/a/cs']);
  expect(machine.files('/a')).toEqual([]);
  expect(await check(open())).toBe('true');
});

test('remove waits for a writer that may still use the chunkserver', async () => {
  const { store, open, random, replicas } = await memoryStore('ab', { replication: 1 });
  const data = random.bytes(100_000);
  let removal: Promise<unknown>;
  async function* slowly() {
    removal = removeChunkservers(open().client, ['cs1']);
    await Promise.race([removal, new Promise((resolve) => setTimeout(resolve, 200))]);
    yield data;
  }
  await store.writeFile('/f', slowly());
  await removal;
  expect(replicas('a')).toEqual([]);
  expect((await open().readFile('/f')).equals(data)).toBe(true);
});

test('a dead chunkserver with the only copy is removed only by force, and can bring it back', async () => {
  const { machine, store, random } = await memoryStore();
  await store.writeFile('/single', random.bytes(400_000), { replication: 1 });
  machine.unplug('/a');
  await expect(removeChunkservers(store.client, ['cs1'])).rejects.toMatchObject({ code: 'NOT_DRAINED' });
  await removeChunkservers(store.client, ['cs1'], { force: true });
  machine.mount('/a');
  expect(await check(store)).toBe('false, /single lost');
  await addChunkservers(store.client, [{ path: '/a/cs' }]);
  expect(await check(store)).toBe('true');
});

test('recovery from a minority must be asked for, and shuts the old mirrors out', async () => {
  const { machine, store, open } = await memoryStore('abc');
  await store.writeFile('/old', 'old');
  machine.unplug('/c');
  for (let i = 0; i < 3; i++) await store.transact((each) => each.putRecord(`${i}`, 'x'.repeat(40_000)));
  await store.writeFile('/given-up', 'x');
  machine.mount('/c');
  for (const disk of 'ab') machine.unplug(`/${disk}`);
  expect((await clusterStatus(open().client)).health).toBe('read-only');
  await expect(open().mkdir('/new')).rejects.toMatchObject({ code: 'NO_MAJORITY' });
  await expect(recover(open())).rejects.toMatchObject({ code: 'NO_MAJORITY' });

  expect(await recover(open(), { acceptDataLoss: true })).toEqual({ abandoned: ['cs1', 'cs2'], salvaged: ['master'] });
  await open().mkdir('/new');
  const names = () => [...open().list('/')].map(({ name }) => name).join(' ');
  for (const disk of 'ab') machine.mount(`/${disk}`);
  expect(names()).toBe('new old user');
  machine.spawn().remove('/home');
  await recover(open(), { chunkservers: ['/a/cs'] });
  await addChunkservers(open().client, [{ path: '/a/cs' }, { path: '/b/cs' }]);
  expect(await check(open(), { repair: true })).toBe('true');
  expect(names()).toBe('new old user');
});

test("recovery restarts a tablet's log that has lost its majority", async () => {
  const { machine, store, open } = await memoryStore('abc');
  const staging = await store.stage();
  const id = await staging.createLog();
  await store.transact((each) => each.addLog(id, 'the test'));
  staging.release();
  for (const disk of 'ab') machine.spawn().remove(`/${disk}/cs/logs/${id}`);
  expect(await check(open(), { repair: true })).toBe('false');
  expect(await recover(open(), { acceptDataLoss: true })).toEqual({ abandoned: [], salvaged: [id] });
  expect(await check(open())).toBe('true');
});
