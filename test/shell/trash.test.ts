import { expect, onTestFinished, test } from 'vitest';
import { globStore, openStore, Trash } from '../../src/index.js';
import { Random, seeds } from '../support/random.js';
import { jsonLines, Shell } from './shell.js';

const DAY_MS = 86_400_000;

async function storeOf(shell) {
  const store = await openStore({ home: shell.home });
  onTestFinished(() => store.close());
  return store;
}

test('rm keeps what it removes where Hadoop does, and restore brings it back with its parents', async () => {
  const shell = new Shell();
  await shell.fill({ '/d/a': 'a', '/d/sub/b': 'bb' });
  expect(await shell.ok("rm -r '/d/*'")).toBe('');
  expect(await shell.ok('cat .Trash/Current/d/sub/b')).toBe('bb');
  expect(jsonLines(await shell.ok('trash --json'))).toMatchObject([
    { path: '/d/a', kind: 'file', size: 1 },
    { path: '/d/sub', kind: 'directory', size: 2 },
  ]);
  expect(await shell.ok('rmdir /d', 'restore /d/sub/b')).toBe('Restored /d/sub/b\n');
  expect(await shell.ok('restore /d')).toBe('Restored /d/a\n');
  expect(await shell.tree('/d')).toBe('/d/a /d/sub /d/sub/b');
  expect(await shell.fails('restore /d')).toContain('Is not in the trash');
});

test('restore replaces nothing, and an older version is named by its path in the trash', async () => {
  const shell = new Shell();
  for (const version of ['1', '2', '3']) {
    await shell.fill({ '/f': version });
    await shell.ok('rm /f');
  }
  const oldest = jsonLines(await shell.ok('trash --json')).at(-1);
  expect(await shell.ok(`restore ${oldest.trashPath}`, 'cat /f')).toBe('1');
  expect(await shell.fails('restore /f')).toContain('/f: File exists');
  expect(await shell.ok('rm -skipTrash /f', 'restore /f', 'cat /f')).toBe('3');
});

test('nothing is deleted for good unless that is asked for', async () => {
  const shell = new Shell();
  shell.write('local', '');
  await shell.ok('touchz a b c', 'rm a', "rm -r '*'");
  expect(await shell.ok('restore a b c')).toMatch(/\/a\n.*\/b\n.*\/c\n$/);
  for (const path of ['.', '/', 'file:local']) expect(await shell.fails(`rm -r ${path}`)).toContain('-skipTrash');
  expect(await shell.ok('rm -D fs.trash.interval=0 a')).toBe('Deleted a\n');
  await shell.ok('rm b c', 'expunge', 'restore b', 'expunge -immediate');
  await shell.fails('restore c');
  expect((await shell.dfs('expunge --older-than 3')).stderr).toContain('has no unit');
});

test('each removal is kept for seven days at least, and is gone after eight', async () => {
  const store = await storeOf(new Shell());
  let now = Date.UTC(2030, 0, 1);
  const trash = new Trash(store, () => now);
  const removedAt = new Map();
  for (let i = 0; i < 40; i++, now += 0.3 * DAY_MS) {
    await store.writeFile(`/f${i}`, '');
    await trash.add(`/f${i}`);
    removedAt.set(`/f${i}`, now);
    await trash.expire();
    const kept = trash.list().map(({ path }) => path);
    for (const [path, ms] of removedAt) {
      if (now - ms < 7 * DAY_MS) expect(kept).toContain(path);
      if (now - ms > 8 * DAY_MS) expect(kept).not.toContain(path);
    }
  }
});

test('ordinary writes clear out what has expired', async () => {
  const shell = new Shell();
  const store = await storeOf(shell);
  await store.writeFile('/old', 'data');
  await new Trash(store, () => Date.now() - 9 * DAY_MS).add('/old');
  expect(await globStore(store, '.Trash/*/old')).toHaveLength(1);
  await shell.fill({ '/new': '' });
  expect(await globStore(store, '.Trash/*/old')).toEqual([]);
});

test.for(seeds(3))('random removals and restores lose no file (seed %d)', async (seed) => {
  const random = new Random(seed);
  const store = await storeOf(new Shell());
  const trash = new Trash(store);
  const written = [];
  const refusal = (error) => expect(error.code).toMatch(/^(NO_SUCH_FILE|FILE_EXISTS|NOT_A_DIRECTORY|IS_A_DIRECTORY)$/);
  for (let step = 0; step < 80; step++) {
    const path = Array.from({ length: 1 + random.below(3) }, () => `/${random.pick('ab')}`).join('');
    if (random.chance(0.45)) await store.writeFile(path, `${step}`).then(() => written.push(`${step}`), refusal);
    else if (random.chance(0.3)) await trash.restore(path).catch(refusal);
    else if (store.stat(path)) await trash.add(path);
  }
  const files = [...store.walk('/')].filter(({ kind }) => kind === 'file');
  const contents = await Promise.all(files.map(async ({ path }) => String(await store.readFile(path))));
  expect(contents.sort()).toEqual(written.sort());
});

test('restoring the last file of a directory leaves its snapshots in the trash', async () => {
  const shell = new Shell();
  await shell.fill({ '/d/a': 'old' });
  await shell.ok('createSnapshot /d kept', 'truncate 0 /d/a', 'rm -r /d', 'restore /d/a');
  expect(await shell.ok('cat .Trash/Current/d/.snapshot/kept/a')).toBe('old');
});
