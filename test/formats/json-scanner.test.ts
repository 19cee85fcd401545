import { expect, test } from 'vitest';
import { inspect, readBatches } from '../../src/core/formats/formats.js';
import { parseJson } from '../../src/core/formats/json.js';
import { JsonBatch } from '../../src/core/formats/text/json-batch.js';
import { JsonScanner } from '../../src/core/formats/text/json-scanner.js';
import { fieldOf, type Row } from '../../src/core/formats/values.js';
import { tryParseJson } from '../../src/core/sql/functions/casts.js';
import { Random } from '../support/random.js';
import { fileOf } from './files.js';

const WANTED = ['a', '', '__proto__', 'é"', 'a rather long name'];
const KEYS = [...WANTED.map((key) => JSON.stringify(key)), '"\\u0061"', '"x"', '"a rather long game"'];
const SCALARS = String.raw`1|-0|0.50|1e3|-2.5E-7|12345678901234567890|true|false|null|""|"é, \"a\":1}"|"\u00e9\\"|"!# 東京]"`;
const DAMAGE = ['', ...'",:\\0-+.eu \t\r\0\x1f\x7f{}[]é'];

function randomObject(random: Random, depth = 0): string {
  const space = () => (random.chance(0.9) ? '' : random.pick([' ', '\t', ' \r ']));
  const value = (): string => {
    if (depth > 2 || random.chance(0.85)) return random.pick(SCALARS.split('|'));
    if (random.chance(0.5)) return randomObject(random, depth + 1);
    return `[${space()}${Array.from({ length: random.below(3) }, () => value() + space()).join(`,${space()}`)}]`;
  };
  const keys = KEYS.filter(() => random.chance(depth ? 0.2 : 0.8));
  if (random.chance(0.1)) keys.reverse();
  return `{${space()}${keys.map((key) => `${key}${space()}:${space()}${value()}${space()}`).join(`,${space()}`)}}`;
}

test('finds what JSON.parse gives, and refuses what it refuses', () => {
  const [random, scanner] = [new Random(1), new JsonScanner(WANTED)];
  const outcomes = new Set<boolean>();
  for (let round = 0; round < 20_000; round++) {
    let text = randomObject(random);
    const at = 1 + random.below(text.length);
    if (random.chance(0.6)) text = text.slice(0, at) + random.pick(DAMAGE) + text.slice(at + random.below(2));
    // Once it has met a key that ends in a backslash, the JSON.parse of Node 26 mistakes other escaped keys for it.
    if (/\\\\"\s*:/.test(text)) continue;
    const padded = Buffer.alloc(Buffer.byteLength(text) + 9);
    const bytes = padded.subarray(0, padded.write(text + random.pick(['', '\n'])));
    const row = tryParseJson(text) as Row | undefined;
    expect(scanner.scan(bytes), text).toBe(row !== undefined);
    outcomes.add(row === undefined);
    if (!row) continue;
    const batch = new JsonBatch({ bytes, offset: 0 }, scanner, parseJson);
    expect(
      WANTED.flatMap((key) => batch.column(key)),
      text,
    ).toEqual(WANTED.map((key) => fieldOf(row, key)));
  }
  expect(outcomes.size).toBe(2);
});

test.for([
  ['blank lines', (i: number) => `{"n":${i}}\r\n \n`],
  ['more keys than are remembered', (i: number) => `{"k${i}":{"n${i}":[{"n":-1}]},${' '.repeat(i % 500)}"n":${i}}\n`],
  ['a very deep line', (i: number) => `{"x":${i === 7 ? `${'['.repeat(9e4)}${']'.repeat(9e4)}` : 0},"n":${i}}\n`],
  ['a bad line', (i: number) => `${i === 9000 ? '{"n":1,"x":01}\n' : ''}{"n":${i}}\n`],
] as const)('reads a column past %s', async ([name, lineOf]) => {
  const numbers = Array.from({ length: 10_000 }, (_, i) => i);
  const file = fileOf('a.jsonl', numbers.map(lineOf).join(''));
  const [read, bad] = [[], []];
  const options = { columns: ['n'], onBadRow: ({ source }) => bad.push(String(source)) };
  for await (const batch of readBatches(file, await inspect(file), undefined, options)) read.push(...batch.column('n'));
  expect(read).toEqual(numbers);
  expect(bad).toEqual(name === 'a bad line' ? ['{"n":1,"x":01}\n'] : []);
});
