import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { collectGarbage } from '../../src/core/dfs/collector.js';
import { openStore } from '../../src/index.js';
import { Random } from '../support/random.js';
import { temporaryDirectory } from '../support/sandbox.js';
import { memoryStore } from './memory-store.js';

async function realStore() {
  const store = await openStore({ home: temporaryDirectory() });
  onTestFinished(() => store.close());
  return store;
}

test('streams carry a file in and out, and a failed one leaves nothing', async () => {
  const store = await realStore();
  const data = new Random(1).bytes(700_000);
  await pipeline(Readable.from([data.subarray(0, 5), data.subarray(5)]), store.createWriteStream('/d/f'));
  expect((await buffer(store.createReadStream('/d/f'))).equals(data)).toBe(true);
  expect(await buffer(store.createReadStream('/d/f', { start: 65_530, end: 65_540 }))).toEqual(
    data.subarray(65_530, 65_540),
  );

  const used = store.space().usedBytes;
  async function* failing() {
    yield data;
    throw new Error('the source broke');
  }
  await expect(pipeline(failing, store.createWriteStream('/d/g'))).rejects.toThrow('the source broke');
  await expect(pipeline(['x'], store.createWriteStream('/d/f'))).rejects.toMatchObject({ code: 'FILE_EXISTS' });
  await expect(buffer(store.createReadStream('/d/g'))).rejects.toMatchObject({ code: 'NO_SUCH_FILE' });
  expect(store.space().usedBytes).toBe(used);
});

test('a handle reads and writes at any offset', async () => {
  const store = await realStore();
  const file = await store.open('notes', { create: true });
  await file.write('hello world', 0);
  await file.write('WORLD!', 6);
  expect(await file.append('?')).toBe(12);
  const bytes = Buffer.alloc(20);
  expect(bytes.toString('utf8', 0, await file.read(bytes, 4))).toBe('o WORLD!?');
  await file.truncate(5);
  expect(await file.stat()).toMatchObject({ size: 5, path: `${store.userDirectory}/notes` });
  await expect(file.write('gap', 6)).rejects.toMatchObject({ code: 'PAST_THE_END' });
  await file.close();
  await expect(file.append('!')).rejects.toMatchObject({ code: 'CLOSED' });
});

test('a transaction that throws changes nothing', async () => {
  const { store } = await memoryStore();
  await store.writeFile('/f', 'x');
  const change = store.transact((each) => [each.rename('/f', '/g'), each.mkdir('/no/parent')]);
  await expect(change).rejects.toMatchObject({ code: 'NO_SUCH_FILE' });
  expect([...store.list('/')].map(({ name }) => name)).toEqual(['f', 'user']);
});

test('any range of a file in many chunks can be read', async () => {
  const { store, random } = await memoryStore();
  const data = random.bytes(20_000);
  await store.writeFile('/f', data);
  for (let i = 0; i < 200; i++) {
    const [start, end] = [random.below(21_000), random.below(21_000)];
    expect((await store.readFile('/f', { start, end })).equals(data.subarray(start, end))).toBe(true);
  }
});

test('copies and snapshots move no data, and outlive the original', async () => {
  const { store, random, replicas } = await memoryStore();
  const data = random.bytes(10_000);
  await store.writeFile('/d/f', data);
  const before = replicas();
  await store.copy('/d', '/copy');
  await store.createSnapshot('/d', 'then');
  expect(replicas()).toEqual(before);
  await store.writeAt('/d/f', 5000, 'changed');
  await store.remove('/copy', { recursive: true });
  await store.client.maintain(() => collectGarbage(store.client));
  expect(await store.readFile('/d/.snapshot/then/f')).toEqual(data);
});

test('appends from many processes each land whole, at the offset that they return', async () => {
  const { store, open } = await memoryStore();
  const write = async (writer: number) => {
    const [own, landed] = [open(), []];
    for (let i = 0; i < 10; i++) landed.push([await own.append('/log', `${writer}.${i}\n`), `${writer}.${i}\n`]);
    return landed;
  };
  const landed = (await Promise.all([1, 2, 3, 4].map(write))).flat().sort(([a], [b]) => a - b);
  expect(String(await store.readFile('/log'))).toBe(landed.map(([, line]) => line).join(''));
  expect(landed.map(([offset]) => offset)).toEqual(landed.map((_, i) => 4 * i));
});

test('many small appends leave few chunks', async () => {
  const { store, replicas } = await memoryStore('abc', { chunkBytes: 2 ** 20 });
  for (let i = 0; i < 400; i++) await store.append('/log', `${'x'.repeat(99)}\n`);
  await store.close();
  expect(replicas('a').length).toBeLessThan(5);
});

test('many writes at offsets, from two processes, leave few extents', async () => {
  const { store, open, random } = await memoryStore('abc', { chunkBytes: 2 ** 20 });
  const [expected, other] = [random.bytes(20_000), open()];
  await store.writeFile('/f', expected);
  for (let i = 0; i < 150; i++) {
    const write = (writer, half: number) => {
      const [position, data] = [half * 10_000 + random.below(9990), random.bytes(10)];
      data.copy(expected, position);
      return writer.writeAt('/f', position, data);
    };
    await Promise.all([write(store, 0), write(other, 1)]);
  }
  expect((await store.readFile('/f')).equals(expected)).toBe(true);
  expect(store.openReader('/f').layout().extents.length).toBeLessThan(150);
});

test("another user's store, and one on NFS, can be read but not written", async () => {
  const { store, open } = await memoryStore();
  await store.writeFile('/f', 'x');
  const [stranger, remote] = [open(), open()];
  stranger.disk.stat = (path) => store.disk.stat(path) && { ...store.disk.stat(path), ownerId: -2 };
  remote.disk.space = (path) => ({ ...store.disk.space(path), type: 0x6969 });
  await expect(stranger.mkdir('/d')).rejects.toMatchObject({ code: 'NOT_OWNER' });
  await expect(remote.mkdir('/d')).rejects.toMatchObject({ code: 'UNSAFE_FILE_SYSTEM' });
  for (const reader of [stranger, remote]) expect(String(await reader.readFile('/f'))).toBe('x');
});

test('a read passes over rot and mends it, and fails sooner than return a wrong byte', async () => {
  const { machine, store, open, warnings, replicas } = await memoryStore('abc');
  await store.writeFile('/f', 'precious');
  const [a, b, c] = replicas();
  for (const path of [a, b]) machine.flipBit(path, 0);
  expect(String(await store.readFile('/f'))).toBe('precious');
  await store.close();
  expect(warnings).toHaveLength(2);
  expect(machine.spawn().readFile(a)).toEqual(machine.spawn().readFile(c));
  for (const path of [a, b, c]) machine.flipBit(path, 0);
  await expect(open().readFile('/f')).rejects.toMatchObject({ code: 'DATA_LOST' });
});

test("another chunk's sound bytes do not pass for this one's", async () => {
  const { machine, store, replicas } = await memoryStore('a');
  await store.writeFile('/one', 'one');
  await store.writeFile('/two', 'two');
  const [disk, [one, two]] = [machine.spawn(), replicas()];
  disk.writeFile(one, disk.readFile(two));
  await expect(store.readFile('/one')).rejects.toMatchObject({ code: 'DATA_LOST' });
});

test('fewer replicas than asked is a warning, and fewer than a majority an error', async () => {
  const { machine, store, warnings } = await memoryStore('abc');
  const failOn =
    (paths: RegExp) =>
    ({ op, path }) =>
      op === 'sync' && paths.test(path) ? 'EIO' : undefined;
  machine.onStep = failOn(/^\/a\/cs\/chunks/);
  await store.writeFile('/two', 'x');
  expect(warnings).toEqual([expect.stringContaining('only 2 of 3 replicas')]);
  machine.onStep = failOn(/^\/[ab]\/cs\/chunks/);
  await expect(store.writeFile('/one', 'x')).rejects.toMatchObject({ code: 'TOO_FEW_REPLICAS' });
  expect(store.stat('/one')).toBeUndefined();
});

test('a large write survives a power cut, whichever of its writes to one chunkserver fail', async () => {
  const { machine, open, random, replicas } = await memoryStore('abcd', { chunkBytes: 3 << 20 });
  const data = random.bytes(4_000_000);
  const cuts = [0, 7, 300_000, 1_200_000, 1_200_001, 3_900_000, data.length];
  for (const failing of [1, 2, 9, 13]) {
    const store = open();
    let writes = 0;
    machine.onStep = ({ op, path }) =>
      op === 'write' && /^\/[ab]\/cs\/chunks/.test(path) && ++writes === failing ? 'EIO' : undefined;
    await store.writeFile(
      `/${failing}`,
      cuts.slice(1).map((end, i) => data.subarray(cuts[i], end)),
    );
    expect(writes).toBeGreaterThanOrEqual(failing);
    machine.crash();
    expect((await open().readFile(`/${failing}`)).equals(data)).toBe(true);
  }
  // Each of the two chunks of each file has three replicas, alike in every byte.
  const disk = machine.spawn();
  const copies = new Map();
  for (const path of replicas()) {
    const key = path.split('/').at(-1) + crc32(disk.readFile(path));
    copies.set(key, (copies.get(key) ?? 0) + 1);
  }
  expect([...copies.values()]).toEqual(Array(8).fill(3));
});

test('a full store can be emptied, and filled again', async () => {
  const { machine, store, open, random } = await memoryStore('abc');
  await store.writeFile('/big', random.bytes(400_000));
  for (const disk of 'abc') machine.setFreeBytes(`/${disk}`, 0);
  await expect(store.writeFile('/more', 'x')).rejects.toThrow('ENOSPC');
  await store.remove('/big');
  await store.close();
  await open().writeFile('/more', random.bytes(300_000));
});

test('space comes back by itself: of removed files, of packed small ones, and of dead writers', async () => {
  const { store, open, random, usedBytes } = await memoryStore('abc', { chunkBytes: 2 ** 20 });
  await store.writeFile('/kept', 'x');
  const files = Array.from({ length: 50 }, (_, i) => ({ path: `/small/${i}`, source: random.bytes(5000) }));
  await store.writeFiles(files);
  await store.rename('/small/7', '/seven');
  await store.remove('/small', { recursive: true });
  await store.close();
  expect(usedBytes()).toBeLessThan(3 * 5100);
  expect(await open().readFile('/seven')).toEqual(files[7].source);

  const dying = open();
  (await dying.stage()).createWriter().write(random.bytes(100_000));
  dying.disk.kill();
  const next = open();
  await next.mkdir('/d');
  await next.close();
  expect(usedBytes()).toBeLessThan(3 * 5100);
});

test('an open file stays readable through its removal and a collection', async () => {
  const { store, open, random, replicas } = await memoryStore();
  const data = random.bytes(10_000);
  await store.writeFile('/f', data);
  const reader = open().openReader('/f');
  await store.remove('/f');
  await store.client.maintain(() => collectGarbage(store.client));
  const bytes = Buffer.alloc(data.length);
  reader.read(bytes, 0);
  expect(bytes).toEqual(data);
  reader.close();
  await store.close();
  expect(replicas()).toEqual([]);
});

test('a write whose home is deleted under it is not committed', async () => {
  const { machine, store } = await memoryStore();
  function* source() {
    yield 'x';
    machine.spawn().remove('/home');
  }
  await expect(store.writeFile('/f', source())).rejects.toMatchObject({ code: 'DAMAGED_HOME' });
});

test('opening the store reads little however many files it has, and their removal shrinks the master', async () => {
  const { machine, store, open } = await memoryStore();
  await store.writeFiles(Array.from({ length: 20_000 }, (_, i) => ({ path: `/tree/${i % 100}/${i}`, source: '' })));
  let reads = 0;
  machine.onStep = ({ op }) => void (op === 'read' && reads++);
  await open().rename('/tree', '/moved');
  expect(reads).toBeLessThan(80);
  expect(open().usage('/moved').files).toBe(20_000);

  await store.remove('/moved', { recursive: true });
  expect(machine.files('/a/cs/checkpoints').map((path) => store.disk.stat(path).size < 10_000)).toEqual([true]);
});

test('small files share the pin of their chunk, which holds no space once the reader has moved on', async () => {
  const { store, open, replicas } = await memoryStore();
  await store.writeFiles(Array.from({ length: 40 }, (_, i) => ({ path: `/d/${i}`, source: `file ${i}` })));
  const other = open();
  await other.readFile('/d/1');
  const reader = other.openReader('/d/2');
  await store.remove('/d', { recursive: true });
  await collectGarbage(store.client);
  const bytes = Buffer.alloc(reader.size);
  reader.read(bytes, 0);
  expect(String(bytes)).toBe('file 2');
  reader.close();
  await collectGarbage(other.client);
  expect(replicas()).toEqual([]);
});

test('a path is resolved afresh once a directory above it has moved', async () => {
  const store = await realStore();
  await store.writeFile('/a/b/c/old', '');
  await store.transact((change) => {
    expect(change.stat('/a/b/c/old')).toBeDefined();
    change.rename('/a/b', '/moved');
    change.mkdir('/a/b/c/new', { parents: true });
    expect(['/a/b/c/old', '/moved/c/new'].map((path) => change.stat(path))).toEqual([undefined, undefined]);
  });
  expect(Array.from(store.walk('/a/b'), ({ path }) => path)).toEqual(['/a/b/c', '/a/b/c/new']);
});

test('writes that are all started at once take turns, so that they cannot use up the open files', async () => {
  const { store } = await memoryStore();
  let [open, most] = [0, 0];
  const options = { onProgress: () => (most = Math.max(most, ++open)) };
  const writes = Array.from({ length: 100 }, (_, i) =>
    (i % 2 ? store.writeFile(`/f${i}`, 'x', options) : store.append('/log', 'x', options)).finally(() => open--),
  );
  await Promise.all(writes);
  expect(most).toBeLessThanOrEqual(32);
  expect(store.usage('/').bytes).toBe(100);
});
