// Jobs and flows as users write them: in files, with imports and outer variables, run by the real binary.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, Sandbox } from '../support/sandbox.js';

const HEAD = "import { defineJob, flow, lazy, runJob } from 'sengi';\n";

test('a job takes parameters, side files, tuple keys, a combiner and a partitioner', async () => {
  const box = new Sandbox();
  box.write('stop.txt', '\ufeffthe\r\n');
  box.write('in.txt', 'the bb a\nbbbbbbbbbb a é\n\xff');
  box.write(
    'jobs/lengths.ts',
    `${HEAD}const add = (_: unknown, values: Iterable<number>) => [...values].reduce((a, b) => a + b);
    export default defineJob({
      params: { weight: 1, label: String },
      sideFiles: { stop: (text) => new Set(text.split('\\n')) },
      *map(line, { params, sideFiles, count }) {
        for (const word of line.split(' ')) sideFiles.stop.has(word) ? count('stopped') : yield [[word.length, word], params.weight];
      },
      combine: add,
      reduce: (key, values, { params }) => params.label + add(key, values),
      partition: ([, word], parts) => (word < 'c' ? 0 : parts - 1),
    });`,
  );
  const command = 'sengi mr run jobs/lengths.ts x -p weight=2 --side-file stop=./stop.txt -i ./in.txt --reducers 2';
  expect((await box.run(`${command} -o ./out`)).stderr).toContain('stopped=1');
  expect(box.read('out/part-00000')).toBe('1\ta\tx4\n2\tbb\tx2\n10\tbbbbbbbbbb\tx2\n');
  expect(box.read('out/part-00001')).toBe('1\té\tx2\n1\tÿ\tx2\n');
  expect(await box.run(`${command} -p wieght=1`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('It has: weight, label'),
  });
});

test('functions get the values that their outer variables had', async () => {
  const box = new Sandbox();
  box.write('node_modules/shout/package.json', '{"type":"module","exports":{"import":"./index.js"}}');
  box.write(
    'node_modules/shout/index.js',
    'export default class { static #mark = "!"; static of(s) { return s + this.#mark; } }',
  );
  box.write(
    'lib.ts',
    `let base = 0, calls = 0; const memo = new Map();
    export const setBase = (n: number) => { base = n; };
    export function plus(n: number): number { calls++; memo.set(n, n + base); return memo.get(n); }
    export class Shape { constructor(readonly size: number) {} get area() { return this.size ** 2; } }`,
  );
  box.write(
    'job.ts',
    `${HEAD}import * as path from 'node:path';
    import Shout from 'shout';
    import { plus, setBase, Shape } from './lib.js';
    console.error('top level');
    const seed = Math.random(), table = await Promise.resolve(new Map([[1, { fn: Math.max }]]));
    class Cube extends Shape { static sides = 6; get area() { return Cube.sides * super.area; } }
    const isEven = (n: number): boolean => n === 0 || isOdd(n - 1), isOdd = (n: number): boolean => n !== 0 && isEven(n - 1);
    const words = lazy(() => new Intl.Segmenter('en', { granularity: 'word' }));
    export default flow({ params: { p: 'q' } }, async (context) => {
      setBase(10);
      const cube = new Cube(2);
      let step = 0, dataset = context.from([1]);
      for (step = 1; step <= 3; step++) dataset = dataset.map((n) => n * 10 + step);
      const [[theirs, ...rest]] = await dataset.map((n) => [seed, n, plus(1), cube.area, cube instanceof Shape, isOdd(7),
        table.get(1).fn(3, 4), path.posix.join('a', 'b'), Shout.of('hi'), [...words().segment('a b')].length, context.params.p]).collect();
      return [[theirs === seed, ...rest]];
    });`,
  );
  expect(await box.run('sengi mr run -q job.ts')).toMatchObject({
    stdout: 'true\t1123\t11\t24\ttrue\ttrue\t4\ta/b\thi!\t3\tq\n',
    stderr: 'top level\n',
  });
});

test('a function that would be silently wrong is refused, and errors point at the line', async () => {
  const cases = [
    ['let total = 0; await one.map((n) => { total += n; }).count()', /assigns to the outer variable `total`/],
    ['const seen = new Set(); await one.filter((n) => seen.add(n)).count()', /changes what the outer variable `seen`/],
    [
      'const o = { n: 0, up() { this.n++; } }; await one.map(() => o.up()).count()',
      /changes what the outer variable `o`/,
    ],
    ['const d = one.map(() => late); const late = 2; await d.count()', /`late`, which had no value yet/],
    ['const url = new URL("http://a"); one.map(() => url.host)', /`url`, which holds a URL/],
    ['const f = (() => 1).bind(null); one.map(() => f())', /`f`, which is a bound/],
    ['one.map(() => one.count())', /`one`, which is a dataset/],
    ['({ x: 1, m() { one.map(() => this.x); } }).m()', /`this`, which cannot/],
    ['await one.map((n) => n.a.b).count()', /TypeError: Cannot read properties of undefined/],
    ['globalThis.mine = 1; await one.map(() => mine).count()', /ReferenceError: mine is not defined/],
    ['one.map(() => globalThis.mine)', /`globalThis.mine`, which is not set in the workers/],
    ['class C { static n = 0; } await one.map(() => C.n++).count()', /changes what the outer variable `C`/],
    ['await one.map(wrapped(() => calls++)).count()', /assigns to the outer variable `calls`/],
    ['one.reduceByKey(async (a, b) => a + b)', /cannot take an async function/],
    ['one.groupByKey(function* (all) { yield* all; })', /or a generator/],
    ['one.join(new Map(), { broadcast: true })', /join takes a dataset/],
    ['one.sortBy((a, b) => a - b)', /sortBy takes a function from one element/],
    ['one.map((n, i) => n + i)', /only the element, and no index/],
    ['const re = /1/g; one.filter((n) => re.test(n))', /`re`, which has the flag g/],
    [
      'class K { static #n = 0; static set(n) { K.#n = n; } } one.map(() => K)',
      /`K`, which keeps state in `static #n`/,
    ],
    ['await one.map((n) => [n.none, 1]).groupByKey().count()', /a key must be/],
    ['await one.map(() => { const o = {}; o.o = o; return o; }).distinct().count()', /nested 200 deep/],
    ['one.union([2])', /union takes a dataset/],
    ['await one.map((n) => [n, n]).groupByKey((all) => [...all][0] / [...all].length).count()', /only once/],
  ];
  const box = new Sandbox();
  const attempts = cases.map(([code]) => `async (one: any) => { ${code}; },`).join('\n');
  box.write('lib.ts', 'export const wrapped = (fn) => (element) => fn(element);');
  box.write(
    'job.ts',
    `${HEAD}import { wrapped } from './lib'; let calls = 0; const attempts = [\n${attempts}\n];
    export default flow(async ({ from }) => {
      for (const attempt of attempts) await attempt(from([1])).then(() => 'fine', (error) => error.message).then((it) => console.log(JSON.stringify(it)));
    });`,
  );
  const messages = (await box.output('sengi mr run job.ts')).trim().split('\n');
  for (const [i, [, message]] of cases.entries()) {
    expect(messages[i]).toMatch(message);
    if (!/takes|take an|generator|index/.test(message.source)) expect(messages[i]).toContain(`job.ts:${i + 3}`);
  }
});

test.for([
  ['export default flow(() => {\n  null.x;\n});', /TypeError.*\n +at .*job\.ts:3\)?\n/],
  [
    'export default flow(({ from }) => from([1]).map(() => new Promise(() => {})));',
    /job\.ts:2 waits for a promise that never/,
  ],
  [
    'export default defineJob({ map: () => [[1, 1]], reduce: () => new Promise(() => {}) });',
    /job\.ts:2 waits for a promise/,
  ],
  [
    'export default flow(({ from }) => from([1]).count().then(() => new Promise(() => {})));',
    /the flow waits for a promise/,
  ],
  ['await new Promise(() => {});', /job\.ts waits for a promise/],
  ['const a = ;', /job\.ts:2: Unexpected ";"/],
  ['export const a = 1;', /exports no job/],
  ['export default flow(({ from }) => ({ rows: from([1]) }));', /holds a dataset, which has not been run/],
  ['export default flow(({ from }) => from([[1, 1]]).groupByKey((all) => all));', /use the values before it returns/],
  [
    'export default defineJob({ map(line, { emit }) {\n emit({}, 1); }, reduce() {} });',
    /a key must be.*\n +at map \(job\.ts:3\)/,
  ],
  [
    'export default flow(({ from }) => { from([1]).groupByKey().save("./out"); });',
    /expected a \[key, value\] pair, but got 1/,
  ],
])('a faulty file is explained: %s', async ([code, message]) => {
  const box = new Sandbox();
  box.write('job.ts', HEAD + code);
  const { status, stderr } = await box.run('echo a | sengi mr run job.ts');
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/internal error|\.cjs/);
  expect(status).not.toBe(0);
});

test('CommonJS files keep their own places, and functions can load modules and read the environment', async () => {
  const box = new Sandbox();
  box.write('lib/place.cjs', '// Its own.\nexports.here = __dirname;\nexports.fail = () => null.x;');
  box.write(
    'job.cjs',
    `const { flow } = require('sengi'), path = require('path'), { here, fail } = require('./lib/place.cjs');
    process.env.SET_LATE = 'late';
    exports.job = flow({ params: { fails: false } }, ({ from, params }) => from([1]).map(async () => [path.basename(here), process.env.SET_LATE,
      process.argv.at(-1), require('node:path').sep, (await import('node:path')).sep, params.fails && fail()]));`,
  );
  expect(await box.output('sengi mr run job.cjs no')).toBe('lib\tlate\tno\t/\t/\tfalse\n');
  expect((await box.run('sengi mr run job.cjs yes')).stderr).toContain('lib/place.cjs:3');
});

test('the results of a join share nothing, and values keep their kind', async () => {
  const box = new Sandbox();
  box.write(
    'job.ts',
    `${HEAD}export default flow(({ from }) => {
      const side = from([1, 2].map((n) => ['k', Object.assign(Object.create(null), { n, sum: Float64Array.of(n) })]));
      const added = (broadcast) => side.join(side, { broadcast }).map(([, [a, b]]) => {
        a.sum[0] += 10 * b.n++;
        return [a.sum, 'constructor' in b];
      });
      return added(false).union(added(true));
    });`,
  );
  expect(await box.output('sengi mr run job.ts')).toBe(
    '[11]\tfalse\n[21]\tfalse\n[12]\tfalse\n[22]\tfalse\n'.repeat(2),
  );
});

test('a large value with many matches is not held once for each', async () => {
  const box = new Sandbox();
  box.write(
    'job.ts',
    `${HEAD}export default flow(({ from }) => {
      const many = from(Array(600).fill(['k', 0])), large = from([['k', new Uint8Array(1e6)]]);
      return many.join(large).union(many.join(large, { broadcast: true }))
        .map(() => process.memoryUsage().arrayBuffers).reduce((a, b) => Math.max(a, b));
    });`,
  );
  expect(Number(await box.output('sengi mr run job.ts'))).toBeLessThan(800e6);
});

test('nested fields join only if they are equal, and an empty Parquet file is truncated', async () => {
  const box = new Sandbox();
  box.write('a.jsonl', '{"k":{"a":1},"x":1}\n');
  box.write('b.jsonl', '{"k":{"a":2},"y":2}\n{"k":{"a":1},"y":3}\n');
  box.write('c.parquet', '');
  expect(await box.output('sengi mr run join -i ./a.jsonl -i ./b.jsonl')).toBe('{"k":{"a":1},"x":1,"y":3}\n');
  expect((await box.run('sengi mr run distinct -i ./c.parquet')).stderr).toContain('c.parquet: it is truncated');
});

test('--overwrite reaches every save, any promise is awaited, and sets have no order', async () => {
  const box = new Sandbox();
  box.write(
    'job.ts',
    `${HEAD}export default flow(({ from }) => from([[1, 'a'], ['a', 1], [2]].map((members) => new Set(members)))
      .filter((set) => ({ then: (resolve) => resolve(set.has(1)) })).distinct().save('./out'));`,
  );
  await box.output('sengi mr run job.ts && sengi mr run job.ts --overwrite');
  expect(box.read('out/part-00000')).toBe('[1,"a"]\n');
});

test('a cached partition that is lost with its worker is computed again', async () => {
  const box = new Sandbox();
  box.write(
    'job.ts',
    `${HEAD}import { execSync } from 'node:child_process';
    export default flow(async ({ from }) => {
      const cached = from([1, 2, 3], 3).map((n) => [n % 2, n]).reduceByKey((a, b) => a + b).cache();
      const [pid] = await cached.map(() => process.pid).collect();
      execSync(\`kill -9 \${pid}; rm "$TMPDIR"/sengi-*/shuffle-*\`);
      return cached;
    });`,
  );
  expect(await box.run('sengi mr run job.ts --workers 1')).toMatchObject({
    stdout: '0\t2\n1\t4\n',
    stderr: expect.stringContaining('extra attempts'),
  });
});

test('a program can define and start a job in one file', async () => {
  const box = new Sandbox();
  box.write('node_modules/.keep', '');
  symlinkSync(PROJECT, join(box.dir, 'node_modules/sengi'));
  box.write('in.txt', 'a\nb\na\n');
  box.write(
    'main.mjs',
    `${HEAD}import { createHash } from 'node:crypto';
    const job = defineJob({ map: (line) => [[createHash('md5').update(line).digest('hex')[0], 1]], reduce: (_, ones) => [...ones].length });
    console.log(JSON.stringify((await runJob(job, { input: './in.txt' })).result));`,
  );
  expect(await box.output('node main.mjs')).toBe('[["0",2],["9",1]]\n');
});

test('rows pass through every format unchanged, however the files are split', async () => {
  const box = new Sandbox();
  box.write(
    'job.ts',
    `${HEAD}export default flow(async ({ from, read }) => {
      const rows = Array.from({ length: 600 }, (_, i) => ({ id: 2n ** 62n + BigInt(i), x: i < 599 ? i : 0.5, note: \`"a",\\n\${i}\\té\` }));
      const show = (all) => all.map((row) => Object.values(row).join('|')).join();
      const same = [];
      for (const name of ['csv', 'tsv.gz', 'jsonl', 'parquet', 'avro']) {
        await from(rows, 3).union(from([])).save(\`./out.\${name}\`);
        same.push(show(await read(\`./out.\${name}\`, { splitBytes: 2000 }).collect()) === show(rows));
      }
      return [same];
    });`,
  );
  expect(await box.output('sengi mr run job.ts')).toBe('true\ttrue\ttrue\ttrue\ttrue\n');
  const csv = await box.output('sengi mr run distinct -i ./out.parquet -i ./out.avro --output-format csv --reducers 3');
  expect([csv.match(/^id,x,note$/gm)?.length, csv.match(/^4611/gm)?.length]).toEqual([1, 600]);
});

function boxWithPackage() {
  const box = new Sandbox();
  box.write(
    'node_modules/days/index.js',
    `let locale = 'en';
    const days = (module.exports = () => [locale, days.settings.zone, days.extra?.()].join());
    Object.assign(days, { settings: {}, extend: (plugin, ...rest) => (plugin(days, ...rest), days) });
    Object.assign(days, { locale: (name) => void (locale = name), wipe: (path) => require('fs').appendFileSync(path, 'x') });`,
  );
  box.write('node_modules/days/extra.js', 'module.exports = (days, value = 1) => { days.extra = () => value; };');
  box.write('node_modules/days/fr.js', "require('./index.js').locale('fr');");
  symlinkSync(PROJECT, join(box.dir, 'node_modules/sengi'));
  return box;
}

const DAYS = `${HEAD}import days from 'days'; import extra from 'days/extra.js';\n`;

test('packages, built-in objects and the environment are set up in workers as in the job', async () => {
  const box = boxWithPackage();
  box.write('set-up.ts', "import days from 'days'; const ZONE = 'Oslo'; days.settings.zone = ZONE;");
  box.write(
    'job.ts',
    `${DAYS}import 'days/fr.js'; import './set-up.js';
    const same = days.extend(extra); days.extend(extra, 2); void days.wipe('wiped');
    Math.random = () => 4; process.env.TZ = 'Asia/Tokyo';
    if (!Symbol.unheardOf) Symbol.unheardOf = Symbol();
    const unused = (row) => { days.locale(row); };
    export default flow(({ from }) => from([1, 2], 2).map(() => [same(), Math.random(), new Date(0).getHours()]));`,
  );
  expect(await box.output('sengi mr run job.ts --workers 2')).toBe('fr,Oslo,2\t4\t9\n'.repeat(2));
  expect(box.read('wiped')).toBe('x');
  box.write(
    'main.mjs',
    `${DAYS}days.locale('de'); console.log((await runJob(flow(({ from }) => from([1]).map(() => days())))).result[0]);`,
  );
  box.write('twice.mjs', `${HEAD}for (const _ of [1, 2]) console.log((await runJob('./job.ts')).result[0][0]);`);
  expect(await box.output('node main.mjs && node twice.mjs')).toBe('de,,\nfr,Oslo,2\nfr,Oslo,2\n');
});

test('ordinary statements beside a package are neither refused nor repeated', async () => {
  const box = boxWithPackage();
  box.write('node_modules/lodash/index.js', 'exports.merge = Object.assign; exports.keys = Object.keys;');
  box.write('node_modules/logger/index.js', "exports.info = (text) => require('fs').appendFileSync('log', text);");
  box.write(
    'job.ts',
    `${DAYS}import _ from 'lodash'; import log from 'logger';
    const seen = {}; for (const key of 'ab') _.merge(seen, { [key]: 1 }); log.info('once');
    Array.prototype.second = function () { return this[1]; };
    const pick = (name) => name.toLowerCase(); days.locale(pick('FR'));
    days.extend((it) => { it.later = async () => { await console.log(); }; });
    export default flow(({ from }) => from([1]).map(() => [days(), _.keys(seen).second(), typeof log.info]));`,
  );
  expect(await box.output('sengi mr run job.ts')).toBe('fr,,\tb\tfunction\n');
  expect(box.read('log')).toBe('once');
});

test.for([
  ["days.wipe('wiped');", ''],
  ['extra(days);', ''],
  ["if (process.pid) days.locale('fr');", ''],
  ["let name = 'fr'; days.locale(name); name = 'de';", ''],
  ["const { locale } = days, setUp = () => { locale('fr'); };", 'setUp();'],
  ['', 'days.settings.zone = params.zone;'],
  ["function pick() { days.wipe('wiped'); return 'fr'; } days.locale(pick());", ''],
  ["days.locale(['fr'].map((name) => console.log(name) ?? name)[0]);", ''],
  ["const names = ['de', 'fr']; days.locale(names.pop());", ''],
  ['days.settings.zone = Date.now();', ''],
])('a set-up that cannot be repeated is refused: %s%s', async ([top, body]) => {
  const box = boxWithPackage();
  box.write(
    'job.ts',
    `${DAYS}${top} export default flow(({ from, params }) => { ${body} return from([1]).map(() => days()); });`,
  );
  expect((await box.run('sengi mr run job.ts')).stderr).toMatch(/job\.ts:3: `.*` may change the package days/);
});

test('a pair reaches the column that is named, with bytes that are not UTF-8 as they were', async () => {
  const box = new Sandbox();
  box.write('in.txt', Buffer.from('k\xe9\tcaf\xe9\n', 'latin1'));
  box.write('job.ts', `${HEAD}export default flow(({ read }) => read().map((line) => line.split('\\t')));`);
  expect((await box.run('sengi mr run job.ts -i ./in.txt -o table:t')).stderr).toContain('table:t/FAMILY');
  expect(await box.output('sengi mr run job.ts -i ./in.txt -o table:t/f:q && sengi table scan t')).toBe(
    'k\\xe9\tf:q\tcaf\\xe9\n',
  );
});

test("a function that a package made is refused at the user's own line, with a remedy that works", async () => {
  const box = new Sandbox();
  box.write(
    'node_modules/logger/index.js',
    'const join = (a, b) => a + b; module.exports = (name) => { let last; return (text) => join(name, (last = text)); };',
  );
  const run = (make: string, use: string) => {
    box.write(
      'job.ts',
      `${HEAD}import logger from 'logger'; const log = ${make};
      export default flow(({ from }) => from([1]).map((n) => ${use}(n)));`,
    );
    return box.run('sengi mr run job.ts');
  };
  expect((await run("logger('x')", 'log')).stderr).toMatch(
    /job\.ts:3: the function uses `log`, which was made by the package logger.*lazy/s,
  );
  expect((await run("lazy(() => logger('x'))", 'log()')).stdout).toBe('x1\n');
});
