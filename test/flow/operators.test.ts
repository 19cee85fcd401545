// Random chains of operators, on real workers with little memory, against the same done with arrays.
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { defineJob, flow, runJob } from '../../src/index.js';
import { Random } from '../support/random.js';
import { temporaryDirectory } from '../support/sandbox.js';

const run = async (build, options = {}) =>
  await runJob(flow(build), { home: `${temporaryDirectory()}/home`, workers: 2, memory: '1M', ...options });

const text = (value) => JSON.stringify(value);
const sorted = (elements) => elements.map(text).sort();
const sum = (values) => [...values].reduce((a, b) => a + b, 0);

function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) groups.set(text(key), [key, [...(groups.get(text(key))?.[1] ?? []), value]]);
  return [...groups.values()];
}

function cogrouped(left, right) {
  const tagged = [left, right].flatMap((pairs, side) => pairs.map(([key, value]) => [key, { side, value }]));
  return grouped(tagged).map(([key, all]) => [
    key,
    [0, 1].map((side) => all.filter((it) => it.side === side).map((it) => it.value)),
  ]);
}

function joined(left, right, kind) {
  const padded = (values, other) => (values.length === 0 && [other, 'full'].includes(kind) ? [undefined] : values);
  return cogrouped(left, right).flatMap(([key, [as, bs]]) =>
    padded(as, 'right').flatMap((a) => padded(bs, 'left').map((b) => [key, [a, b]])),
  );
}

const mix = ([a = -1, b = -2]) => (3 * a + b) % 1000;
const rekey = ([, value]) => [[value % 7, `k${value % 40}`], value];
const spread = ([key, value]) => Array.from({ length: Math.abs(value) % 3 }, (_, i) => [key, value + i]);
const isKept = ([, value]) => value % 4 !== 0;
const withValues = (pairs, fn) => pairs.map(([key, value]) => [key, fn(value)]);

/** Each takes pairs to pairs: first as a dataset, then as an array. */
const OPERATORS = {
  map: [(d) => d.map(rekey), (a) => a.map(rekey)],
  flatMap: [(d) => d.flatMap(spread), (a) => a.flatMap(spread)],
  filter: [(d) => d.filter(async (pair) => isKept(pair)), (a) => a.filter(isKept)],
  cache: [(d) => d.cache(), (a) => a],
  distinct: [(d, _, o) => d.distinct(o), (a) => [...new Set(a.map(text))].map((it) => JSON.parse(it))],
  union: [(d, other) => d.union(other), (a, other) => [...a, ...other]],
  sortBy: [(d, _, o) => d.sortBy(([key]) => key, o), (a) => a],
  reduceByKey: [(d, _, o) => d.reduceByKey((a, b) => a + b, o), (a) => withValues(grouped(a), sum)],
  groupByKey: [(d, _, o) => d.groupByKey(o).mapValues(sum), (a) => withValues(grouped(a), sum)],
  streamed: [(d, _, o) => d.groupByKey((values) => sum(values), o), (a) => withValues(grouped(a), sum)],
  cogroup: [
    (d, other, o) => d.cogroup(other, o).mapValues((sides) => mix(sides.map(sum))),
    (a, other) => withValues(cogrouped(a, other), (sides) => mix(sides.map(sum))),
  ],
  ...Object.fromEntries(
    [['inner'], ['left'], ['right'], ['full'], ['inner', true], ['left', true]].map(([kind, broadcast]) => [
      `${kind} join${broadcast ? ', broadcast' : ''}`,
      [
        (d, other, o) => d.join(other, { ...o, kind, broadcast }).mapValues(mix),
        (a, other) => withValues(joined(a, other, kind), mix),
      ],
    ]),
  ),
};

test.for([1, 2])('chains of operators agree with arrays, seed %i', async (seed) => {
  const random = new Random(seed);
  const keyOf = () =>
    random.pick([random.below(60), `k${random.below(60)}`, [random.below(7), `k${random.below(40)}`]]);
  const pairs = (length) => Array.from({ length }, () => [keyOf(), random.below(1000)]);
  await run(async ({ from }) => {
    for (let chain = 0; chain < 15; chain++) {
      let array = pairs(random.pick([0, 5, 3000]));
      let dataset = from(array, 1 + random.below(3));
      const names = Array.from({ length: 4 }, () => random.pick(Object.keys(OPERATORS)));
      for (const name of names) {
        const other = pairs(random.pick([0, 150]));
        dataset = OPERATORS[name][0](dataset, from(other, 2), { partitions: 1 + random.below(3) });
        array = OPERATORS[name][1](array, other);
      }
      expect(sorted(await dataset.collect()).join(), names.join(' → ')).toBe(sorted(array).join());
    }
  });
});

test('order: sorts are stable and total, and values, unions and limits keep input order', async () => {
  const random = new Random(3);
  const pairs = Array.from({ length: 20_000 }, (_, i) => [random.below(200) - 100, i]);
  await run(async ({ from }) => {
    const dataset = from(pairs.slice(0, 500), 2).union(from(pairs.slice(500), 3));
    for (const descending of [false, true]) {
      const expected = pairs.toSorted(([a], [b]) => (descending ? b - a : a - b));
      const byKey = dataset.sortBy(([key]) => key, { descending, partitions: 3 });
      expect((await byKey.collect()).join()).toBe(expected.join());
      expect(await byKey.take(150)).toEqual(expected.slice(0, 150));
    }
    expect([await dataset.count(), await dataset.take(700), await dataset.take(0)]).toEqual([
      20_000,
      pairs.slice(0, 700),
      [],
    ]);
    const sevens = await dataset
      .groupByKey({ partitions: 2 })
      .filter(([key]) => key === 7)
      .collect();
    expect(sevens).toEqual([[7, pairs.filter(([key]) => key === 7).map(([, i]) => i)]]);
    expect(await from(['a', 'b', 'c'], 5).reduce((a, b) => a + b)).toBe('abc');
    expect(await from([3, 1, 2], 2).pipe('sort -r').collect()).toEqual(['3', '1', '2']);
  });
});

test('one key may have far more values than fit in memory, on either side of a join', async () => {
  const { result } = await run(async ({ from }) => {
    const hot = from([0, 1], 2).flatMap(function* () {
      for (let i = 0; i < 100_000; i++) yield ['hot', `${i}`.padEnd(40)];
    });
    const few = from([1, 2].map((n) => ['hot', n]));
    const total = ([, sides]) => Number(sides[0]) * Number(sides[1]);
    const add = (a, b) => a + b;
    return [await hot.join(few).map(total).reduce(add), await few.join(hot).map(total).reduce(add)];
  });
  expect(result).toEqual(Array(2).fill(3 * 100_000 * 99_999));
});

test('a fold sees its values in order, whether keys repeat often, seldom, or by turns', async () => {
  const keyAt = (i) => (i % 200_000 < 120_000 && i % 100 > 0 ? i : i % 7);
  const { result } = await run(({ from }) =>
    from([0])
      .flatMap(function* () {
        for (let i = 0; i < 400_000; i++) yield [keyAt(i), [i, i, i === 9 ? 'x'.repeat(5e6) : true]];
      })
      .reduceByKey(([first, last, a], [next, end, b]) => [first, end, a && b && last < next])
      .map(([, [, , isInOrder]]) => [Boolean(isInOrder), 1])
      .reduceByKey((a, b) => a + b),
  );
  expect(result).toEqual([[true, new Set(Array.from({ length: 400_000 }, (_, i) => keyAt(i))).size]]);
});

test.for([
  ['64M', 'memory'],
  ['256K', 'disk'],
])('a cache is computed once, and with %s is read from %s', async ([memory, place]) => {
  const { counters } = await run(
    async ({ from, counter }) => {
      const computed = counter('computed');
      const cached = from([1, 2], 2)
        .map((n) => computed() ?? String(n).repeat(200_000))
        .cache();
      return [await cached.count(), await cached.count()];
    },
    { memory, workers: 1 },
  );
  const byName = Object.fromEntries(counters.map(({ name, value }) => [name, value]));
  expect(byName).toMatchObject({ computed: 2, [`Cached partitions read from ${place}`]: 4 });
});

test('values of 1, which are counted, stay ahead of the other values that follow them', async () => {
  const random = new Random(3);
  const keys = ['a', 'é', '', '\x01', 'eleven char', 'twelve chars', '7'];
  const pairs = Array.from({ length: 6000 }, (_, i) => [random.pick(keys), i < 5000 ? 1 : random.below(3)]);
  const expected = sorted(withValues(grouped(pairs), (values) => values.join('')));
  const { result } = await run(({ from }) => from(pairs).reduceByKey((a, b) => `${a}${b}`));
  expect(sorted(result)).toEqual(expected);

  const input = `${temporaryDirectory()}/pairs.txt`;
  writeFileSync(input, pairs.map(([key, value]) => `${key}${value}${random.pick('.,')}\n`).join(''));
  const job = defineJob({
    map(line, { emit, emitText }) {
      const bytes = Buffer.from(line.padEnd(100));
      if (line.endsWith('.')) emit(line.slice(0, -2), Number(line.at(-2)));
      else emitText(bytes, 0, Buffer.byteLength(line) - 2, Number(line.at(-2)));
    },
    reduce: (_, values) => [...values].join(''),
  });
  const options = { home: `${temporaryDirectory()}/home`, input: `file:${input}` };
  expect(sorted((await runJob(job, options)).result)).toEqual(expected);
});

test('distinct takes objects with the same fields in another order for equal', async () => {
  const different = [
    { a: 1, b: 2 },
    { a: 2, b: 1 },
    { a: 1, c: 2 },
    { a: { x: 1, y: 2 }, b: 2 },
    {},
    [1, 2],
    undefined,
    'a',
  ];
  const repeats = [{ b: 2, a: 1 }, { b: 2, a: { y: 2, x: 1 } }, {}, [1, 2], undefined, 'a'];
  const { result } = await run(({ from }) => from([...different, ...repeats]).distinct());
  expect(sorted(result)).toEqual(sorted(different));
});
