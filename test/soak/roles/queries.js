// Queries a file that never changes, and the table whose writers always give a row both of its cells at once.
import assert from 'node:assert/strict';
import { below, sengi } from '../support.js';

const COUNT = 50_000;

export default async function queries(store) {
  const lines = Array.from({ length: COUNT }, (_, i) => `${i},${i % 7}\n`);
  if (!store.stat('/sales.csv')) await store.writeFile('/sales.csv', `n,day\n${lines.join('')}`);
  const query = (sql, expected) => async () => assert.equal(await sengi(`sql "${sql}"`), expected);

  return {
    observe: () => ({}),
    operations: {
      'of a file'() {
        const days = 1 + below(7);
        const counts = Array.from({ length: days }, (_, day) => `${day},${Math.ceil((COUNT - day) / 7)}\n`);
        const sql = `select day, count(*) as n from '/sales.csv' where day < ${days} group by 1 order by 1`;
        return query(sql, `day,n\n${counts.join('')}`);
      },
      'of the table': () => query("select count(a) - count(b) as halves from 'table:shared/f'", 'halves\n0\n'),
    },
  };
}
