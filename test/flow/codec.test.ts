import { expect, test } from 'vitest';
import { readKey, writeKey, writeReversedKey } from '../../src/core/flow/codec/keys.js';
import { ValueReader, writeValue } from '../../src/core/flow/codec/values.js';
import { decodeText, encodeText } from '../../src/core/formats/text/lossless.js';
import { RecordBuilder } from '../../src/core/shuffle/records.js';
import { Random } from '../support/random.js';

function encoded(write, value) {
  const out = new RecordBuilder({ add() {} });
  write(out, value);
  return { out, bytes: out.bytes.subarray(0, out.position) };
}

const SCALARS_IN_ORDER = [
  ...[
    null,
    false,
    true,
    -Infinity,
    -1e300,
    -(2n ** 63n) - 1n,
    -(2 ** 63),
    -(2n ** 63n) + 1n,
    -256,
    -1.5,
    -5e-324,
    0,
    0n,
  ],
  ...[
    5e-324,
    0.1,
    1,
    2,
    10,
    2 ** 31,
    2 ** 53,
    2n ** 53n + 1n,
    2 ** 53 + 2,
    2n ** 70n + 255n,
    2n ** 70n + 256n,
    Infinity,
    NaN,
  ],
  ...[new Date(-1), new Date(0), '', '\0', '\0\0', '\0a', '\x01', '\x01\x01', '\x02', 'Z', 'a', 'a\0', 'a b', 'ab'],
  ...['x'.repeat(60), 'é', '\ud83d', '\uffff', '😀', '\udcff'],
];

function randomKey(random, depth = 0) {
  if (depth > 2 || random.below(3) > 0) return random.pick(SCALARS_IN_ORDER);
  return Array.from({ length: random.below(4) }, () => randomKey(random, depth + 1));
}

function compare(a, b) {
  const rank = (key) =>
    Array.isArray(key) ? SCALARS_IN_ORDER.indexOf('') - 0.5 : SCALARS_IN_ORDER.findIndex((it) => Object.is(it, key));
  if (!Array.isArray(a) || !Array.isArray(b)) return Math.sign(rank(a) - rank(b));
  for (let i = 0; i < Math.min(a.length, b.length); i++) if (compare(a[i], b[i])) return compare(a[i], b[i]);
  return Math.sign(a.length - b.length);
}

test('keys come back as they were, and their bytes sort as they do', () => {
  const random = new Random(1);
  for (let i = 0; i < 20_000; i++) {
    const [a, b] = [randomKey(random), randomKey(random)];
    const order = (write) => Buffer.compare(encoded(write, a).bytes, encoded(write, b).bytes);
    const { out } = encoded(writeKey, a);
    expect([readKey(out.bytes, 0, out.position), order(writeKey), 0 - order(writeReversedKey)]).toEqual([
      a,
      compare(a, b),
      compare(a, b),
    ]);
  }
});

test('the two zeros are one key', () => {
  expect(encoded(writeKey, -0).bytes).toEqual(encoded(writeKey, 0).bytes);
});

test('values come back as they were', () => {
  const random = new Random(2);
  const leaves = [
    ...SCALARS_IN_ORDER,
    -0,
    127,
    128,
    undefined,
    'é'.repeat(200),
    Buffer.of(0, 255),
    Float64Array.of(1.5),
  ];
  const randomValue = (depth) => {
    const members = () =>
      Array.from({ length: random.pick(depth ? [0, 1, 3] : [2, 300]) }, () => randomValue(depth + 1));
    const entries = () => members().map((member) => [random.pick(['a', 'b', '', '__proto__', '"é', '1']), member]);
    const makers = [members, () => Object.fromEntries(entries()), () => new Map(entries()), () => new Set(members())];
    return depth > 2 || random.below(2) ? random.pick(leaves) : random.pick(makers)();
  };
  for (let i = 0; i < 500; i++) {
    const value = randomValue(0);
    expect(new ValueReader().readAt(encoded(writeValue, value).out, 0)).toStrictEqual(value);
  }
});

test('what could not come back is refused', () => {
  const cycle = [];
  cycle.push(cycle);
  for (const value of [new (class Point {})(), () => 1, Promise.resolve(), cycle, { a: Symbol() }]) {
    for (const write of [writeValue, writeKey]) expect(() => encoded(write, value)).toThrow(/but got/);
  }
});

test('any bytes survive being a string', () => {
  const random = new Random(3);
  const alphabet = [0x41, 0x80, 0xa9, 0xbd, 0xbf, 0xc0, 0xc3, 0xe0, 0xed, 0xb2, 0xef, 0xf0, 0x9f, 0xf4, 0xff];
  for (let i = 0; i < 20_000; i++) {
    const bytes = Buffer.from(Array.from({ length: random.below(6) }, () => random.pick(alphabet)));
    expect(encodeText(decodeText(bytes)).toString('hex')).toBe(bytes.toString('hex'));
  }
});

test('a short key is its UTF-8, whatever its characters', () => {
  const out = new RecordBuilder({ add() {} });
  const keys = Array.from({ length: 0x10000 }, (_, unit) => `a${String.fromCharCode(unit)}.`);
  for (const key of keys) writeKey(out, key);
  expect(out.bytes.subarray(0, out.position).equals(encodeText(keys.join('')))).toBe(true);
});
