import { expect, test } from 'vitest';
import { formatOfName, inspect } from '../../src/core/formats/formats.js';
import { parseJson, stringifyJson } from '../../src/core/formats/json.js';
import { Random, seeds } from '../support/random.js';
import { fileOf, readRows, written } from './files.js';

test.for([
  ['9007199254740993', 9007199254740993n],
  ['[9007199254740991,-9223372036854775808]', [9007199254740991, -(2n ** 63n)]],
  [
    '{"a":{"b":[18446744073709551615]},"s":"\\", 12345678901234567890"}',
    { a: { b: [2n ** 64n - 1n] }, s: '", 12345678901234567890' },
  ],
  ['[0.1234567890123456,"\\\\",12345678901234567]', [0.1234567890123456, '\\', 12345678901234567n]],
])('%s keeps its integers', ([text, value]) => {
  expect(parseJson(text)).toEqual(value);
  expect(stringifyJson(value)).toBe(text);
});

test('what JSON lacks is written as text, not as null or an empty object', () => {
  const value = { n: Number.NaN, map: new Map([['k', new Set([1])]]), bytes: Buffer.of(0), gone: undefined };
  expect(stringifyJson(value)).toBe('{"n":"NaN","map":{"k":[1]},"bytes":"\\\\x00"}');
});

test.for(seeds(4))('lines come back at any split size (seed %i)', async (seed) => {
  const random = new Random(seed);
  const rows = Array.from({ length: 300 }, () => ({
    line: 'aé'.repeat(random.chance(0.01) ? 50_000 : random.below(3)),
  }));
  for (const format of ['text', 'jsonl']) {
    const bytes = await written(format, [...rows, { line: 'end' }]);
    const file = fileOf('a', bytes.subarray(0, bytes.length - (seed % 2)));
    for (const splitBytes of [file.size, Math.ceil(file.size / 40)]) {
      expect(await readRows(file, { format, splitBytes })).toEqual([...rows, { line: 'end' }]);
    }
  }
});

test('JSON Lines may have a byte-order mark, CRLF and blank lines', async () => {
  const file = fileOf('a.JSONL', '\ufeff{"a":1}\r\n\r\n  \n{"b":null}');
  for (const splitBytes of [1, 2, 100]) expect(await readRows(file, { splitBytes })).toEqual([{ a: 1 }, { b: null }]);
  expect((await inspect(file)).columns).toEqual([{ name: 'a' }, { name: 'b' }]);
});

test.for([
  ['{"a":"é"}\n\n{"a":', 'a.jsonl, line 3: not a JSON object'],
  ['{"a":1}\n7\n', 'line 2: not a JSON object'],
  [Buffer.from('{"a":1}\n{"a":"\xe9"}\n', 'latin1'), 'line 2: the text is not UTF-8'],
  ['[\n {"a":1}\n]', 'one JSON array'],
  ['{\n "a":1\n}', 'spread over lines'],
  ['{"a":1}\r{"a":2}\r', 'carriage returns'],
])('malformed JSON Lines fail by place (%#)', async ([text, message]) => {
  await expect(readRows(fileOf('a.jsonl', text), { splitBytes: 4 })).rejects.toThrow(message);
});

test('a format is known by its name, or else by how the file begins', async () => {
  const names = ['a.CSV', 'a.tsv.gz', 'a.ndjson', 'a.snappy.parquet', 'a.avro', 'a.csv/part-0', 'a.log'];
  expect(names.map(formatOfName)).toEqual(['csv', 'tsv', 'jsonl', 'parquet', 'avro', undefined, undefined]);
  expect((await inspect(fileOf('-', '{"a":1}'))).format).toBe('jsonl');
  expect((await inspect(fileOf('-', 'a\tb'))).columns).toHaveLength(2);
  expect((await inspect(fileOf('-', '{"a":1}'), {}, 'lines')).format).toBe('text');
});
