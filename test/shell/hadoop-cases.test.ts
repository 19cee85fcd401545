// Each script's expected output was recorded from Apache Hadoop 3.4's own file shell.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, Sandbox, temporaryDirectory } from '../support/sandbox.js';

const CASES = join(PROJECT, 'fixtures/hadoop/shell');

test.for(readdirSync(CASES).filter((name) => name.endsWith('.sh')))('%s', async (name) => {
  const sandbox = new Sandbox();
  Object.assign(sandbox.env, { DFS: 'sengi dfs', LOCAL: temporaryDirectory(), LC_ALL: 'C', CASE: join(CASES, name) });
  const { stdout, stderr } = await sandbox.run('bash "$CASE"');
  expect(stdout, stderr).toBe(readFileSync(join(CASES, name.replace(/sh$/, 'out')), 'utf8'));
});
