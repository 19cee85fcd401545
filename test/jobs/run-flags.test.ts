import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { shellScript } from '../../src/core/jobs/scripts/shell-script.js';
import { keySpecOf } from '../../src/core/jobs/streaming/key-spec.js';
import { Random } from '../support/random.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';
import { mr, mrOutput } from './support.js';

describe('key fields, against sort', () => {
  const random = new Random(1);
  const digits = (most) => Array.from({ length: random.below(most) }, () => random.pick('0019')).join('');
  const number = () =>
    random.pick(['', '-', ' ', 'x']) + digits(random.chance(0.02) ? 200 : 4) + random.pick(['', '.', '.']) + digits(3);
  const word = () => Array.from({ length: random.below(3) }, () => random.pick('ab\x01é')).join('');
  const lines = Array.from({ length: 3000 }, () =>
    [word(), number(), word(), word()].slice(0, 1 + random.below(6)).join(','),
  );
  const input = `${lines.join('\n')}\n`;
  const run = (flags) => {
    const box = new Sandbox();
    box.write('in', input);
    return mrOutput(box, `run ${flags} -i ./in -t , --workers 1`);
  };
  const sorted = (keys) =>
    execFileSync('sort', ['-t,', ...keys.split(' ')], { input, env: { ...process.env, LC_ALL: 'C' } }).toString();

  test.for([
    ['sort --reducers 3', '-s -k1,1'],
    ['sort --sort-by 2nr,3 --reducers 3', '-s -k2,2nr -k3,3'],
    ['--partition-by 3 --sort-by 2n --sort-values --combiner cat --reducer cat', '-k3,3 -k2,2n'],
    ['--sort-by 1r,2n --mapper cat --reducer cat --reducers 3 --total-order', '-s -k1,1r -k2,2n'],
  ])('%s', async ([flags, keys]) => {
    const output = await run(`${flags} --split-size 16K --memory 256K`);
    expect(output === sorted(keys)).toBe(true);
  });

  test('a large input, which is sorted by ranges, gives the parts that a mapper would', async () => {
    const box = new Sandbox();
    box.write('in', lines.map((line) => `${line},${'.'.repeat(6000)}\n`).join(''));
    const job = 'run -i ./in -t , --sort-by 1,2nr --reducers 3 --split-size 6M --workers 1';
    for (const flags of ['--mapper cat -o ./merged', '-o ./ranged']) await mrOutput(box, `${job} ${flags}`);
    await box.output('diff -r merged ranged');
    expect(await mrOutput(box, 'status')).toMatch(/bounds/);
  });

  test.for(['', '--total-order'])('a group meets in one reducer %s', async (flag) => {
    const job = `--sort-by 1,2n --reducers 4 ${flag} --reducer 'cut -d, -f1 | uniq'`;
    const groups = (await run(job)).split('\n').slice(0, -1);
    expect(groups.sort()).toEqual([...new Set(lines.map((line) => line.split(',')[0]))].sort());
  });

  test.for([
    [{ sortBy: '2,2n' }, /twice/],
    [{ sortBy: '0' }, /not a list/],
    [{ partitionBy: '1', sortBy: '2,1' }, /sorts before/],
    [{ separator: '' }, /empty/],
  ])('%j is refused', ([options, message]) => expect(() => keySpecOf(options, true)).toThrow(message));
});

test('reads compressed files without their headers, tells a script its file, and compresses its output', async () => {
  const box = new Sandbox();
  box.write('in/a.gz', Buffer.concat([gzipSync('head\n2\n'), gzipSync('3\n')]));
  for (const type of ['bz2', 'zst'])
    box.write(`in/b.${type}`, readFileSync(join(PROJECT, `fixtures/formats/seq-30000.${type}`)));
  box.write(
    'map.sh',
    '#!/bin/sh\necho $(basename $mapreduce_map_input_file) $(wc -l) $X $mapreduce_job_reduces',
    0o755,
  );
  const job = 'sengi mr run --workers 1 -i ./in --skip-header --env X=a=b --mapper ./map.sh --compress gzip';
  expect(await box.output(`${job} -o ./out && gzip -dc out/part-00000.gz`)).toBe(
    'a.gz 2 a=b 1\nb.bz2 29999 a=b 1\nb.zst 29999 a=b 1\n',
  );
  box.write('in/a.gz', gzipSync('head\n2\n').subarray(0, -3));
  expect((await box.run(job)).stderr).toMatch(/cannot read \.\/in\/a\.gz as gzip(?!.*replay)/s);
});

test.for([
  [gzipSync('a\n'), /in holds gzip data, not lines.*Add \.gz/s],
  [Buffer.from('fd377a585a000004', 'hex'), /in holds xz data, not lines.*Unpack it/s],
])('packed input is not taken for lines: %#', async ([bytes, message]) => {
  const box = new Sandbox();
  box.write('in', bytes);
  expect(await mr(box, 'run -i ./in --workers 1')).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
});

test.for([
  ['run grep -i ./a ./b', '--input takes one path, but "./b" follows it'],
  ['run -i ./a ./b --mapper cat', '--input takes one path'],
  ['run -i ./a --split-size 0', 'would make over 1,000,000 tasks'],
  ['run wordcount -i ./a --split-size 1', 'would make over 1,000,000 tasks'],
])('%s is refused at once', async ([command, message]) => {
  const box = new Sandbox();
  for (const name of 'ab') box.write(name, 'x\n'.repeat(600_000));
  expect(await mr(box, command)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('an absolute output under the current directory is pointed out to be in the store', async () => {
  const box = new Sandbox();
  expect((await box.run('echo a | sengi mr run -q -o "$PWD/out"')).stderr).toContain('for a local one, write file:');
});

test('repeated mappers and reducers run in order, as one job', async () => {
  const counts = `--mapper "tr ' ' '\\n'" --mapper 'tr A-Z a-z' --reducer 'uniq -c'`;
  const byCount = `--mapper "awk '{ print \\$1 }'" --combiner cat --reducer 'uniq -c' --mapper "tr -s ' '"`;
  const job = `sengi mr run --workers 1 ${counts} ${byCount} --reducers 3 --total-order`;
  expect(await new Sandbox().output(job, 'To be or\nnot to be to\n')).toBe(' 2 1\n 1 2\n 1 3\n');
});

test.for(['./in', '/in'])('many small files in %s share tasks under a low limit on open files', async (input) => {
  const box = new Sandbox();
  for (let i = 0; i < 600; i++) box.write(`in/${i}`, 'x');
  if (input === '/in') await box.output('sengi dfs put in /in');
  const { stdout, stderr } = await box.run(`ulimit -n 256; sengi mr run --workers 1 -i ${input} --reducer 'grep -c x'`);
  expect(stdout, stderr).toBe('600\n');
  expect(stderr).toMatch(/: \d tasks/);
});

test('--overwrite sends a store directory that no job wrote to the trash', async () => {
  const box = new Sandbox();
  await box.output('sengi dfs mkdir /photos && echo purr | sengi dfs put - /photos/cat');
  expect((await box.run('sengi mr run -o /photos --overwrite')).stderr).toMatch(/went to the trash/);
  expect(await box.output('sengi dfs cat .Trash/Current/photos/cat')).toBe('purr\n');
});

describe('scripts', () => {
  test.for([
    ['grep x | cut -f1', true],
    ['head -1', true],
    ['sort | head -1', true],
    ['missing-tool | cut -f1', false],
    ["python3 -c '1/0' | cat", false],
    ['grep -f missing | cat', false],
  ])('%s succeeds: %s', async ([command, succeeds]) => {
    const box = new Sandbox();
    box.write('run', shellScript('mapper', command, box.dir).argv[2]);
    expect((await box.run('seq 100000 > in; bash run < in')).status === 0).toBe(succeeds);
  });

  test.for([
    ['./m.py', '#!/usr/bin/env python3\r\n', 0o755, /Windows line endings/],
    ['./m.py', '\ufeff#!/bin/sh\n', 0o755, /byte order mark/],
    ['cat | ./m.py 1', '#!/bin/sh\n', 0o644, /not executable/],
    ["'./m.py'", '#!/usr/bin/env -S absent-python -u\n', 0o755, /interpreter absent-python/],
    ['./m.py', '#!/absent/sh\n', 0o755, /interpreter \/absent\/sh/],
    ['./m.py', 'import sys\n', 0o755, /no #! line/],
    ['m.py', '#!/bin/sh\n', 0o755, /not on the PATH/],
    ['./other.py', '', 0o755, /does not exist/],
  ])('%s holding %j is refused before it runs', ([command, text, mode, message]) => {
    const box = new Sandbox();
    box.write('m.py', text, mode);
    expect(() => shellScript('mapper', command, box.dir)).toThrow(message);
    expect(shellScript('mapper', 'cd .; python3 m.py', box.dir).files).toContain(join(box.dir, 'm.py'));
  });
});

describe('mr check', () => {
  const fold = (step, result) => `awk '{ ${step} } END { for (k in s) print k "\\t" ${result} }'`;
  const SUM = fold('s[$1] += $2', 's[k]');
  const MEAN = fold('s[$1] += $2; n[$1]++', 's[k] / n[k]');
  const LAST = fold('s[$1] = $2', 's[k]');

  test.for([
    ['a sum', { combiner: SUM, reducer: SUM }, []],
    ['a combiner that averages', { combiner: MEAN, reducer: MEAN }, ['combiner']],
    ['a reducer that keeps the last value', { reducer: LAST }, ['value-order']],
    ['a mapper that skips a header, and a total', { mapper: 'tail -n +2', reducer: 'wc -l' }, ['splits', 'reducers']],
    ['a mapper that rolls dice', { mapper: 'echo $$' }, ['repeat']],
  ])('%s', async ([, scripts, faults]) => {
    const box = new Sandbox();
    const random = new Random(1);
    box.write(
      'in',
      Array.from({ length: 200 }, () => `${random.pick('abcdef')}\t${random.below(1000) / 7}\n`).join(''),
    );
    const flags = Object.entries(scripts).map(([role, command]) => `--${role}=${command}`);
    const { status, stdout } = await mr(box, ['check', '-i', './in', '--json', '--workers=1', ...flags]);
    const differing = JSON.parse(stdout).findings.filter(({ verdict }) => !['same', 'rounding'].includes(verdict));
    expect([status, differing.map(({ trial }) => trial)]).toEqual([faults.length > 0 ? 1 : 0, faults]);
  });
});
