import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { glob } from '../../src/core/io/glob.js';
import { nameMatcher } from '../../src/core/io/glob-pattern.js';
import { LocalFileSystem } from '../../src/core/io/local-file-system.js';
import { Random } from '../support/random.js';
import { temporaryDirectory } from '../support/sandbox.js';

test.for([
  ['*', ['a', '.a', 'a\nb'], []],
  ['a?c', ['abc', 'a😀c'], ['ac', 'abbc']],
  ['[a-c]x', ['bx'], ['dx', '-x']],
  ['[^a-c]', ['d'], ['a']],
  ['[!a]', ['!'], ['a']],
  ['[a\\]-]', ['a', ']', '-'], ['\\']],
  ['[{,]', ['{', ','], ['a']],
  ['{a,b{c,d},}x', ['ax', 'bdx', 'x'], ['bx']],
  ['a\\*', ['a*'], ['ab']],
  ['a.(b)+$|}', ['a.(b)+$|}'], ['axb']],
])('%s', ([pattern, matching, others]) => {
  expect([...matching, ...others].filter(nameMatcher(pattern))).toEqual(matching);
});

test.for(['[ab', '{a,b', '[z-a]', '{a,b}'.repeat(20)])('%s is refused', (pattern) => {
  expect(() => nameMatcher(pattern)).toThrow(/not a valid glob/);
});

test('stars match as a plain regular expression would, without its backtracking', () => {
  const random = new Random(1);
  const text = (letters) => Array.from({ length: random.below(8) }, () => random.pick(letters)).join('');
  for (let i = 0; i < 5000; i++) {
    const [pattern, name] = [text('ab**?'), text('ab')];
    const oracle = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`);
    expect(nameMatcher(pattern)(name), `${pattern} on ${name}`).toBe(oracle.test(name));
  }
  expect(nameMatcher(`${'*a'.repeat(40)}*b`)('a'.repeat(250))).toBe(false);
});

test.for([
  ['*/*.log', ['a/x.log', 'b/x.log']],
  ['{b/x,a/x,a/[x]}.log', ['a/x.log', 'b/x.log']],
  ['*/y.txt', ['a/y.txt']],
  ['a/', ['a']],
  ['../w[1]rk/a/../b/*', []],
  ['a/../b/*', ['b/x.log']],
  ['odd[1]', ['odd[1]']],
  ['odd\\[1*', ['odd[1]']],
  ['un{closed', ['un{closed']],
  ['odd1/*', []],
])('%s finds %j', async ([path, expected]) => {
  const root = join(temporaryDirectory(), 'w[1]rk');
  for (const name of ['a/x.log', 'a/y.txt', 'b/x.log', 'odd[1]', 'odd1', 'un{closed']) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), '');
  }
  symlinkSync('nowhere', join(root, 'broken'));
  const entries = await glob(new LocalFileSystem(root), { path, prefix: '' });
  expect(entries.map(({ shown }) => shown)).toEqual(expected);
  expect(entries.map((entry) => entry.path)).toEqual(expected.map((name) => join(root, name)));
});
