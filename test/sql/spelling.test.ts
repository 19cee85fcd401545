import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSengi } from './engines.js';

/** A file with the columns `id` and `c`, and `d` if the values are pairs. */
async function setUp(values: (string | string[])[], separator = ',') {
  const { query, directory } = await openSengi();
  const path = join(directory, 'a.csv');
  const quoted = (text: string) => (text.includes(separator) ? `"${text}"` : text);
  const rows = [
    Array.isArray(values[0]) ? ['id', 'c', 'd'] : ['id', 'c'],
    ...values.map((value, i) => [String(i), value].flat()),
  ];
  writeFileSync(path, rows.map((row) => `${row.map(quoted).join(separator)}\n`).join(''));
  const file = `'file://${path}'`;
  return {
    directory,
    file,
    query,
    range: async (source = file) => (await query(`select min(c), max(c) from ${source}`))[0].join(' to '),
    /** The message, and the sources that its remedy offers. */
    async refusal(statement = `select max(c) from ${file}`) {
      const { message, remedy } = await query(statement).then(
        (rows) => expect.unreachable(`gave ${rows}`),
        (error) => error,
      );
      return { message, sources: remedy.match(/read_\w+\(.*?'\)/g) };
    },
  };
}

test.for<[string[], string, string?]>([
  [['9,5', '12,50', '-1.234,5', '7'], '-1234.5 to 12.5', ';'],
  [['9,5', '1\u00a0200,5', '1,5E+1'], '9.5 to 1200.5', ';'],
  [['999.00', '1,234.50'], '999.0 to 1234.5'],
  [['999', '1,234,567', '12,34,567'], '999 to 1234567'],
  [['999', "1'000"], '999 to 1000'],
  [['31/01/2024', '01/02/2024', ''], '2024-01-31 to 2024-02-01'],
  [['1/31/2024', '12/1/2023'], '2023-12-01 to 2024-01-31'],
  [['02.01.2024', '01.02.2024'], '2024-01-02 to 2024-02-01'],
  [['2024/1/31', '2024/01/4'], '2024-01-04 to 2024-01-31'],
  [['2024-1-31', '2024-10-01'], '2024-01-31 to 2024-10-01'],
  [['Jan 31, 2024', 'May 1, 2023'], '2023-05-01 to 2024-01-31'],
  [['1/31/2024 1:05 PM', '1/31/2024 9:00 AM', '1/2/2024'], '2024-01-02 00:00:00 to 2024-01-31 13:05:00'],
  [['９．５', '10', '−3'], '-3.0 to 10.0'],
  // Text and codes.
  [['007', '12', '9', '10', '11', '13'], '007 to 9'],
  [['09:30', '10:15', '08:00'], '08:00 to 10:15'],
  [['007', '12', '-'], '- to 12'],
  [['1.2.10', '1.10.3'], '1.10.3 to 1.2.10'],
  [['10.0.0.1', '192.168.100.200'], '10.0.0.1 to 192.168.100.200', ';'],
  [['+441234567890', '+15550100200'], '+15550100200 to +441234567890'],
  [['NA', 'DE', '1'], '1 to NA'],
  [['n/a', '-'], '- to n/a'],
  [['1$2', '3'], '1$2 to 3'],
])('%j can be read in one way', async ([values, expected, separator]) => {
  expect(await (await setUp(values, separator)).range()).toBe(expected);
});

test.for<[string[], string, string[], string?]>([
  [['$9.00', '$1,200.50', '-$3'], 'like "$9.00"', ['-3.0 to 1200.5']],
  [['9,5 €', '12 €'], 'like "9,5 €"', ['9.5 to 12.0'], ';'],
  [['5%', '45%'], 'like "5%"', ['0.05 to 0.45']],
  [['9.5', '(12.50)', '+10'], 'like "(12.50)"', ['-12.5 to 10.0']],
  [['9', 'n/a', '10', '-', '#DIV/0!'], 'but also "n/a"', ['9 to 10']],
  [['9', '10', 'about 9', '11', '12'], 'but also "about 9"', ['9 to 12']],
  [['2024-01-02', 'NULL'], 'but also "NULL"', ['2024-01-02 to 2024-01-02']],
  [['9,5', 'NA', '12,5'], 'but also "NA"', ['9.5 to 12.5']],
  [['999', '1,234'], 'two ways', ['999 to 1234', '1.234 to 999.0']],
  [['999', '1.234'], 'two ways', ['1.234 to 999.0', '999 to 1234'], ';'],
  [['01/02/2024', '02/01/2023'], 'two ways', ['2023-01-02 to 2024-02-01', '2023-02-01 to 2024-01-02']],
  [['1/31/24', '12/1/23'], 'like "1/31/24"', ['2023-12-01 to 2024-01-31']],
  [['Jan 2024', 'Dec 2023', 'Feb 2024'], 'like "Jan 2024"', ['2023-12-01 to 2024-02-01']],
  [
    ['10/Oct/2023:13:55:36 +0200', '09/Nov/2023:00:00:00 +0000'],
    'holds dates',
    ['2023-10-10 11:55:36 to 2023-11-09 00:00:00'],
  ],
  [
    ['Mon, 04 Mar 2024 10:00:00 GMT', 'Fri, 08 Mar 2024 09:00:00 GMT'],
    'holds dates',
    ['2024-03-04 10:00:00 to 2024-03-08 09:00:00'],
  ],
  [['9:30', '10:15', '-'], 'times such as "9:30"', ['09:30:00 to 10:15:00']],
  [['01:00 PM', '12:30 AM', '11:00 AM'], 'times such as', ['00:30:00 to 13:00:00']],
  [['31/01/2024', '01/31/2024'], 'not all in one notation', []],
])('%j is refused, with remedies that work', async ([values, cause, ranges, separator]) => {
  const { file, query, range, refusal } = await setUp(values, separator);
  expect((await query(`from ${file}`)).map((row) => row[1])).toEqual(values);
  const { message, sources } = await refusal();
  expect(message).toContain('the column "c"');
  expect(message).toContain(cause);
  const sorted = values.toSorted();
  const found = [];
  for (const source of sources) found.push(await range(source));
  expect(found).toEqual([...ranges, `${sorted[0]} to ${sorted.at(-1)}`]);
});

test('a column that leaves a choice follows the others', async () => {
  expect(await (await setUp([['01/02/2024', '31/01/2024']])).range()).toBe('2024-02-01 to 2024-02-01');
  expect(await (await setUp([['1.234', '0,5']], ';')).range()).toBe('1234 to 1234');
  expect(await (await setUp([['1.234', '0.5']], ';')).range()).toBe('1.234 to 1.234');
});

test('every use that depends on order is refused, and no other', async () => {
  const { file, query, refusal } = await setUp(['9', 'n/a', '10']);
  for (const statement of [
    'from t order by c',
    "from t where c between '1' and '5'",
    'from t a join t b on a.c < b.c',
    'select rank() over (order by c) from t',
    'select max(c) over () from t',
    'select arg_max(id, c) from t',
    "select string_agg(id, ',' order by c) from t",
    "select greatest(c, '5') from t",
    "select max(nullif(trim(c), 'n/a')) from t",
    "select max(x) from (select any_value(c) as x from t group by id union all select 'a')",
    'select sum(c) from t',
  ])
    expect((await refusal(`with t as (from ${file} limit 9) ${statement}`)).sources[0]).toContain("null => 'n/a'");
  expect(await query(`select max(try_cast(c as int)), count(distinct c), arg_max(c, id) from ${file}`)).toEqual([
    ['10', '3', '10'],
  ]);
  expect(await query(`select c from ${file} where c <> 'n/a' order by c::int desc`)).toEqual([['10'], ['9']]);
});

test('a query that takes the old spelling apart is refused', async () => {
  const { file, query, refusal } = await setUp(['31/01/2024']);
  const { message, sources } = await refusal(`select substr(c, 7) from ${file}`);
  expect(message).toContain('is read as date');
  expect(await query(`select substr(c, 7) from ${sources[0]}`)).toEqual([['2024']]);
});

test('a reserved name is quoted in a remedy, and a first row of such values is not taken for names', async () => {
  const { file, query, refusal } = await setUp(['$9', '$10']);
  const { sources } = await refusal(`select max("order") from read_csv(${file}, names => 'id, order')`);
  expect(await query(`select max("order") from ${sources[0]}`)).toEqual([['10.0']]);
  const dates = await setUp(['31/01/2024', '13/02/2024', '14/02/2024']);
  await expect(dates.query(`from read_csv(${dates.file}, skip => 1)`)).rejects.toThrow('looks like data');
});

test('what the sample missed is not misread', async () => {
  const late = (usual: string, odd: string[], separator?: string) =>
    setUp([...Array(10_000).fill(usual), ...odd, ...Array(10_000).fill(usual)], separator);
  expect(await (await late('', ['9', '10'])).range()).toBe('9 to 10');
  expect(await (await late('7', ['1.234,5'], ';')).range()).toBe('7.0 to 1234.5');
  expect((await (await late('10:00', ['9:00'])).refusal()).message).toContain('times such as');
  expect((await (await late('7', ['n/a'])).refusal()).message).toContain('"n/a"');
  expect((await (await late('7,5', ['1.5'], ';')).refusal()).message).toContain('not all in one notation');
  expect((await (await late('1,000.5', ['5%'])).refusal()).message).toContain('"5%"');
});

test('times are compared only with times that are written alike', async () => {
  const { file, query, refusal } = await setUp(['08:15', '09:30', '10:15']);
  expect(await query(`select count(*) from ${file} where c > '09:00'`)).toEqual([['2']]);
  const { sources } = await refusal(`from ${file} where c > '9:00'`);
  expect(await query(`select count(*) from ${sources[0]} where c > '9:00'`)).toEqual([['2']]);
});

test.for([
  [['9', '10'], '9 to 10'],
  [['9.50', '', 'n/a', '10.25'], '9.5 to 10.25'],
  [['$9', '$1,000.50'], '9.0 to 1000.5'],
  [['31/01/2024', '01/02/2024'], '2024-01-31 to 2024-02-01'],
  [['2024-01-31', '-', '2024-02-01'], '2024-01-31 to 2024-02-01'],
  [['9:30', '', '10:15'], '09:30:00 to 10:15:00'],
])('%j in the strings of JSON stays as it is, and is not ordered as text', async ([values, expected]) => {
  const { directory, query, range, refusal } = await setUp([]);
  writeFileSync(join(directory, 'a.jsonl'), [...values].map((c) => `${JSON.stringify({ c })}\n`).join(''));
  const file = `'file://${directory}/a.jsonl'`;
  expect((await query(`from ${file}`)).flat()).toEqual(values);
  expect(await range((await refusal(`from ${file} order by c`)).sources[0])).toBe(expected);
});

test('digits in the strings of JSON are ordered if all are as wide', async () => {
  const { directory, query } = await setUp([]);
  const rows = Array.from({ length: 9000 }, (_, i) => ({ year: `${2023 + (i % 2)}`, n: i === 4500 ? '9' : '10' }));
  writeFileSync(join(directory, 'a.jsonl'), rows.map((row) => JSON.stringify(row)).join('\n'));
  const file = `'file://${directory}/a.jsonl'`;
  expect(await query(`select min(year), count(*) from ${file} where year >= '2024'`)).toEqual([['2024', '4500']]);
  await expect(query(`from ${file} where year > '999'`)).rejects.toThrow('written alike');
  await expect(query(`select max(n) from ${file}`)).rejects.toThrow('wrong order');
});

test('nested and mixed JSON is not ordered as text either', async () => {
  const { directory, query } = await setUp([]);
  const rows = [9, 10].map((n, i) => ({
    m: i ? `${n}` : n,
    a: [{ s: `${n}` }],
    o: { n, s: `${n}`, id: `a${n}`, day: `2024-01-${n + 9}` },
  }));
  writeFileSync(join(directory, 'a.jsonl'), rows.map((row) => JSON.stringify(row)).join('\n'));
  const max = (what: string) => query(`select max(x) from (select ${what} as x from 'file://${directory}/a.jsonl')`);
  for (const what of ['m', 'o.s', "o->>'$.s'", "o->>'n'"]) await expect(max(what)).rejects.toThrow('wrong order');
  await expect(query(`select max(e.s) from 'file://${directory}/a.jsonl', unnest(a) t(e)`)).rejects.toThrow(
    'wrong order',
  );
  const found = [];
  for (const what of ['o.n', 'o.s::int', "o.s || ''", "o->>'id'", "o->>'day'"]) found.push(await max(what));
  expect(found.flat(2)).toEqual(['10', '10', '9', 'a9', '2024-01-19']);
});

test("a catalog table passes over a loaded file's totals, but keeps every row that was inserted", async () => {
  const { directory, query } = await setUp([]);
  writeFileSync(join(directory, 'b.csv'), 'k,n\na,1\nb,2\nTotal,3\n');
  const columns = '(k string, n int) stored as csv';
  await query(`create table t ${columns}; load data local inpath '${directory}/b.csv' into table t`);
  expect(await query('select sum(n) from t')).toEqual([['3']]);
  await query("insert into t values ('a', 10), ('b', 20), ('Total', 30)");
  expect(await query('select sum(n) from t')).toEqual([['63']]);
  await query(
    `create external table u ${columns} location 'file://${directory}/b.csv' tblproperties ('skip.footer.line.count' = '0')`,
  );
  expect(await query('select sum(n) from u')).toEqual([['6']]);
});
