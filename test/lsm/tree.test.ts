import { expect, test } from 'vitest';
import { viewOf } from '../../src/core/base/bytes.js';
import { BlockCache } from '../../src/core/lsm/block-cache.js';
import { hashKey } from '../../src/core/lsm/bloom.js';
import { pickMerge } from '../../src/core/lsm/compaction.js';
import { WriteBatch } from '../../src/core/lsm/entry.js';
import { keyOf } from '../../src/core/lsm/keys.js';
import { ReadStats } from '../../src/core/lsm/sstable.js';
import { LsmTree } from '../../src/core/lsm/tree.js';
import { Random, seeds } from '../support/random.js';

/** Keeps two copies of each file. */
class MemoryStorage {
  files = new Map<string, Buffer[]>();
  bytesRead = 0;

  open(file) {
    return {
      read: (target, position, isIntact) => {
        for (const copy of this.files.get(file)) {
          this.bytesRead += copy.copy(target, 0, position);
          if (isIntact()) return;
        }
        throw new Error('no good copy');
      },
    };
  }

  create() {
    const pieces = [];
    return {
      write: async (bytes) => void pieces.push(Buffer.from(bytes)),
      finish: async () => {
        const file = String(this.files.size);
        this.files.set(file, [Buffer.concat(pieces), Buffer.concat(pieces)]);
        return file;
      },
      abort() {},
    };
  }
}

const bytes = (text) => Buffer.from(text, 'latin1');
const contents = (tree, range?) =>
  [...tree.entries(range)].map((entry) => entry.map((part) => part.toString('latin1')));

async function numberedTree(storage, count, options) {
  const tree = new LsmTree(storage, [], options);
  const batch = new WriteBatch();
  for (let i = 0; i < count; i++) batch.put(bytes(`key${2 * i}`), bytes(`the value of key ${2 * i}`));
  tree.apply(batch.bytes());
  return tree.compact();
}

test.for(seeds(8))('agrees with a map under random operations, seed %i', async (seed) => {
  const random = new Random(seed);
  const stem = random.pick(['', 'a shared beginning']);
  const randomKey = () => stem + Array.from({ length: random.below(8) }, () => random.pick('\0\0a\xff')).join('');
  const options = { blockBytes: random.pick([1, 200]), compress: seed % 2 === 0, cache: new BlockCache(4000) };
  let tree = new LsmTree(new MemoryStorage(), [], options);
  const model = new Map();
  const sorted = () => [...model].sort(([a], [b]) => (a < b ? -1 : 1));
  let snapshot = { tree: tree.fork(), entries: [] };
  for (let step = 0; step < 150; step++) {
    const batch = new WriteBatch();
    for (let i = random.below(random.pick([3, 200])); i > 0; i--) {
      const key = randomKey();
      if (random.chance(0.3)) {
        batch.delete(bytes(key));
        model.delete(key);
      } else {
        model.set(key, `${step}.${i} `.repeat(random.below(4)));
        batch.put(bytes(key), bytes(model.get(key)));
      }
    }
    tree.apply(batch.bytes());
    if (random.chance(0.3)) tree = tree.successor(await tree.compact({ major: random.chance(0.05) }));
    if (random.chance(0.3)) continue;

    const [start, end, reverse] = [randomKey(), randomKey(), random.chance(0.5)];
    expect(tree.get(bytes(start))?.toString('latin1')).toBe(model.get(start));
    const byPrefix = random.chance(0.5);
    const range = byPrefix ? { prefix: bytes(start), reverse } : { start: bytes(start), end: bytes(end), reverse };
    const expected = sorted().filter(([key]) => (byPrefix ? key.startsWith(start) : key >= start && key < end));
    expect(contents(tree, range)).toEqual(reverse ? expected.reverse() : expected);
    if (step % 20 !== 0) continue;
    expect(contents(snapshot.tree, { reverse: true }).reverse()).toEqual(snapshot.entries);
    snapshot = { tree: tree.fork(), entries: sorted() };
  }
});

test('a flipped bit anywhere is read from another copy, or refused', async () => {
  const storage = new MemoryStorage();
  const sstables = await numberedTree(storage, 20, { blockBytes: 200, compress: true });
  const readAll = () => {
    const tree = new LsmTree(storage, sstables);
    return [tree.get(bytes('key2')).toString(), contents(tree)].join();
  };
  const expected = readAll();
  const [first, second] = storage.files.get('0');
  for (let i = 0; i < first.length; i += 7) {
    first[i] ^= 4;
    expect(readAll()).toBe(expected);
    second[i] ^= 4;
    expect(readAll).toThrow('no good copy');
    first[i] ^= 4;
    second[i] ^= 4;
  }
});

test('a look-up reads a few blocks, and the filter rules out absent keys', async () => {
  const storage = new MemoryStorage();
  const tree = new LsmTree(storage, await numberedTree(storage, 50_000, {}), { cache: new BlockCache(0) });
  expect(tree.get(bytes('key5000')).toString()).toBe('the value of key 5000');
  expect(storage.bytesRead).toBeLessThan(20_000);
  let blocksRead = 0;
  for (let i = 0; i < 1000; i++) {
    storage.bytesRead = 0;
    expect(tree.get(bytes(`key${2 * i + 1}`))).toBeUndefined();
    if (storage.bytesRead > 5000) blocksRead++;
  }
  expect(blocksRead).toBeLessThan(40);
});

test('a block that the cache does not keep is decoded far enough for any range, even one that ends first', async () => {
  const storage = new MemoryStorage();
  const sstables = await numberedTree(storage, 3000, { compress: true });
  const tree = new LsmTree(storage, sstables, { cache: new BlockCache(0) });
  const keys = contents(tree).map(([key]) => key);
  const random = new Random(1);
  for (let i = 0; i < 1500; i++) {
    const from = 100 + random.below(2800);
    const to = from + random.below(150) - 100;
    const reverse = random.chance(0.5);
    const found = contents(tree, { start: bytes(keys[from]), end: bytes(keys[to]), reverse }).map(([key]) => key);
    expect(reverse ? found.reverse() : found).toEqual(keys.slice(from, to));
  }
});

test('the filter hashes as MurmurHash3 does', () => {
  const text = bytes('The quick brown fox jumps over the lazy dog');
  expect(hashKey(viewOf(text), 0, text.length)).toBe(0x2e4ff723);
});

test('merging keeps both the number of SSTables and the rewriting logarithmic', () => {
  const random = new Random(1);
  let sizes = [];
  let [flushed, written, most] = [0, 0, 0];
  for (let i = 0; i < 5000; i++) {
    const size = 1 + random.below(random.chance(0.01) ? 1000 : 10);
    const count = pickMerge(size, sizes);
    sizes = [sizes.slice(0, count).reduce((a, b) => a + b, size), ...sizes.slice(count)];
    flushed += size;
    written += sizes[0];
    most = Math.max(most, sizes.length);
  }
  expect(most).toBeLessThan(40);
  expect(written / flushed).toBeLessThan(8);
});

test.for(seeds(4))('a look-up reads only the blocks that hold its group, seed %i', async (seed) => {
  const random = new Random(seed);
  const filteredEnd = (view, start) => {
    let end = start;
    while (view.getUint8(end++) !== 0);
    return end;
  };
  // Long stems make the words of the index tie, and a small cache turns most blocks away.
  const stems = ['', 'a', 'a long stem, ', 'a long stem, and longer ', '\xff'.repeat(9)];
  const groups = [...new Set(seeds(1500).map(() => `${random.pick(stems)}${random.below(5000)}\0`))];
  const cache = new BlockCache(random.pick([40_000, 1 << 22]));
  const empty = new LsmTree(new MemoryStorage(), [], { blockBytes: 150, compress: true, filteredEnd, cache });
  const batch = new WriteBatch();
  const sizes = groups.map(() => random.pick([1, 2, 3, 40]));
  for (const [i, group] of groups.entries()) {
    for (const n of seeds(sizes[i])) batch.put(bytes(group + n), bytes('v'.repeat(random.below(12))));
  }
  empty.apply(batch.bytes());
  const tree = empty.successor(await empty.compact());
  for (const i of [...groups.keys(), ...groups.keys()]) {
    const stats = new ReadStats();
    const cursor = tree.lookUp(keyOf(bytes(groups[i])), keyOf(bytes(`${groups[i].slice(0, -1)}\x01`)), stats);
    let count = 0;
    while (cursor.next()) count++;
    expect(count).toBe(sizes[i]);
    if (count <= 3) expect(stats.blocksRead + stats.blocksCached).toBe(1);
  }
});

test('compression is taken up again after a stretch that gained nothing from it', async () => {
  const random = new Random(1);
  const tree = new LsmTree(new MemoryStorage(), [], { compress: true });
  const batch = new WriteBatch();
  for (let i = 1000; i < 3000; i++) batch.put(bytes(`${i}`), i < 2000 ? random.bytes(1000) : Buffer.alloc(1000));
  tree.apply(batch.bytes());
  const [info] = await tree.compact();
  expect(info.bytes).toBeLessThan(1_150_000);
});
