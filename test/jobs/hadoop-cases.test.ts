// Each case's expected parts were recorded from Apache Hadoop 3.4. To save time most run over local files.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { PROJECT, Sandbox } from '../support/sandbox.js';
import { mr } from './support.js';

const CASES = join(PROJECT, 'fixtures/hadoop/streaming');

const quoted = (words) => words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
const namesIn = (path) => (existsSync(path) ? readdirSync(path).sort() : []);

test.for(readdirSync(CASES))('%s', async (name) => {
  const box = new Sandbox();
  cpSync(join(CASES, name), box.dir, { recursive: true });
  const spec = JSON.parse(box.read('case.json'));
  for (const directory of spec.emptyDirs ?? []) mkdirSync(join(box.dir, directory));
  const isInStore = spec.before || name === 'input-globs-and-lists';
  for (const args of isInStore ? [['-put', 'input', 'input'], ...(spec.before ?? [])] : []) {
    await box.output(`sengi dfs ${quoted(args)}`);
  }

  const { status, stderr } = await mr(box, [
    'streaming',
    '--workers',
    '1',
    ...(isInStore ? [] : ['-fs', 'local']),
    ...spec.args,
  ]);
  expect(status !== 0, stderr).toBe(spec.fails ?? false);
  expect(stderr).not.toMatch(/warning/);
  if (isInStore) await box.output('sengi dfs -get output output');

  const expected = namesIn(join(box.dir, 'expected'));
  const suffix = spec.decompress ? '.gz' : '';
  expect(namesIn(join(box.dir, 'output'))).toEqual([
    ...(spec.fails ? [] : ['_SUCCESS']),
    ...expected.map((part) => part + suffix),
  ]);
  const linesOf = (bytes) => bytes.toString('latin1').split('\n')[spec.compare === 'unordered' ? 'sort' : 'slice']();
  for (const part of expected) {
    const bytes = readFileSync(join(box.dir, 'output', part + suffix));
    expect(linesOf(suffix ? gunzipSync(bytes) : bytes), part).toEqual(
      linesOf(readFileSync(join(box.dir, 'expected', part))),
    );
  }
  for (const [counter, value] of Object.values(spec.counters ?? {}).flatMap(Object.entries)) {
    expect(stderr).toContain(` ${counter}=${value}\n`);
  }
});
