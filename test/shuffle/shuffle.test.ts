// The shuffle against a stable sort of an array, with buffers so small that spills and merge passes really happen.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { viewOf } from '../../src/core/base/bytes.js';
import { nodeDisk } from '../../src/core/disk/node-disk.js';
import { CountCache } from '../../src/core/shuffle/count-cache.js';
import { ExternalSorter } from '../../src/core/shuffle/external-sorter.js';
import { HashPartitioner } from '../../src/core/shuffle/partitioner.js';
import { RangePartitioner } from '../../src/core/shuffle/range-partitioner.js';
import { partitionOf, readRuns } from '../../src/core/shuffle/reader.js';
import { RecordBuilder } from '../../src/core/shuffle/records.js';
import { SpillFile, SpillReader } from '../../src/core/shuffle/spill-file.js';
import { TallyWriter } from '../../src/core/shuffle/tally-writer.js';
import { allocate } from '../../src/core/shuffle/wide-bytes.js';
import { ShuffleWriter } from '../../src/core/shuffle/writer.js';
import { Random, seeds } from '../support/random.js';
import { temporaryDirectory } from '../support/sandbox.js';

/** Bytes as Latin-1 strings, which sort as the bytes do. 0xff makes NaNs of doubles, and zero looks like padding. */
function randomText(random, length, alphabet) {
  return Array.from({ length }, () => random.pick(alphabet)).join('');
}

function randomRecords(random, count) {
  const alphabet = random.pick(['ab', '\0\x01', '\xff\xfe\x7f\xf0', '0123456789', '\0a\x80\xff\n\t']);
  const prefixes = [0, 0, 5, 13, 70].map((length) => randomText(random, random.below(length + 1), alphabet));
  const keyLength = random.pick([2, 8, 20]);
  const valueLength = random.pick([1, 2, 6, 40, 600]);
  const hotShare = random.pick([0, 0, 0.7]);
  return Array.from({ length: count }, () => [
    random.chance(hotShare) ? 'hot' : random.pick(prefixes) + randomText(random, random.below(keyLength), alphabet),
    random.chance(0.001)
      ? 'v'.repeat(90_000)
      : randomText(random, random.below(4), 'xy\xff').repeat(random.below(valueLength) >> 1),
  ]);
}

function feed(sink, records) {
  const builder = new RecordBuilder(sink);
  for (const [key, value] of records) {
    builder.appendBytes(Buffer.from(key, 'latin1'));
    builder.endKey();
    builder.appendBytes(Buffer.from(value, 'latin1'));
    builder.endRecord();
  }
  builder.flush();
}

function drain(cursor, isSorted = true) {
  const records = [];
  while (cursor.next()) {
    const key = cursor.bytes.toString('latin1', cursor.keyStart, cursor.keyEnd);
    if (cursor.sameKey !== (isSorted && key === records.at(-1)?.[0]))
      expect.fail(`sameKey is wrong at ${records.length}`);
    records.push([key, cursor.bytes.toString('latin1', cursor.valueStart, cursor.valueEnd)]);
  }
  return records;
}

const byKey = ([a], [b]) => (a < b ? -1 : a > b ? 1 : 0);

function bucketOf(partitioner, key) {
  const bytes = allocate(key.length);
  return partitioner.bucketOf(viewOf(bytes), 0, bytes.write(key, 'latin1'));
}

function openSpace(directory, name, compress = false) {
  const file = new SpillFile(nodeDisk, join(directory, name), 7, compress);
  const reader = new SpillReader(nodeDisk);
  const close = () => {
    file.close();
    reader.close();
  };
  return { reader, privateFile: () => file, close };
}

test('a shuffle gives each partition its records, stably ordered, whatever the buffers', () => {
  const directory = temporaryDirectory();
  for (const seed of seeds(120)) {
    const random = new Random(seed);
    const records = randomRecords(random, random.pick([0, 1, 40, 1500, 3000]));
    const sort = random.pick(['map', 'map', 'reduce', 'none']);
    const partitions = 1 + random.below(3);
    const width = 1 + random.below(4);
    const partitioner = new HashPartitioner(partitions * width);
    const region = allocate(random.pick([2048, 20_000, 200_000]));
    const space = openSpace(directory, `spill-${seed}`, random.chance(0.3));

    const cut = random.below(records.length + 1);
    const runs = [records.slice(0, cut), records.slice(cut)].flatMap((share) => {
      const buffering = sort === 'map' ? random.pick(['group', 'sort']) : 'scatter';
      const writer = new ShuffleWriter(region, partitioner, buffering, space.privateFile);
      feed(writer, share);
      return writer.finish();
    });

    const buckets = Array.from({ length: partitions * width }, () => []);
    for (const record of records) buckets[bucketOf(partitioner, record[0])].push(record);
    if (sort !== 'none') for (const bucket of buckets) bucket.sort(byKey);
    for (let partition = 0; partition < partitions; partition++) {
      const own = runs.map((run) => partitionOf(run, partition, partitions));
      const expected = buckets.slice(partition * width, (partition + 1) * width).flat();
      expect(drain(readRuns(own, sort, region, space), sort !== 'none').join('|'), `seed ${seed}`).toBe(
        expected.join('|'),
      );
    }
    space.close();
  }
});

/** Stretches of records that have one value each, over keys on both sides of every length that a tally treats apart. */
function tallyRecords(random) {
  const alphabet = random.pick(['abc', '\0\x01\x0b', '\xff\xfe\x80']);
  const longShare = random.pick([0, 0, 0.002]);
  const keys = Array.from({ length: random.pick([3, 900, 5000]) }, () =>
    randomText(random, random.chance(longShare) ? 8000 + random.below(400) : random.below(15), alphabet),
  );
  return Array.from({ length: random.pick([1, 1, 2, 4]) }, () => {
    const value = random.pick(['', '1', '1', '2', 'long value a', 'long value b']);
    return Array.from({ length: random.pick([1, 50, 4000, 4000]) }, () => [random.pick(keys), value]);
  }).flat();
}

test('tallied records come out as if they had been sorted, whichever writers overflowed or gave up', () => {
  const directory = temporaryDirectory();
  const kinds = new Set();
  for (const seed of seeds(60)) {
    const random = new Random(seed);
    const tasks = Array.from({ length: 1 + random.below(3) }, () => tallyRecords(random));
    const partitioner = new HashPartitioner(1 + random.below(3));
    const region = allocate(random.pick([128 << 10, 128 << 10, 1 << 20]));
    const space = openSpace(directory, `spill-${seed}`, random.chance(0.3));
    const runs = tasks.flatMap((records) => {
      const writer = new TallyWriter(region, partitioner, space.privateFile);
      feed(writer, records);
      expect(writer.records).toBe(records.length);
      return writer.finish();
    });
    kinds.add([...new Set(runs.map((run) => run.isTally))].sort().join());
    for (let partition = 0; partition < partitioner.buckets; partition++) {
      const own = runs.map((run) => partitionOf(run, partition, partitioner.buckets));
      const expected = tasks.flat().filter(([key]) => bucketOf(partitioner, key) === partition);
      expect(drain(readRuns(own, 'map', region.subarray(0, 64 << 10), space)).join('|'), `seed ${seed}`).toBe(
        expected.sort(byKey).join('|'),
      );
    }
    space.close();
  }
  expect(kinds).toEqual(new Set(['false', 'true', 'false,true']));
});

test('keys counted by a cache come out as if they had been sorted, whenever it closes or its writer gives up', () => {
  const directory = temporaryDirectory();
  const kinds = new Set();
  for (const seed of seeds(24)) {
    const random = new Random(seed);
    const alphabet = random.pick(['abc', '\0\x01\x0b', 'ab\xff\x80']);
    const keys = Array.from({ length: random.pick([3, 5000, 5000]) }, () =>
      randomText(random, random.below(15), alphabet),
    );
    const [count, isDistinct, hugeShare] = [
      random.pick([9, 9000, 40_000]),
      random.chance(0.2),
      random.pick([0, 0, 2e-4]),
    ];
    const changeAt = random.pick([count, count, random.below(count)]);
    const records = Array.from({ length: count }, (_, i) => [
      random.chance(hugeShare) ? 'k'.repeat(9000) : isDistinct ? String(i) : random.pick(keys),
      i < changeAt ? '1' : random.pick(['1', '2']),
    ]);
    const region = allocate(random.pick([128 << 10, 8 << 20]));
    const space = openSpace(directory, `spill-${seed}`);
    const writer = new TallyWriter(region, new HashPartitioner(1), space.privateFile);
    const [cache, out, scratch] = [new CountCache(writer, 0x31), new RecordBuilder(writer), allocate(9000)];
    for (const [key, value] of records) {
      if (value !== '1') cache.close();
      const length = scratch.write(key, 'latin1');
      if (random.chance(0.5) ? cache.addAscii(key) : cache.addBytes(viewOf(scratch), 0, length)) continue;
      scratch.write(value, length);
      out.appendRecord(viewOf(scratch), 0, length, length, length + 1);
    }
    cache.close();
    out.flush();
    expect(writer.records, `seed ${seed}`).toBe(count);
    const runs = writer.finish();
    kinds.add([...new Set(runs.map((run) => run.isTally))].sort().join());
    expect(drain(readRuns(runs, 'map', region, space)).join('|'), `seed ${seed}`).toBe(records.sort(byKey).join('|'));
    space.close();
  }
  expect(kinds).toEqual(new Set(['false', 'true', 'false,true']));
});

test('a tally spills before a count can overflow', () => {
  const space = openSpace(temporaryDirectory(), 'spill');
  const writer = new ShuffleWriter(allocate(1 << 16), new HashPartitioner(1), 'scatter', space.privateFile);
  const builder = new RecordBuilder(writer);
  for (let i = 0; i < 5; i++) {
    builder.appendBytes(Buffer.from('key'));
    builder.endKey();
    builder.endRepeated(1e9 - 1);
  }
  builder.flush();
  const runs = writer.finish().map((run) => ({ ...run, isTally: true }));
  let count = 0;
  for (const cursor = readRuns(runs, 'map', allocate(1 << 16), space); cursor.advance(); ) count += cursor.repeats + 1;
  expect(count).toBe(5e9);
  space.close();
});

test('a sorter that gives up grouping midway keeps values in order', () => {
  const space = openSpace(temporaryDirectory(), 'spill');
  const records = Array.from({ length: 60_000 }, (_, i) => [String((i * 7919) % 50_000), String(i)]);
  const sorter = new ExternalSorter(allocate(8 << 20), 'group', space);
  feed(sorter, records);
  expect(space.privateFile().size).toBeGreaterThan(0);
  expect(drain(sorter.sorted()).join('|')).toBe(records.toSorted(byKey).join('|'));
  space.close();
});

test('repeats of one record are stored once', () => {
  const space = openSpace(temporaryDirectory(), 'spill');
  const writer = new ShuffleWriter(allocate(1 << 20), new HashPartitioner(1), 'group', space.privateFile);
  feed(writer, Array(100_000).fill(['word', '\t1\n']));
  expect(writer.finish()[0].offsets[1]).toBeLessThan(40);
  space.close();
});

test('a range partitioner counts the bounds at or below a key', () => {
  for (const seed of seeds(150)) {
    const random = new Random(seed);
    const keys = randomRecords(random, 300).map(([key]) => key);
    const bounds = keys.slice(0, random.pick([0, 1, 2, 10, 150])).sort();
    const partitioner = new RangePartitioner(bounds.map((bound) => Buffer.from(bound, 'latin1')));
    const expected = keys.map((key) => bounds.filter((bound) => bound <= key).length);
    expect(
      keys.map((key) => bucketOf(partitioner, key)),
      `seed ${seed}`,
    ).toEqual(expected);
  }
});

test('any flipped bit, and any cut, is reported as a lost segment', () => {
  const directory = temporaryDirectory();
  const random = new Random(1);
  const space = openSpace(directory, 'spill');
  const writer = new ShuffleWriter(allocate(1 << 16), new HashPartitioner(1), 'sort', space.privateFile);
  feed(writer, [
    ['b', '1'],
    ['a', '22'],
    ['c', '333'],
  ]);
  const runs = writer.finish();
  const sound = readFileSync(runs[0].path);
  for (let i = 0; i < sound.length; i++) {
    for (const damaged of [sound.with(i, sound[i] ^ (1 << random.below(8))), sound.subarray(0, i)]) {
      writeFileSync(runs[0].path, damaged);
      expect(() => drain(readRuns(runs, 'map', allocate(4096), space))).toThrow(/intermediate data/);
    }
  }
  writeFileSync(runs[0].path, sound);
  expect(() => drain(readRuns([{ ...runs[0], salt: 8 }], 'map', allocate(4096), space))).toThrow(/checksum/);
  space.close();
});
