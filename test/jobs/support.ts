import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

/** Counts keys of `in/0` to `in/3`, a map task each. */
export const JOB = 'sengi mr run -i ./in --whole-files --reducer \'uniq -c | tr -s " "\'';
export const ANSWER = ' 4 all\n 1 f0\n 1 f1\n 1 f2\n 1 f3\n';

export function boxWithInput() {
  const box = new Sandbox();
  for (let i = 0; i < 4; i++) box.write(`in/${i}`, `f${i}\nall\n`);
  return box;
}

/** A script that notes each task it runs for, does `action` in one of them, and then copies its input. */
export const inTask = (task, action) =>
  `echo $mapred_task_partition >> runs; if [ $mapred_task_partition = ${task} ]; then ${action}; fi; cat`;

/** The tasks that such scripts ran for since the last call, in order of their numbers. */
export async function takeRuns(box) {
  return (await box.output('sort runs | tr -d "\n"; : > runs')).trim();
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
