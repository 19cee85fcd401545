// The writers and readers of lines work on bytes where they can. These hold them to the slower ways that they fall back on.
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { Store } from '../../src/core/dfs/store.js';
import { CELL_COLUMNS, cellRecords, fieldsOf, rowJson } from '../../src/core/table/records.js';
import { StoreTables } from '../../src/core/table/tables.js';
import { cellLines } from '../../src/core/table/text/cell-lines.js';
import { safeJson } from '../../src/core/table/text/escapes.js';
import { jsonLines } from '../../src/core/table/text/json-lines.js';
import { guardLines } from '../../src/core/table/text/line-guard.js';
import { putLines } from '../../src/core/table/text/put-lines.js';
import { TEXT_OR_BASE64 } from '../../src/core/table/text/spelling.js';
import { Machine } from '../support/memory-disk.js';
import { Random, seeds } from '../support/random.js';

const PIECES = [...'\0\x01\t\n\r"\'\\=+-@＝,; :1\x7f\x9b\xa0é日\ufffd😀', 'sep=', 'plain text', 'x'.repeat(300)];
const TIMESTAMPS = [0, 9, 10, 99_999_999, 1e8, 1e15 + 7, 2 ** 53 - 1, 9_007_199_199_999_999, undefined];

function connect(machine = new Machine(new Random(1))) {
  return new StoreTables(new Store({ disk: machine.spawn(), home: '/home' }));
}

async function oddTable(seed) {
  const random = new Random(seed);
  const field = () => {
    const text = seeds(random.below(4)).map(() => (random.chance(0.5) ? 'word' : random.pick(PIECES)));
    return Buffer.concat([Buffer.from(text.join('')), random.bytes(random.chance(0.1) ? 1 : 0)]);
  };
  const cell = () => ({
    family: random.pick(['f', 'ff']),
    qualifier: field(),
    value: field(),
    timestamp: random.pick(TIMESTAMPS),
  });
  const tables = connect();
  const table = await tables.create('t', { families: ['f', 'ff'] });
  const rows = seeds(1500).map(() => ({ row: field(), put: seeds(1 + random.below(2)).map(cell) }));
  await table.batch(rows.filter(({ row }) => row.length > 0));
  return { tables, table };
}

const readerOf = (rows) => {
  const iterator = rows[Symbol.iterator]();
  return { next: () => iterator.next().value };
};
const joined = (pieces) => Array.from(pieces, String).join('');
const everything = (table) => [...table.scan({ versions: Infinity })];
const put = (table, ...pieces) => putLines(table, Readable.from(pieces.map((text) => Buffer.from(text))), 'input', {});

test.for(seeds(2))('JSON Lines from bytes are those of the records, seed %i', async (seed) => {
  const { table } = await oddTable(seed);
  const rows = everything(table);
  const newest = [...table.scan()];
  const lines = (records) => records.map((record) => `${safeJson(record)}\n`).join('');
  const named = (values) => Object.fromEntries(CELL_COLUMNS.map(({ name }, i) => [name, values[i]]));
  expect(joined(jsonLines(readerOf(rows), 'row'))).toBe(lines(rows.map(rowJson)));
  expect(joined(jsonLines(readerOf(rows), 'cell'))).toBe(lines([...cellRecords(readerOf(rows))].map(named)));
  expect(joined(jsonLines(readerOf(newest), 'fields'))).toBe(lines(newest.map((row) => fieldsOf(row, TEXT_OR_BASE64))));
});

test.for(seeds(2))('cell lines are read back exactly, and guarded ones hold no formula, seed %i', async (seed) => {
  const { tables, table } = await oddTable(seed);
  const plain = joined(cellLines(readerOf(everything(table)), { timestamps: true }));
  const guarded = guardLines(plain);
  const formula = /(^|[\t,;])[ "]*[=@]|(^|\t) *([-+]+[a-hj-z]|＝|sep=|")/m;
  expect(plain).toMatch(formula);
  expect(guarded.split('\n').filter((line) => formula.test(line))).toEqual([]);
  for (const [name, text] of Object.entries({ plain, guarded })) {
    const copy = await tables.create(name, { families: ['f', 'ff'], splits: ['word'] });
    await put(copy, text);
    expect(everything(copy).map(rowJson)).toEqual(everything(table).map(rowJson));
  }
});

test('lines take effect in order, each under a later timestamp', async () => {
  const table = await connect().create('t', { families: ['f'], splits: ['b'] });
  const emptied = '{"row":"b","delete":true}\n{"row":"c","delete":true,"f:y":"3"}\n';
  await put(table, `a\tf:x\t1\na f:x=2\na\tf:x\t3\nb\tf:x\t1\nc\tf:x\t1\n${emptied}`);
  expect(everything(table).map((row) => `${row.keyText}:${row.cells.map(({ value }) => value)}`)).toEqual([
    'a:3,2,1',
    'c:3',
  ]);
});

test.for([
  ['\tf:x\t1', 'a row key cannot be empty'],
  [`${'r'.repeat(4097)}\tf:x\t1`, 'over the limit'],
  [`r\tf:${'q'.repeat(16_385)}\t1`, 'over the limit'],
  ['r\tf:x\t1\t9007199254740992', 'is not a timestamp'],
  ['r\tf:x\t1\t', 'is not a timestamp'],
])('a line that looks plain is refused like any other: %#', async ([line, reason]) => {
  const table = await connect().create('t', { families: ['f'] });
  await expect(put(table, `a\tf:x\t1\n${line}\nz\tf:x\t1\n`)).rejects.toThrow(new RegExp(`line 2 .*${reason}`));
  expect(everything(table).map((row) => row.keyText)).toEqual(['a']);
});

test('a family that is dropped after a line was read takes no cell', async () => {
  const machine = new Machine(new Random(1));
  const table = await connect(machine).create('t', { families: ['f', 'g'] });
  await (await connect(machine).open('t')).alter({ drop: ['g'] });
  await expect(put(table, 'a\tg:x\t1\n')).rejects.toMatchObject({ code: 'NO_SUCH_FAMILY' });
});
