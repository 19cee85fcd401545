import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { splitCommand } from '../../src/core/jobs/hadoop/command-line.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';

/** Counts keys of `in/0` to `in/3`, a map task each. */
export const JOB = 'run -i ./in --whole-files --reducer \'uniq -c | tr -s " "\'';
export const ANSWER = ' 4 all\n 1 f0\n 1 f1\n 1 f2\n 1 f3\n';

/**
 * `sengi mr ARGS` with this process as the coordinator, which saves most of a small job's time. The workers are real.
 * A string is cut at spaces outside quotes. Standard input must not be read.
 */
export async function mr(box, args) {
  const [name, ...argv] = typeof args === 'string' ? splitCommand(args) : args;
  const { runCommand, commands } = createRequire(import.meta.url)(join(PROJECT, 'dist/topic-mr.cjs'));
  const pieces = { stdout: [], stderr: [] };
  const spies = Object.keys(pieces).map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((data, done) => {
      pieces[stream].push(Buffer.from(data));
      done?.();
      return true;
    }),
  );
  for (const [variable, value] of Object.entries(box.env)) vi.stubEnv(variable, value);
  process.chdir(box.dir);
  try {
    await runCommand(`mr:${name}`, commands[`mr:${name}`], argv);
    const [stdout, stderr] = Object.values(pieces).map((each) => Buffer.concat(each).toString());
    return { status: process.exitCode ?? 0, stdout, stderr };
  } finally {
    process.exitCode = undefined;
    process.chdir(PROJECT);
    vi.unstubAllEnvs();
    for (const spy of spies) spy.mockRestore();
  }
}

/** The standard output of such a command, which must succeed. */
export async function mrOutput(box, args) {
  const { status, stdout, stderr } = await mr(box, args);
  expect(status, stderr).toBe(0);
  return stdout;
}

export function boxWithInput() {
  const box = new Sandbox();
  for (let i = 0; i < 4; i++) box.write(`in/${i}`, `f${i}\nall\n`);
  return box;
}

/** A script that notes each task it runs for, does `action` in one of them, and then copies its input. */
export const inTask = (task, action) =>
  `echo $mapred_task_partition >> runs; if [ $mapred_task_partition = ${task} ]; then ${action}; fi; cat`;

/** The tasks that such scripts ran for since the last call, in order of their numbers. */
export function takeRuns(box) {
  const runs = box.read('runs').split('\n').sort().join('');
  box.write('runs', '');
  return runs;
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 25 });
export const untilFile = (box, name) => until(() => existsSync(join(box.dir, name)));
export const scratchDirectories = (box) => readdirSync(box.tmp).filter((name) => /^sengi-\d/.test(name));

/** Every living process that was started with this sandbox's environment. */
export function processesOf(box) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`SENGI_HOME=${box.home}\0`);
    } catch {
      return false;
    }
  });
}
