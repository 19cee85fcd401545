import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { JobFiles } from '../../src/core/engine/history/files.js';
import { History } from '../../src/core/engine/history/history.js';
import { pruneHistory } from '../../src/core/engine/history/prune.js';
import { JobReport } from '../../src/core/engine/job-report.js';
import { Throughput } from '../../src/core/engine/throughput.js';
import { Sandbox, temporaryDirectory } from '../support/sandbox.js';
import { ANSWER, boxWithInput, inTask, JOB, mr, mrOutput, scratchDirectories, takeRuns } from './support.js';

test('status and logs tell what a job did, and its history does not stand in the way of a store', async () => {
  const box = boxWithInput();
  const mapper = inTask(1, 'echo reporter:counter:G,n,5 >&2; seq 80000 100000 >&2');
  await mrOutput(box, `${JOB} --workers 1 --reducers 2 --compress-shuffle --name counting --mapper '${mapper}'`);
  expect(readdirSync(box.home)).toEqual(['jobs']);

  const status = JSON.parse(await mrOutput(box, 'status --json'));
  expect(status).toMatchObject({ name: 'counting', state: 'succeeded', heavyKeys: [{ key: 'all', records: 4 }] });
  expect(status.stages).toMatchObject([
    { id: 'map', finished: 4, inputBytes: 28 },
    { id: 'reduce', reads: ['map'], loads: { length: 2 } },
  ]);
  expect(status.counters).toContainEqual({ group: 'G', name: 'n', value: 5 });
  expect(await mrOutput(box, 'jobs')).toMatch(new RegExp(`\n${status.id} +succeeded .* counting\n$`));
  expect(await mrOutput(box, `logs ${status.id} map-1`)).toMatch(/^==> map-1: done.*\n99999\n100000\n$/s);
  expect((await mr(box, `logs ${status.id} map-4`)).stderr).toMatch(/no task "map-4"\n.*map-0 to map-3/);
  const { input, output } = new History(box.home).open().report.throughput.series;
  expect([input, output].map((series) => Math.round(series.reduce((a, b) => a + b)))).toEqual([28, ANSWER.length]);
  expect((await box.run('sengi dfs mkdir /a')).stderr).toMatch(/Created a store/);
});

test('a job runs even where no history can be written', async () => {
  const { stdout, stderr } = await mr(boxWithInput(), `${JOB} --home missing/home`);
  expect(stdout).toBe(ANSWER);
  expect(stderr).toMatch(/warning: the job is not recorded/);
});

test('resume runs what is unfinished, and what has a new input or script', async () => {
  const box = boxWithInput();
  box.write('map.sh', `#!/bin/sh\n${inTask(3, 'test -d mended || exit 1')}`, 0o755);
  box.write('reduce.sh', '#!/bin/sh\nexit 1', 0o755);
  const resume = async () => [(await mr(box, 'resume')).stdout, takeRuns(box)];
  await mr(box, 'run -i ./in --whole-files --workers 1 --mapper ./map.sh --reducer ./reduce.sh');
  expect(takeRuns(box)).toBe('0123');
  mkdirSync(join(box.dir, 'mended'));
  expect(await resume()).toEqual(['', '3']);
  box.write('map.sh', `#!/bin/sh\n${inTask(9, ':')}`);
  expect(await resume()).toEqual(['', '0123']);
  box.write('in/1', 'changed\n');
  box.write('reduce.sh', '#!/bin/sh\nuniq');
  expect(await resume()).toEqual(['all\nchanged\nf0\nf2\nf3\n', '1']);
  expect((await mr(box, 'resume')).stderr).toMatch(/has succeeded/);
});

test.for([
  'run -i ./in/0 -o ./out --mapper ./map.sh --reducer ./reduce.sh',
  'streaming -fs local -D mapred.reduce.max.attempts=1 -files map.sh,reduce.sh -input in/0 -output out -mapper map.sh -reducer reduce.sh',
])('resume notices a change in what a script loads: %s', async (job) => {
  const box = boxWithInput();
  const write = (word, action) => box.write('reduce.sh', `#!/bin/sh\nword=${word}\n[ $1 ] || ${action}`, 0o755);
  box.write('map.sh', '#!/bin/bash\n. ./reduce.sh loaded; echo $word', 0o755);
  write('old', 'exit 1');
  expect((await mr(box, `${job} --workers 1`)).stderr).toMatch(/mr resume/);
  write('newer', 'head -1');
  await mrOutput(box, 'resume');
  expect(box.read('out/part-00000')).toMatch(/^newer\s+$/);
});

test("a resumed flow replaces its own earlier output, and no other job's", async () => {
  const box = boxWithInput();
  const steps = "await read('./in').save('./out'); await read('./later').count();";
  box.write('job.ts', `import { flow } from 'sengi'; export default flow(async ({ read }) => { ${steps} });`);
  expect((await mr(box, 'run ./job.ts --workers 1')).stderr).toMatch(/later: No such file/);
  expect((await mr(box, 'resume')).stderr).toMatch(/later: No such file/);
  utimesSync(join(box.dir, 'out/_SUCCESS'), 0, 0);
  expect((await mr(box, 'resume')).stderr).toMatch(/already exists/);
});

test("the coordinator does not hold on to finished attempts' logs", () => {
  const report = new JobReport();
  const attempt = { at: 0, attemptId: 1, stageId: 'map', task: 0, readBytes: 0, writtenBytes: 0 };
  report.apply({ ...attempt, type: 'stage-added', tasks: 1 });
  report.apply({ ...attempt, type: 'attempt-started' });
  report.apply({ ...attempt, type: 'attempt-ended', outcome: 'done', log: 'chatter' });
  expect(JSON.stringify([...report.attempts])).not.toContain('chatter');
});

test('the command that a failure prints replays its task, even from standard input', async () => {
  const box = new Sandbox();
  box.write('map.sh', '#!/bin/sh\necho broken >&2; exit 1', 0o755);
  const { stderr } = await box.run('sengi mr run --mapper ./map.sh -o ./out', 'b\na\n');
  const [replay] = /sengi mr replay .*/.exec(stderr);
  expect(await box.run(replay)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^broken\n/) });
  expect(await mrOutput(box, `${replay.slice('sengi mr '.length)} --print-input`)).toBe('b\na\n');
  box.write('map.sh', '#!/bin/sh\ntr a-z A-Z');
  expect(await box.output(replay.replace('map-0', 'reduce-0'))).toBe('A\nB\n');
  expect(readdirSync(box.dir)).toEqual(['map.sh']);
  await mrOutput(box, 'jobs --clear');
  expect([scratchDirectories(box), readdirSync(join(box.home, 'jobs'))]).toEqual([[], []]);
});

test('pruning bounds jobs and kept data, and spares a job that runs', async () => {
  const home = temporaryDirectory();
  const jobs = [0, 1, 2, 3, 4, 5].map((i) => new JobFiles(home, `20270101-00000${i}-abcd`));
  for (const files of jobs) mkdirSync(files.directory, { recursive: true });
  for (const i of [1, 2, 5]) {
    mkdirSync(join(home, `sengi-${i}`));
    jobs[i].writeKept({ directories: [join(home, `sengi-${i}`)], inStore: false, spools: [] });
  }
  utimesSync(jobs[1].keptPath, 0, Date.now() / 1000 - 10);
  utimesSync(jobs[5].keptPath, 0, 0);
  const lock = jobs[0].tryLock('exclusive');
  await pruneHistory(home, undefined, { jobs: 2, keptJobs: 1, keptMs: 60_000 });
  lock.close();
  expect(readdirSync(join(home, 'jobs')).map((name) => name.slice(14))).toEqual([
    '0-abcd',
    '2-abcd',
    '2-abcd.kept',
    '4-abcd',
    '5-abcd',
  ]);
  expect(readdirSync(home)).toEqual(['jobs', 'sengi-2']);
});

test('throughput keeps its total in a bounded number of buckets', () => {
  const throughput = new Throughput();
  for (let at = 0; at < 3_600_000; at += 1000) throughput.add('input', 10, at, at + 700);
  expect(throughput.series.input.length).toBeLessThanOrEqual(256);
  expect(throughput.series.input.reduce((a, b) => a + b)).toBeCloseTo(36_000);
});
