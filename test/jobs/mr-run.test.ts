// `mr run` as a user meets it: the real binary, real scripts, real pipes.
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Random, seeds } from '../support/random.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';
import { mr, mrOutput } from './support.js';

const WORDCOUNT = join(PROJECT, 'examples/wordcount');

/** Lines as Latin-1 strings, which sort as their bytes do: empty keys, no tab, carriage returns, invalid UTF-8. */
function awkwardLines(random, count) {
  const text = (bound) => Array.from({ length: random.below(bound) }, () => random.pick('ab\0\r \xc3\xff')).join('');
  return Array.from({ length: count }, (_, i) => (random.chance(0.2) ? text(5) : `${text(9)}\t${i}${text(40)}\t`));
}

const keyOf = (line) => line.split('\t', 1)[0];
const sortedByKey = (lines) => lines.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : keyOf(a) > keyOf(b) ? 1 : 0));
const bytesOf = (lines) => Buffer.from(lines.map((line) => `${line}\n`).join(''), 'latin1');

function partsIn(box, directory) {
  const names = readdirSync(join(box.dir, directory)).filter((name) => name.startsWith('part-'));
  return names.sort().map((name) => readFileSync(join(box.dir, directory, name)));
}

test('counts words over the store with real scripts', async () => {
  const box = new Sandbox();
  box.write('text', 'to be or\nnot to be 1.0 1\n');
  await box.output('sengi dfs mkdir /in && sengi dfs put text /in/');
  const scripts = `--mapper ${WORDCOUNT}/map.py --combiner ${WORDCOUNT}/reduce.awk --reducer ${WORDCOUNT}/reduce.py`;
  const { status, stderr } = await box.run(`sengi mr run --input /in --output /counts ${scripts} --reducers 3`);
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/Map input records=2\n.*Output: \/counts \(3 parts/s);
  expect(await box.output('sengi dfs ls -C /counts')).toMatch(/^\/counts\/_SUCCESS\n(\/counts\/part-0000\d\n){3}$/);
  const counts = await box.output("sengi dfs cat '/counts/part-*' | LC_ALL=C sort");
  expect(counts).toBe('1\t1\n1.0\t1\nbe\t2\nnot\t1\nor\t1\nto\t2\n');
  expect(readdirSync(box.tmp).filter((name) => /^sengi-\d{8}-/.test(name))).toEqual([]);
});

describe('against a stable sort of the lines', () => {
  test.for(seeds(2))('seed %i, with tiny buffers', async (seed) => {
    const box = new Sandbox();
    const random = new Random(seed);
    const files = [awkwardLines(random, 15_000), [], awkwardLines(random, 3000).concat('last')];
    if (seed === 1) files[0].splice(100, 0, `a\t${'x'.repeat(10_000_000)}`);
    box.write('in/a', bytesOf(files[0]));
    box.write('in/b', '');
    box.write(
      seed === 2 ? 'in/c.gz' : 'in/c',
      (seed === 2 ? gzipSync : Buffer.from)(bytesOf(files[2]).subarray(0, -1)),
    );
    box.write('in/_ignored', 'x\n');
    const lines = files.flat();
    const run = (args) => mrOutput(box, `run ${args} -i ./in --workers 1 --split-size ${seed === 1 ? '4M' : '100K'}`);

    await run('sort -o ./sorted --reducers 3 --memory 256K');
    expect(Buffer.concat(partsIn(box, 'sorted')).equals(bytesOf(sortedByKey(lines)))).toBe(true);
    if (seed > 1) expect(Math.min(...partsIn(box, 'sorted').map((part) => part.length))).toBeGreaterThan(25_000);

    await run('--mapper cat --reducer cat -o ./hashed --reducers 2 --memory 256K');
    const hashed = partsIn(box, 'hashed').map((part) => part.toString('latin1').split('\n').slice(0, -1));
    const firstKeys = new Set(hashed[0].map(keyOf));
    const expected = [true, false].map((first) =>
      sortedByKey(lines.filter((line) => firstKeys.has(keyOf(line)) === first)),
    );
    expect(bytesOf(hashed.flat()).equals(bytesOf(expected.flat()))).toBe(true);

    await run('--mapper cat -o ./mapped --reducers 0');
    expect(Buffer.concat(partsIn(box, 'mapped')).equals(bytesOf(lines))).toBe(true);
  });

  test('workers and memory change no part', async () => {
    const box = new Sandbox();
    box.write('in', bytesOf(awkwardLines(new Random(9), 10_000)));
    const sort = 'run sort -i ./in --split-size 64K --reducers 4';
    await mrOutput(box, `${sort} -o ./one --workers 1 --memory 256K`);
    await mrOutput(box, `${sort} -o ./three --workers 3`);
    expect(partsIn(box, 'three').every((part, i) => part.equals(partsIn(box, 'one')[i]))).toBe(true);
    expect(partsIn(box, 'one')).toHaveLength(4);
  });
});

describe('in a pipeline', () => {
  test('reads standard input and writes standard output', async () => {
    const box = new Sandbox();
    const job = `sengi mr run --mapper 'cut -f2' --reducer 'uniq -c | tr -s " "'`;
    expect(await box.output(job, 'x\tb\ny\ta\nz\tb')).toBe(' 1 a\n 2 b\n');
    expect(await box.output("sengi mr run --workers 1 --reducer 'wc -l' | tr -d ' '")).toBe('0\n');
  });

  test('ends quietly when its reader has had enough', async () => {
    const box = new Sandbox();
    const outcome = await box.run('seq 200000 | sengi mr run --mapper cat --reducers 0 | head -2');
    expect(outcome).toMatchObject({ status: 0, stdout: '1\n2\n', stderr: '' });
  });

  test('scripts can open their streams by name, even late', async () => {
    const box = new Sandbox();
    const mapper = 'echo note > /dev/stderr; sleep 0.1; cat /dev/stdin > /dev/stdout';
    expect(await box.output(`sengi mr run --workers 1 --mapper '${mapper}'`, 'b\na\n')).toBe('a\nb\n');
  });
});

describe('output', () => {
  test.for(['./out', '/out'])('a failing script leaves none at %s, and says why', async (output) => {
    const box = new Sandbox();
    box.write('in', 'a\nb\n');
    const { status, stderr } = await mr(
      box,
      `run --workers 1 -i ./in -o ${output} --reducer 'cat; echo oh no >&2; exit 3'`,
    );
    expect(status).toBe(1);
    expect(stderr).toMatch(/the reducer `cat; echo oh no >&2; exit 3` exited with status 3.*\n +oh no\n/s);
    expect(readdirSync(box.dir)).toEqual(['in']);
    expect((await box.run('sengi dfs ls /out')).status).toBe(1);
  });

  test.for(['file:out', '/out'])('%s is replaced only when asked, and only on success', async (output) => {
    const box = new Sandbox();
    box.write('in', 'line\n');
    const job = (rest) => mr(box, `run --workers 1 -i ./in -o ${output} ${rest}`);
    const contents = () => box.output(`sengi dfs cat '${output}/part-*'`);
    await job("--mapper 'echo old' --reducers 2");
    expect((await job('')).stderr).toMatch(/already exists\n.*--overwrite/);
    expect((await job('--overwrite --mapper false')).status).toBe(1);
    expect((await job(`--overwrite -i ${output}`)).stderr).toMatch(/would remove the input/);
    expect(await contents()).toBe('old\n');
    expect((await job('--overwrite')).status).toBe(0);
    expect(await contents()).toBe('line\n');
  });

  test("--overwrite spares a directory that is not a job's output, the input however it is reached, and scratch", async () => {
    const box = new Sandbox();
    for (const name of ['in', 'photos/_SUCCESS']) box.write(name, '');
    box.write('photos/part-1.jpg', 'purr');
    expect((await mr(box, `run -i ./in -o ./photos --overwrite`)).stderr).toMatch(/not the output of a job/);
    expect(existsSync(join(box.dir, 'photos/part-1.jpg'))).toBe(true);
    for (const name of ['_SUCCESS', 'part-00000']) box.write(`all/out/${name}`, 'x');
    symlinkSync('all/out/part-00000', join(box.dir, 'link'));
    for (const [flags, refusal] of [
      ['-i ./link', /would remove the input/],
      ['-i ./all', /would remove the input/],
      ['-i ./in --scratch all/out/tmp', /holds the scratch directory/],
    ]) {
      expect((await mr(box, `run ${flags} -o ./all/out --overwrite`)).stderr).toMatch(refusal);
    }
    expect(box.read('all/out/part-00000')).toBe('x');
  });
});

test('an input whose name is not UTF-8 is pointed out', async () => {
  const box = new Sandbox();
  await box.output("touch $'\\xff'");
  expect((await mr(box, 'run -i ./')).stderr).toMatch(/its name is not UTF-8/);
});

test('a store path that is missing but exists locally is pointed out', async () => {
  const box = new Sandbox();
  box.write('data.txt', 'x\n');
  const { status, stderr } = await mr(box, 'run -i data.txt');
  expect(status).toBe(1);
  expect(stderr).toMatch(/No such file.*A local one has the same name/s);
});

test('a sort keeps a hot key in input order, among keys that begin like it', async () => {
  const box = new Sandbox();
  const keyAt = (i) => (i % 4 ? 'hot' : ['ho', 'hot\0', 'hot\0\0', `hot${i}`, `${i}`][i % 5]);
  box.write('in', Array.from({ length: 120_000 }, (_, i) => `${keyAt(i)}\t${i}`.padEnd(99, '.')).join('\n'));
  await box.output("LC_ALL=C sort -s -t $'\\t' -k1,1 in | cmp - <(sengi mr run sort -i ./in --reducers 2 --memory 4M)");
});
