// Real processes are killed, stopped and starved. A script's parent is its worker, so scripts time the faults exactly.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { History } from '../../src/core/engine/history/history.js';
import { fairShares, SlotShare } from '../../src/core/engine/slots.js';
import { Sandbox, temporaryDirectory } from '../support/sandbox.js';
import {
  ANSWER,
  boxWithInput,
  inTask,
  JOB,
  mr,
  mrOutput,
  processesOf,
  scratchDirectories,
  takeRuns,
  until,
  untilFile,
} from './support.js';

const once = (action) => `if mkdir once 2> /dev/null; then ${action}; fi`;
const SHUFFLE_FILE = '$(echo $TMPDIR/sengi-2*)/shuffle-0-w1';

describe('the answer stays the same', () => {
  test.for([
    ['a worker is killed after printing', 'echo stray; kill -9 $PPID', '', '01223'],
    ['a worker hangs', 'kill -STOP $PPID', '', '01223'],
    ['intermediate data is removed', `rm ${SHUFFLE_FILE}`, '', '001123'],
    ['intermediate data is damaged', `printf X | dd of=${SHUFFLE_FILE} bs=1 seek=14 conv=notrunc`, '', '00123'],
    ['a script fails, with attempts left', 'echo stray; exit 1', '--attempts 2', '01223'],
    ['a straggler is overtaken', 'sleep 600', '--backup-tasks --workers 2', undefined],
  ])('when %s', async ([, fault, flags, runs]) => {
    const box = boxWithInput();
    const workers = flags.includes('--workers') ? '' : '--workers 1';
    const { stdout, stderr } = await mr(box, `${JOB} ${workers} ${flags} --mapper '${inTask(2, once(fault))}'`);
    expect(stdout, stderr).toBe(ANSWER);
    expect(stderr).toMatch(/extra attempt.*Map input records=8\n/s);
    if (runs) expect(takeRuns(box)).toBe(runs);
    await until(() => processesOf(box).length === 0);
  });
});

test.for([
  ['a script that fails', 'exit 7', '0123', /map-3 failed: .* status 7\n {2}input: \.\/in\/3, bytes 0 to 7\n/],
  ['a task that kills every worker', 'kill -9 $PPID', '0123333', /after 4 attempts: its worker was killed by SIGKILL/],
  [
    'a full scratch disk',
    `ln -sf /dev/full ${SHUFFLE_FILE}`,
    '0123',
    /^sengi: no space .* intermediate.*\n.*--scratch\.\n$/,
  ],
])('%s ends the job', async ([, fault, runs, message]) => {
  const box = boxWithInput();
  const { status, stderr } = await mr(box, `${JOB} -o ./out --workers 1 --mapper '${inTask(3, fault)}'`);
  expect([status, takeRuns(box)]).toEqual([1, runs]);
  expect(stderr).toMatch(message);
  expect(existsSync(join(box.dir, 'out'))).toBe(false);
  expect(scratchDirectories(box)).toHaveLength(stderr.includes('mr resume') ? 1 : 0);
});

test('a task that times out is killed, and tried as often as asked', async () => {
  const box = boxWithInput();
  const { stderr } = await box.run(
    "sengi mr run --workers 1 -i ./in/0 --mapper 'sleep 600' --attempts 2 --task-timeout 0.2s",
  );
  expect(stderr).toMatch(/map-0 failed after 2 attempts: timed out/);
  await until(() => processesOf(box).length === 0);
});

test.for([
  ['> /dev/full', 'standard output'],
  ['-o ./out', './out'],
])('a full disk at %s is named', async ([output, shown]) => {
  const box = boxWithInput();
  const fail =
    "require('fs').fdatasync = (_, done) => done(Object.assign(Error(), { code: 'ENOSPC', syscall: 'sync' }))";
  box.env.NODE_OPTIONS = `--require ${box.write('full.cjs', fail)}`;
  const { status, stderr } = await box.run(`sengi mr run -i ./in --workers 1 --attempts 3 ${output}`);
  expect(stderr.split('\n')).toEqual([
    expect.stringMatching(`^sengi: (task reduce-0 failed: )?no space left for the output, on the disk of ${shown}$`),
    expect.stringMatching(/^Make room there/),
    '',
  ]);
  expect([status, scratchDirectories(box)]).toEqual([1, []]);
});

describe('a job that is stopped leaves no process and no output, and can be resumed', () => {
  test.for([
    ['SIGINT', 'killed', 'file:out'],
    ['mr kill', 'killed', '/out'],
    ['SIGKILL', 'died', '/out'],
  ])('%s', async ([how, state, output]) => {
    const box = boxWithInput();
    const mapper = inTask(2, once('sleep 600 & mkdir waiting; wait'));
    const { child, outcome } = box.start(
      `exec sengi mr run -i ./in -o ${output} --whole-files --reducers 0 --workers 1 --mapper '${mapper}'`,
    );
    await untilFile(box, 'waiting');
    const view = new History(box.home).open();
    expect(view.record.state).toBe('running');
    await until(() => {
      view.refresh();
      return view.report.stages.get('map')?.finished.size === 2;
    });
    const checkpoints = join(box.home, 'jobs', view.record.id, 'checkpoints-1');
    if (how === 'SIGKILL') await until(() => statSync(checkpoints, { throwIfNoEntry: false })?.size);
    if (how === 'mr kill') await mrOutput(box, `kill ${view.record.id.slice(-4)}`);
    else child.kill(how);
    expect((await outcome).status).not.toBe(0);
    await until(() => processesOf(box).length === 0);
    view.refresh();
    expect(view.record.state).toBe(state);
    expect((await box.run(`sengi dfs ls ${output}`)).status).toBe(1);

    takeRuns(box);
    expect(await box.output(`(cd / && sengi mr resume) && sengi dfs cat '${output}/part-*' | tr -d '\n'`)).toBe(
      'f0allf1allf2allf3all',
    );
    expect(takeRuns(box)).toMatch(how === 'SIGKILL' ? /^[01]?23$/ : /^23$/);
    expect(scratchDirectories(box)).toEqual([]);
    expect(readdirSync(join(box.home, 'jobs'))).toEqual([view.record.id]);
  });
});

describe('worker slots', () => {
  test.for([
    [8, [8, 8], [4, 4]],
    [8, [8, 1, 8], [3, 1, 4]],
    [2, [2, 2, 2], [1, 1, 1]],
  ])('%i slots go to jobs that want %j', ([slots, wanted, shares]) => {
    const given = fairShares(slots, new Map(wanted.map((count, i) => [String(i), count])));
    expect(wanted.map((_, i) => given.get(String(i)))).toEqual(shares);
  });

  test('a job leaves slots to one that is busy, until that rests', () => {
    vi.stubEnv('TMPDIR', temporaryDirectory()).useFakeTimers();
    onTestFinished(() => void vi.unstubAllEnvs().useRealTimers());
    const [first, second] = [new SlotShare(8), new SlotShare(8)];
    expect([first.allowance(3), second.allowance(8)]).toEqual([3, 5]);
    first.release();
    vi.advanceTimersByTime(1000);
    expect(second.allowance(8)).toBe(8);
    second.release();
  });

  test('jobs in a pipeline run while another is busy', async () => {
    const box = boxWithInput();
    const busy = box.start("exec sengi mr run -i ./in --workers 1 --mapper 'touch held; sleep 600'");
    await untilFile(box, 'held');
    expect(await box.output(`sengi mr ${JOB} | sengi mr run --reducers 0`)).toBe(ANSWER);
    busy.child.kill('SIGINT');
    await busy.outcome;
  });
});

describe('a replacement that is cut short', () => {
  const names = (box) => readdirSync(box.dir).filter((name) => name.includes('out'));

  test.for([
    ['before', 'old\n'],
    ['after', ANSWER],
  ])('by kill -9 %s the new output is in place leaves one whole output', async ([moment, expected]) => {
    const box = boxWithInput();
    for (const name of ['part-00000', '_SUCCESS']) box.write(`out/${name}`, 'old\n');
    const isFatal = moment === 'before' ? "to.endsWith('/out')" : "from.endsWith('replaced')";
    box.write(
      'die.cjs',
      `const fs = require('fs'), { renameSync } = fs;
      fs.renameSync = (from, to) => (${isFatal} ? process.kill(process.pid, 'SIGKILL') : renameSync(from, to));`,
    );
    expect((await box.run(`NODE_OPTIONS='-r ./die.cjs' exec sengi mr ${JOB} -o ./out --overwrite`)).status).toBe(null);
    await until(() => names(box).join() === 'out');
    expect(box.read('out/part-00000')).toBe(expected);
  });

  test('is not mistaken for one that another job has under way', async () => {
    const box = boxWithInput();
    for (const name of ['part-00000', '_SUCCESS']) box.write(`out/${name}`, 'old\n');
    // The swap stands still halfway, until the second job has met the lock or has ended.
    box.write(
      'stall.cjs',
      `const fs = require('fs'), { renameSync } = fs;
      fs.renameSync = (from, to) => {
        if (to.endsWith('/out')) require('child_process').execSync('touch halfway; until [ -e go ]; do sleep 0.05; done');
        renameSync(from, to);
      };`,
    );
    box.write(
      'tell.cjs',
      `const fs = require('fs'), { openSync } = fs;
      fs.openSync = (path, ...rest) => (/sengi-outputs/.test(path) && fs.writeFileSync('go', ''), openSync(path, ...rest));`,
    );
    const first = box.output(`NODE_OPTIONS='-r ./stall.cjs' sengi mr ${JOB} -o ./out --overwrite`);
    await untilFile(box, 'halfway');
    const second = box.output(
      `trap 'touch go' EXIT; NODE_OPTIONS='-r ./tell.cjs' sengi mr ${JOB} -o ./out --overwrite`,
    );
    await Promise.all([first, second]);
    expect([names(box), box.read('out/part-00000')]).toEqual([['out'], ANSWER]);
  });

  test('by a power cut is pointed out to readers, and undone or finished by the next writer', async () => {
    const box = boxWithInput();
    box.write('.out.sengi-replaced/_SUCCESS', '');
    expect((await mr(box, 'run -i ./out')).stderr).toContain('What it held is in ./.out.sengi-replaced');
    expect((await mr(box, `${JOB} -o ./out`)).stderr).toMatch(/has been put back.*already exists/s);
    box.write('.out.sengi-replaced/_SUCCESS', '');
    await mrOutput(box, `${JOB} -o ./out --overwrite`);
    expect([names(box), box.read('out/part-00000')]).toEqual([['out'], ANSWER]);
  });
});

test('an output that the store could not hold is refused before any task runs', async () => {
  const box = boxWithInput();
  const { stderr } = await mr(box, `${JOB} --mapper 'touch ran' -o /d/.snapshot/out`);
  expect([stderr, existsSync(join(box.dir, 'ran'))]).toEqual([expect.stringContaining('is reserved'), false]);
});

test("--overwrite keeps the output's snapshots", async () => {
  const box = boxWithInput();
  await mrOutput(box, `${JOB} -o /out`);
  await box.output('sengi dfs createSnapshot /out kept');
  await mrOutput(box, 'run -i ./in/0 -o /out --overwrite');
  expect(await box.output('sengi dfs cat /out/.snapshot/kept/part-00000 /out/part-00000')).toBe(`${ANSWER}all\nf0\n`);
});

test('an output with the longest name that a file system allows can be replaced', async () => {
  const box = new Sandbox();
  const name = 'n'.repeat(255);
  for (const word of ['old', 'new']) await box.output(`echo ${word} | sengi mr run -q sort -o ./${name} --overwrite`);
  expect(await box.output(`cat ${name}/part-*`)).toBe('new\n');
});
