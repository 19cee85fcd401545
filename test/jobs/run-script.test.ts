import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runScript } from '../../src/core/jobs/scripts/run-script.js';
import { shellScript } from '../../src/core/jobs/scripts/shell-script.js';
import { Sandbox } from '../support/sandbox.js';

test.for(['echo a', 'echo a >&2'])('`%s` shows at once that a script is making progress', async (command) => {
  const box = new Sandbox();
  const pipes = ['0', '1', '2'].map((name) => join(box.dir, name));
  execFileSync('mkfifo', pipes);
  const task = { namedPipe: () => pipes.pop(), log() {}, progress: () => box.write('noticed', '') };
  const script = shellScript('mapper', `${command}; until [ -e noticed ]; do sleep 0.02; done`, box.dir);
  for await (const _ of runScript(task, script, []));
  expect(box.read('noticed')).toBe('');
});
