// The store's promises, kept by real processes on a real file system.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Store } from '../../src/core/dfs/store.js';
import { Random } from '../support/random.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';

const DATA = new Random(1).bytes(300_000);
const INIT = 'mkdir disks && sengi cluster init --chunk-size 64K --chunkserver disks/{a,b,c,d}';

async function storeWithData() {
  const sandbox = new Sandbox();
  sandbox.write('data', DATA);
  await sandbox.output(`${INIT} && sengi dfs put data /data`);
  return sandbox;
}

/** Runs sengi, which gets `kill -9` as it is about to make its nth sync, rename or removal. */
function killedAt(sandbox: Sandbox, nth: number, command: string) {
  const hook = sandbox.write(
    'kill.cjs',
    `const fs = require('node:fs');
    let left = ${nth};
    for (const name of ['fsync', 'fdatasync', 'renameSync', 'rmSync']) {
      const real = fs[name];
      fs[name] = (...args) => (--left === 0 ? process.kill(process.pid, 'SIGKILL') : real(...args));
    }`,
  );
  return sandbox.run(`NODE_OPTIONS='--require ${hook}' exec sengi ${command}`);
}

async function inStore<T>({ home }: Sandbox, work: (store: Store) => T) {
  const store = new Store({ home });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

test.for([
  ['put', 'dfs put -f data /target', () => DATA],
  ['append', 'dfs appendToFile data /target', () => Buffer.concat([Buffer.from('old'), DATA])],
] as const)('kill -9 during %s leaves the old contents or the new, and no garbage', async ([, command, changed]) => {
  const sandbox = await storeWithData();
  const seen = new Set<string>();
  for (const nth of [1, 12, 30, 31, 33, 34]) {
    await inStore(sandbox, (store) => store.writeFile('/target', 'old', { overwrite: true }));
    expect((await killedAt(sandbox, nth, command)).status, `step ${nth}`).toBe(null);
    const contents = await inStore(sandbox, (store) => store.readFile('/target'));
    seen.add(contents.equals(changed()) ? 'new' : String(contents));
  }
  expect([...seen]).toEqual(['old', 'new']);
  await sandbox.output('sengi dfs rm -skipTrash /target /data && sengi cluster fsck');
  expect(await sandbox.output('find disks/*/chunks -type f')).toBe('');
});

test('kill -9 during repair loses nothing, and the next repair finishes', async () => {
  const sandbox = await storeWithData();
  await sandbox.output('rm -r disks/a');
  for (const nth of [2, 5, 9, 14, 14]) {
    await killedAt(sandbox, nth, 'cluster fsck --repair');
    expect((await inStore(sandbox, (store) => store.readFile('/data'))).equals(DATA)).toBe(true);
  }
  expect(await sandbox.output('sengi cluster fsck --repair')).toContain('The store is whole.');
  await sandbox.output('rm -r disks/b && sengi dfs cat /data | cmp - data && sengi dfs mkdir /writable');
});

test('32 writers and readers work at once, on a store that none has created yet, while gc runs', async () => {
  const sandbox = new Sandbox();
  sandbox.write(
    'work.mjs',
    `import assert from 'node:assert';
    import { openStore } from ${JSON.stringify(join(PROJECT, 'dist/index.js'))};
    const [store, me] = [await openStore(), Number(process.argv[2])];
    for (let i = 0; i < 5; i++) {
      if (me % 2 === 0) {
        await store.writeFile('/shared', Buffer.alloc(70_000, me + i), { overwrite: true });
        await store.append('/log', me + '.' + i + '\\n');
        continue;
      }
      while (!store.stat('/shared')) await new Promise((resolve) => setTimeout(resolve, 50));
      const reader = store.openReader('/shared');
      await new Promise((resolve) => setTimeout(resolve, 100));
      const bytes = Buffer.alloc(reader.size);
      reader.read(bytes, 0);
      reader.close();
      assert(bytes.equals(Buffer.alloc(70_000, bytes[0])));
    }
    await store.close();`,
  );
  await sandbox.output(`
    (until [ -e "$SENGI_HOME/store.json" ] || [ -e done ]; do sleep 0.05; done
     until [ -e done ]; do sengi cluster gc || exit; done) & gc=$!
    seq 32 | xargs -P 32 -n 1 node work.mjs; status=$?
    touch done; wait $gc && exit $status`);
  const expected = Array.from({ length: 80 }, (_, i) => `${2 + 2 * Math.floor(i / 5)}.${i % 5}`);
  expect((await sandbox.output('sengi dfs cat /log')).trimEnd().split('\n').sort()).toEqual(expected.sort());
  await sandbox.output('sengi cluster fsck');
});

test('a large file can be piped from the store into the store, or into head', async () => {
  const sandbox = new Sandbox();
  sandbox.write('big', Buffer.alloc(9e6, DATA));
  await sandbox.output('sengi dfs put big /in/ && sengi dfs cat /in/big | sengi dfs put - /y');
  await sandbox.output('sengi dfs cat --offset 5 /y | cmp - <(tail -c +6 big)');
  expect(await sandbox.run('sengi dfs cat /y | head -c 1 | wc -c')).toMatchObject({ status: 0, stderr: '' });
});

test('a deleted home is recovered from any chunkserver, even if the others have moved', async () => {
  const sandbox = await storeWithData();
  await sandbox.output('rm -r "$SENGI_HOME"');
  expect(await sandbox.run('sengi cluster init --chunkserver disks/a')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('sengi cluster recover --chunkserver'),
  });
  expect(await sandbox.output('sengi cluster recover --chunkserver disks/d')).toContain('Health:  healthy');
  await sandbox.output('rm -r "$SENGI_HOME" && mv disks moved && sengi cluster recover --chunkserver moved/*');
  await sandbox.output('sengi dfs cat /data | cmp - data && sengi dfs mkdir /writable && sengi cluster fsck');
});

test("a moved store works, and a copied one never touches the original's disks", async () => {
  const sandbox = new Sandbox();
  const fingerprint = (directory: string) => sandbox.output(`find ${directory} -type f -exec cksum {} + | sort`);
  await sandbox.output('echo one | sengi dfs put --home first - /f && mv first moved && cp -a moved copy');
  await sandbox.output(
    'sengi dfs mkdir --home moved /d && cp -a moved second && sengi cluster add --home moved outside',
  );
  await sandbox.output('sengi cluster remove --home moved cs1 cs2 && cp -a moved third');
  const before = await fingerprint('moved outside');
  for (const home of ['copy', 'second', 'third']) {
    expect(await sandbox.output(`export SENGI_HOME=${home}; sengi dfs cat /f && sengi dfs rm -skipTrash /f`)).toMatch(
      /^one\n/,
    );
  }
  await sandbox.output('sengi cluster fsck --home third --repair');
  expect(await fingerprint('moved outside')).toBe(before);
});

test('a copy of the home alone is refused', async () => {
  const sandbox = await storeWithData();
  const outcome = await sandbox.run('cp -a "$SENGI_HOME" copy && sengi dfs rm --home copy /data');
  expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('is a copy of the store') });
});

test('a bare mount point is never written to, and its disk catches up when it returns', async () => {
  const sandbox = await storeWithData();
  await sandbox.output('mv disks/a unmounted && mkdir disks/a && sengi dfs put data /more');
  expect(JSON.parse(await sandbox.output('sengi cluster status --json'))).toMatchObject({
    health: 'degraded',
    chunkservers: [{ state: 'dead' }, { state: 'live' }, { state: 'live' }, { state: 'live' }],
  });
  expect(await sandbox.run('sengi cluster fsck')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('NOT whole'),
  });
  await sandbox.output('sengi cluster fsck --repair && sengi cluster balance');
  expect(readdirSync(join(sandbox.dir, 'disks/a'))).toEqual([]);
  await sandbox.output('rmdir disks/a && mv unmounted disks/a && sengi cluster gc');
  expect(await sandbox.output('sengi cluster fsck --locations | grep -cE " on cs., cs., cs.$"')).toBe('10\n');
});

test('a store is private, and one of a newer format is refused by name', async () => {
  const sandbox = await storeWithData();
  expect(statSync(sandbox.home).mode & 0o777).toBe(0o700);
  const path = join(sandbox.home, 'store.json');
  writeFileSync(path, readFileSync(path, 'utf8').replace('"format": 1', '"format": 2'));
  for (const command of ['dfs ls /', 'dfs mkdir /d', 'cluster recover --chunkserver disks/a']) {
    expect(await sandbox.run(`sengi ${command}`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('store format 2'),
    });
  }
});

test('get stays inside its target, whatever a stored name holds', async () => {
  const sandbox = new Sandbox();
  await inStore(sandbox, async (store) => {
    await store.writeFile('/d/plain', 'x');
    // No call makes such names, so they are written into the master's records directly.
    await store.transact((transaction) => {
      const { folder, entry } = transaction.nodeAt(['', 'd', 'plain']);
      for (const name of ['../escaped', '..', `${sandbox.dir}/escaped`]) transaction.insert(folder, name, entry);
    });
  });
  expect((await sandbox.run('mkdir out && sengi dfs get /d out')).status).toBe(1);
  expect(['escaped', 'out/escaped'].filter((path) => existsSync(join(sandbox.dir, path)))).toEqual([]);
});
