import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { seededRandom, writeLines } from '../inputs.js';

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const sengiSort = (input) => `sengi mr run sort -q --memory 512M --output ./ours --input file:${input}`;
const gnuSort = (input) => `sort -s -t $'\\t' -k1,1 -S 512M -T . -o gnu ${input}`;

/** Each makes a function from a line's number to its key. */
const KEYS = {
  uniform: (random) => () => {
    let key = '';
    while (key.length < 10) key += LETTERS[random(LETTERS.length)];
    return key;
  },
  'long shared prefixes': (random) => () =>
    `https://www.example.com/catalog/section-${random(8)}/products/item/${random(1e9)}`,
  duplicates: (random) => () => `key-${random(1000)}`,
  'a hot key': (random) => () => (random(2) ? 'hot' : random(2 ** 32).toString(36)),
  'sorted input': () => (i) => String(i).padStart(10, '0'),
};

/** 1 GB in lines of 100 bytes, whose values tell them apart. */
function sortInput(bench, shape) {
  return bench.input(`sort-${shape.replaceAll(' ', '-')}`, (path) => {
    const keyAt = KEYS[shape](seededRandom(1));
    writeLines(path, 1e9, (i) => `${keyAt(i)}\t${i.toString(36)}`.padEnd(99, '.'));
  });
}

async function duckDbSort(bench, input) {
  const settings = { memory_limit: '512MiB', temp_directory: join(bench.dir, 'duck-temp') };
  const instance = await DuckDBInstance.create(':memory:', settings);
  const connection = await instance.connect();
  const lines = `read_csv('${input}', delim='\t', header=false, quote='', columns={k: 'varchar', v: 'varchar'})`;
  await connection.run(
    `copy (select * from ${lines} order by k) to '${join(bench.dir, 'duck')}' (delimiter '\t', header false, quote '')`,
  );
  connection.closeSync();
  instance.closeSync();
}

/** No contender pays for removing or writing back the files of the one before. */
const clearing = (bench) => (name) => bench.sh(`rm -rf ${name}; sync`);

async function againstGnuSort(bench, shape) {
  const input = await sortInput(bench, shape);
  const seconds = await bench.time({ ours: sengiSort(input), gnu: gnuSort(input) }, { before: clearing(bench) });
  bench.sh('cat ours/part-* | cmp - gnu');
  bench.report({
    work: `The same, with ${shape}`,
    ours: seconds.ours,
    peer: 'GNU sort',
    theirs: seconds.gnu,
    faster: 2,
  });
}

/** The sum of the highest resident sizes of a command and its Node children, and how many those were. */
async function peakMemory(bench, command) {
  const child = spawn('bash', ['-c', `exec ${command}`], { cwd: bench.dir, env: bench.env, stdio: 'inherit' });
  const peaks = new Map();
  const timer = setInterval(() => {
    for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
      try {
        const status = readFileSync(`/proc/${pid}/status`, 'utf8');
        const isOurs = pid === String(child.pid) || status.includes(`\nPPid:\t${child.pid}\n`);
        if (isOurs && /^Name:\t(node|MainThread)/.test(status)) peaks.set(pid, 1024 * /VmHWM:\s*(\d+)/.exec(status)[1]);
      } catch {} // It has just ended.
    }
  }, 50);
  const [status] = await once(child, 'exit');
  clearInterval(timer);
  if (status !== 0) throw new Error(`${command} exited with ${status}`);
  return { bytes: [...peaks.values()].reduce((sum, bytes) => sum + bytes, 0), processes: peaks.size };
}

async function memory(bench, gigabytes) {
  const input = await sortInput(bench, 'uniform');
  // Each further gigabyte has keys of its own, from a rotation of the alphabet.
  for (let i = 1; i < gigabytes; i++)
    bench.sh(`tr ${LETTERS} ${LETTERS.slice(i)}${LETTERS.slice(0, i)} < ${input} > in-${i}`);
  bench.sh('rm -rf ours; sync');
  const start = performance.now();
  const { bytes, processes } = await peakMemory(bench, `${sengiSort(input)}${gigabytes > 1 ? " -i './in-*'" : ''}`);
  const seconds = (performance.now() - start) / 1000;
  const lines = bench.sh(`cat ours/part-* | sort -c -s -t $'\\t' -k1,1 && cat ours/part-* | wc -l`);
  if (Number(lines) !== gigabytes * 1e7) throw new Error(`the output has ${lines} lines`);
  bench.report({
    work: `Peak memory of all ${processes} processes, sorting ${gigabytes} GB (in ${seconds.toFixed(1)} s)`,
    ours: bytes,
    peer: '`--memory` plus 80 MB a process',
    theirs: 512 * 2 ** 20 + processes * 80e6,
    within: 1,
    show: (value) => `${Math.round(value / 1e6)} MB`,
  });
}

export const cases = {
  async uniform(bench) {
    const input = await sortInput(bench, 'uniform');
    const contenders = { ours: sengiSort(input), duck: () => duckDbSort(bench, input), gnu: gnuSort(input) };
    const seconds = await bench.time(contenders, { before: clearing(bench) });
    bench.sh('cat ours/part-* | cmp - gnu && cmp duck gnu');
    const work = 'Sort 1 GB of 100-byte lines in 512 MiB';
    bench.report({ work, ours: seconds.ours, peer: 'DuckDB', theirs: seconds.duck, faster: 2 });
    bench.report({ work: 'The same', ours: seconds.ours, peer: 'GNU sort', theirs: seconds.gnu, faster: 2 });
  },
  prefixes: (bench) => againstGnuSort(bench, 'long shared prefixes'),
  duplicates: (bench) => againstGnuSort(bench, 'duplicates'),
  hot: (bench) => againstGnuSort(bench, 'a hot key'),
  sorted: (bench) => againstGnuSort(bench, 'sorted input'),
  async memory(bench) {
    await memory(bench, 1);
    if (!bench.quick) await memory(bench, 10);
  },
};
