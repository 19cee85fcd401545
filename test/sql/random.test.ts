// SQL_SEEDS=1000 runs more of them, and SQL_FIRST_SEED others.
import { expect, test } from 'vitest';
import { Random, seeds } from '../support/random.js';
import { duckRows, expectSameRows, openDuck, openSengi } from './engines.js';
import { QueryMaker, randomTable } from './random-query.js';

const QUERIES_PER_SEED = 20;
const all = seeds(Number(process.env.SQL_SEEDS ?? 8)).map((seed) => seed + Number(process.env.SQL_FIRST_SEED ?? 1) - 1);

test('random queries give the rows that DuckDB gives', { timeout: all.length * 20_000 }, async () => {
  const [duck, { query, directory }] = [await openDuck(), await openSengi()];
  let answered = 0;
  for (const seed of all) {
    const random = new Random(seed);
    const paths = [0, 1, 6, 9, 14].map((rows) => ({ rows, path: `${directory}/${seed}-${rows}.parquet` }));
    for (const { rows, path } of paths) await duck.run(`copy (${randomTable(random, rows)}) to '${path}'`);
    const maker = new QueryMaker(
      random,
      [...paths, ...paths.slice(2)].map(({ path }) => `'file://${path}'`),
    );
    for (let i = 0; i < QUERIES_PER_SEED; i++) {
      const { sql, isOrdered } = maker.statement();
      const wanted = await duckRows(duck, sql).catch(() => undefined); // It has limits of its own.
      if (!wanted) continue;
      answered++;
      const message = `seed ${seed}: ${sql.replaceAll(`file://${directory}/`, '')}`;
      expectSameRows(await query(sql).catch((error) => [[error.stack]]), wanted, isOrdered, message);
    }
  }
  expect(answered).toBeGreaterThan(0.9 * QUERIES_PER_SEED * all.length);
});
