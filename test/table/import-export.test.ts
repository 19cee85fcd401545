import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { createRowWriter } from '../../src/core/formats/formats.js';
import type { Column } from '../../src/core/formats/values.js';
import { openStore } from '../../src/index.js';
import { Random } from '../support/random.js';
import { Sandbox } from '../support/sandbox.js';

async function setUp() {
  const box = new Sandbox();
  const store = await openStore({ home: box.home });
  onTestFinished(() => store.close());
  const read = async (name, options?) => [...(await store.tables.open(name)).scan(options)];
  const objects = async (name) => (await read(name)).map((row) => row.toJSON());
  return { box, store, read, objects };
}

test('export and import keep binary keys, values and every version, in every format', async () => {
  const { box, store, read } = await setUp();
  const table = await store.tables.create('t', { families: ['f', 'g'] });
  const random = new Random(1);
  const texts = [
    '',
    ' ',
    'a,b',
    '"',
    '\r\n',
    '\r',
    '\t',
    '\\x41',
    '\ufeff',
    '\ufffd',
    'é😀',
    '\0',
    '007',
    'null',
    '=1',
  ];
  const field = () => (random.chance(0.3) ? random.bytes(random.below(9)) : random.pick(texts) + random.pick(texts));
  const cell = () => ({ family: random.pick('fg'), qualifier: field(), value: field() });
  const timestamp = () => random.pick([0, 1, 2, undefined, Number.MAX_SAFE_INTEGER]);
  const mutations = Array.from({ length: 800 }, () => ({
    row: field(),
    put: [cell(), cell()],
    timestamp: timestamp(),
  }));
  await table.batch(mutations.filter(({ row }) => row.length > 0));
  const dump = async (name) =>
    JSON.stringify((await read(name, { versions: Infinity })).map((row) => [row.key, row.cells]));

  const files = ['a.jsonl.gz', 'a.csv', 'a.tsv', 'a.parquet', 'a.avro'];
  const commands = files.map((file, i) => `sengi table export t ${file} && sengi table import t${i} ${file}`);
  commands.push('sengi table scan t --json --versions all | sengi table import t5 -');
  commands.push('sengi table create t6 -f f -f g && sengi table export t | sengi table put t6 -');
  commands.push('sengi table create t7 -f f -f g && sengi table scan t --versions all | sengi table put t7 -');
  await Promise.all(commands.map((command) => box.output(command)));
  for (const [i, command] of commands.entries())
    expect((await dump(`t${i}`)) === (await dump('t')), command).toBe(true);
  expect((await box.run('sengi table export t a.csv')).stderr).toContain('Add -f to replace it');
});

test('CSV as a spreadsheet saves it, and JSON Lines, load the same rows', async () => {
  const { box, objects } = await setUp();
  box.write('excel.csv', '\ufeffname;ID;note\r\n"Lovelace; Ada";007;"two\r\nlines"\r\nZoë;8;\r\n;;\r\n');
  box.write(
    'unicode.txt',
    Buffer.from('\ufeffname\tid\tnote\r\nLovelace; Ada\t007\t"two\r\nlines"\r\nZoë\t8\t\r\n', 'utf16le'),
  );
  box.write(
    'rows',
    '{"id":"007","note":"two\\r\\nlines","name":"Lovelace; Ada"}\n{"id":8,"name":"Zoë","note":"","x":null}',
  );
  const files = ['excel.csv', 'unicode.txt', 'rows'];
  await Promise.all(files.map((file, i) => box.output(`sengi table import t${i} ${file} --key id --family f`)));
  for (const i of files.keys()) {
    expect(await objects(`t${i}`)).toEqual([
      { row: '007', 'f:name': 'Lovelace; Ada', 'f:note': 'two\r\nlines' },
      { row: '8', 'f:name': 'Zoë', 'f:note': '' },
    ]);
  }
});

test('a bad row changes nothing, or is set aside', async () => {
  const { box, store, objects } = await setUp();
  const good = Array.from({ length: 300 }, (_, i) => `k${i},"a\nb"\n`).join('');
  box.write('in.csv', `id,v\n${good},no key\n${good.replaceAll('k', 'l')}x,1,2`);
  const command = 'sengi table import t in.csv --key id --family f --split-size 1K';
  const failed = await box.run(command);
  expect([failed.status, failed.stderr]).toEqual([1, expect.stringContaining('in.csv, line 602: a row key cannot be')]);
  expect(await store.tables.list()).toEqual([]);
  expect((await box.run(`${command} --rejects in.csv`)).status).toBe(2);

  const { stderr } = await box.run(`${command} --rejects bad.csv`);
  expect(stderr).toMatch(/line 602: .*\n.*line 1203: [\s\S]*Imported 600 records.*\nRejected 2 records/);
  expect(box.read('bad.csv')).toBe('id,v\n,no key\nx,1,2\n');
  expect((await objects('t')).length).toBe(600);
});

test('an import acts as puts in the order of its input, even for a key too hot for memory', async () => {
  const { box, store, read, objects } = await setUp();
  const table = await store.tables.create('t', { families: ['f', 'g'], splits: ['m'] });
  await table.put('hot', { 'f:v': 'before', 'g:kept': 'yes' });
  box.write('in.csv', `id,v\nbare,\n${Array.from({ length: 9000 }, (_, i) => `hot,${i}\n`).join('')}z,1\n`);
  const { stderr } = await box.run('sengi table import t in.csv -k id -f f --skip-empty --memory 512K --workers 1');
  expect(stderr).toContain('the key "hot" comes more than once');
  await table.put('hot', { 'f:v': 'after' });
  const [hot] = await read('t', { prefix: 'hot', columns: ['f'], versions: Infinity });
  const imported = Array.from({ length: 9000 }, (_, i) => String(8999 - i));
  expect(hot.cells.map(({ value }) => String(value))).toEqual(['after', ...imported, 'before']);
  expect(await objects('t')).toEqual([
    { row: 'bare', 'f:': '' },
    { row: 'hot', 'f:v': 'after', 'g:kept': 'yes' },
    { row: 'z', 'f:v': '1' },
  ]);
  await box.output('sengi table import t - --overwrite', 'row,g:only\nn,1\n');
  expect(await objects('t')).toEqual([{ row: 'n', 'g:only': '1' }]);
});

test('a large import is sorted into ranges, and jobs read each row of it once', async () => {
  const { box, store, read } = await setUp();
  const keys = Array.from({ length: 40_000 }, (_, i) => `k${(i * 7919) % 40_000}`);
  const csv = `id,v\n${keys.map((key) => `${key},${key.repeat(36)}\n`).join('')}`;
  box.write('in.csv', csv);
  box.write('in.csv.gz', gzipSync(`${csv.slice(0, 5)}${csv.slice(5).replaceAll('\nk', '\nK')}`, { level: 0 }));
  await box.output('sengi table create t -f f --tablet-size 300K && sengi table import t in.csv -k id');
  await box.output('sengi table import u in.csv.gz -k id -f f');
  const table = await store.tables.open('t');
  expect((await table.describe()).tablets.length).toBeGreaterThan(1);
  expect((await read('u')).map((row) => row.keyText.toLowerCase()).sort()).toEqual(keys.toSorted());

  await table.put('k5', { 'f:v': 'from the log' });
  await table.delete('k6');
  const scanned = await box.output('sengi table scan t');
  expect(scanned.split('\n').length).toBe(40_000);
  await box.output('sengi mr run --input table:t --split-size 100K --reducers 0 --mapper cat --output table:copy/f');
  expect((await box.output('sengi table scan copy')) === scanned).toBe(true);
  const failed = await box.run("sengi mr run --input table:t/f:v --mapper 'cat; echo; exit 3' --output table:copy/f:w");
  expect([failed.status, (await read('copy', { columns: ['f:w'] })).length]).toEqual([1, 0]);
});

test('the library imports and exports, also from and to the store', async () => {
  const { box, store, objects } = await setUp();
  await store.writeFile('/in.tsv', 'id\tv\n1\ta\n\tb\n');
  const result = await store.tables.import('t', 'hdfs:///in.tsv', { key: 'id', family: 'f', rejects: 'hdfs:///bad' });
  const warnings = ['rejected hdfs:///in.tsv, line 3: a row key cannot be empty'];
  expect(result).toEqual({ records: 1, rejected: 1, isCreated: true, warnings });
  expect(await objects('t')).toEqual([{ row: '1', 'f:v': 'a' }]);
  await store.tables.export('t', `${box.dir}/out.csv`, { wide: true });
  expect(box.read('out.csv')).toBe('row,f:v\n1,a\n');
});

test('numbers in JSON are stored as they are written, by import and by put', async () => {
  const { box, read } = await setUp();
  const fields = { a: '1.50', b: '0.12345678901234567890123', c: '1e400', d: '-0', e: '[2.0,{"x":1E2}]' };
  const members = Object.entries(fields).map(([name, text]) => `"${name}":${text}`);
  box.write('in.jsonl', `{"row":7.0,${members}}\n`);
  await box.output('sengi table import t in.jsonl -f f && sengi table create u -f f && sengi table put u - < in.jsonl');
  for (const [row] of [await read('t'), await read('u')]) {
    expect([row.keyText, ...Object.values(row.toObject())]).toEqual(['7.0', ...Object.values(fields)]);
  }
});

test('a decimal keeps its scale', async () => {
  const { box, read } = await setUp();
  const pieces = [];
  const columns: Column[] = [
    { name: 'row', type: 'string' },
    { name: 'f:price', type: 'decimal', precision: 9, scale: 2 },
  ];
  const writer = await createRowWriter('parquet', (bytes) => pieces.push(bytes), { columns });
  writer.writeValues(['a', 150]);
  writer.end();
  box.write('in.parquet', Buffer.concat(pieces));
  await box.output('sengi table import t in.parquet');
  expect((await read('t'))[0].text('f:price')).toBe('1.50');
});

test('--key and --family give back the header that was imported, and a workbook is refused', async () => {
  const { box } = await setUp();
  const csv = 'id,Seen: day,f:f:x,f:id,name\n1,2,3,4,Ada\n';
  await box.output('sengi table import t - --key id --family f', csv);
  expect(await box.output('sengi table export t --key id --family f --format csv')).toBe(csv);
  expect(await box.run('sengi table export t t.xlsx')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('workbook'),
  });
});

test('a row called total comes back from an export', async () => {
  const { box, store, objects } = await setUp();
  const table = await store.tables.create('t', { families: ['f'] });
  for (const [row, n] of Object.entries({ errors: '3', ok: '7', total: '10' })) await table.put(row, { 'f:n': n });
  const file = `${box.home}.csv`;
  await store.tables.export('t', file, { key: 'id', family: 'f' });
  await store.tables.import('u', file, { key: 'id', family: 'f' });
  expect(await objects('u')).toEqual(await objects('t'));
});
