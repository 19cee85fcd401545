import { expect, test } from 'vitest';
import { queries, writeTables } from '../../fixtures/sql/tpch.js';
import { temporaryDirectory } from '../support/sandbox.js';
import { duckRows, expectSameRows, openDuck, openSengi } from './engines.js';

test.for([
  { format: 'csv', memory: 2 ** 28 },
  { format: 'parquet', memory: 2 ** 18 },
])('the 22 queries agree with DuckDB, on $format in $memory bytes', async ({ format, memory }) => {
  const [duck, { query, directory }] = [await openDuck(), await openSengi(memory)];
  await writeTables(duck, directory, 0.01);
  const all = queries((table) => `'file://${directory}/${table}.${format}'`);
  expect(all).toHaveLength(22);
  for (const { number, sql } of all) {
    const wanted = await duckRows(duck, sql);
    expect(wanted[0]?.[0], `query ${number} has an answer`).toBeTruthy();
    expectSameRows(await query(sql), wanted, true, `query ${number}`);
  }
  const plan = (await query(`explain ${all[8].sql}`)).join('\n');
  expect(plan).toContain(format === 'csv' ? '(broadcast' : '(shuffle');
});

test('rows come in one order whatever the workers, and whatever the memory if there is plenty', async () => {
  const [duck, directory] = [await openDuck(), temporaryDirectory()];
  await writeTables(duck, directory, 0.01);
  const sql = `select l_partkey, first(o_comment), sum(o_totalprice / 7) from 'file://${directory}/lineitem.csv'
    join 'file://${directory}/orders.parquet' on o_orderkey = l_orderkey group by 1`;
  const run = async (share: number, workers: number) => (await openSengi(share * workers, workers)).query(sql);
  expect(await run(2 ** 30, 2)).toEqual(await run(2 ** 28, 1));
  expect(await run(2 ** 20, 2)).toEqual(await run(2 ** 20, 1));
});
