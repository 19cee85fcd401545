// Each archive holds a store that fixtures/store/write.sh made with the sengi of its day. Every later one must read it.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/index.js';
import { seeds } from '../support/random.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';

const FIXTURES = join(PROJECT, 'fixtures/store');

test.for(readdirSync(FIXTURES).filter((name) => name.endsWith('.tar.gz')))('%s opens whole', async (name) => {
  const box = new Sandbox();
  await box.output(`tar --no-same-owner -xzf '${join(FIXTURES, name)}' -C '${box.root}'`);
  expect(await box.run('sengi cluster fsck')).toMatchObject({ status: 0, stderr: '' });
  expect(await box.output('find "$SENGI_HOME" -path "*/checkpoints/*"')).not.toBe('');

  const store = await openStore({ home: box.home });
  onTestFinished(() => store.close());
  const files = {
    '/docs/numbers': '1\n2\n3\n',
    '/docs/naïve name': 'first\nsecond\n',
    '/docs/.snapshot/monday/numbers': `${seeds(3000).join('\n')}\n`,
    '/docs/.snapshot/monday/naïve name': 'first\n',
    ...Object.fromEntries(seeds(600).map((i) => [`/many/${i}`, `${i}\n`])),
  };
  for (const [path, text] of Object.entries(files)) expect(String(await store.readFile(path)), path).toBe(text);

  const rowsOf = async (table) =>
    Object.fromEntries([...(await store.tables.open(table)).scan()].map((row) => [row.keyText, row.toObject()]));
  const rows = Object.fromEntries(seeds(300).map((i) => [i, { 'info:name': `user ${i}` }]));
  expect(await rowsOf('users@imported')).toEqual(rows);
  delete rows[7];
  rows[42]['info:photo'] = '\ufffd\0';
  expect(await rowsOf('users@edited')).toEqual(rows);
  delete rows[8];
  rows[42]['info:name'] = 'Ada';
  rows[99]['stats:logins'] = '3';
  expect(await rowsOf('users')).toEqual(rows);

  const users = await store.tables.open('users');
  expect(Object.keys(rows).filter((row) => !users.getSync(row))).toEqual([]); // Gets go through the Bloom filters.
  expect(users.getSync('42', { columns: ['info:photo'] }).cells).toMatchObject([
    { timestamp: 1, value: Buffer.of(255, 0) },
  ]);
  const { tablets, families } = await users.describe();
  expect(families).toEqual([{ name: 'info' }, { name: 'stats', maxVersions: 1 }]);
  expect(tablets.map((tablet) => tablet.memtableBytes > 0 && tablet.sstables.length > 1)).toEqual([true, true]);

  expect(await users.increment('99', 'stats:logins')).toBe(4n);
  await store.append('/docs/numbers', '4\n');
  await box.output('sengi cluster gc && sengi cluster fsck');
});
