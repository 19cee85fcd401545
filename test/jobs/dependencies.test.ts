import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { asksForInputFile, filesUsedBy } from '../../src/core/jobs/scripts/dependencies.js';
import { shellScript } from '../../src/core/jobs/scripts/shell-script.js';
import { Sandbox } from '../support/sandbox.js';

test.for([
  ['./bin/map.py', ['bin/map.py', 'bin/pkg/__init__.py', 'bin/pkg/deep.py', 'bin/util.py', 'bin/other.py', 'stop.txt']],
  ['cd . && python3 -m job', ['job.py', 'vendor/far.py']],
  ['cd . && node bin/m.js > log', ['bin/m.js', 'lib/my-parser.js']],
  ['./linked', ['linked', 'bin/other.py']],
])('%s depends on %j', ([command, expected]) => {
  const box = new Sandbox();
  const files = {
    'bin/map.py': '#!/bin/sh\n# feeds reduce.py\nimport util\nfrom pkg.deep import loop\nopen("stop.txt")',
    'bin/pkg/deep.py': 'import other',
    'bin/m.js': "require('../lib/my-parser')",
    'bin/real': '#!/bin/sh\nimport other\necho >> log',
    'job.py': 'import far',
  };
  const empty = 'bin/util.py bin/other.py bin/reduce.py bin/pkg/__init__.py bin/pkg/unused.py lib/my-parser.js';
  for (const name of `${empty} vendor/far.py stop.txt log`.split(' ')) box.write(name, '');
  for (const [name, text] of Object.entries(files)) box.write(name, text, 0o755);
  symlinkSync('.', join(box.dir, 'bin/loop'));
  symlinkSync('bin/real', join(box.dir, 'linked'));
  const used = filesUsedBy(shellScript('mapper', command, box.dir, { PYTHONPATH: 'vendor' }));
  const names = used.map((path) => relative(box.dir, path).replace('loop/', ''));
  expect([...new Set(names)].sort()).toEqual(expected.sort());
});

test('a module that asks for the input file counts for its script', () => {
  const box = new Sandbox();
  box.write('map.py', '#!/bin/sh\nimport source', 0o755);
  const script = shellScript('mapper', './map.py', box.dir);
  expect(asksForInputFile(script)).toBe(false);
  box.write('source.py', 'os.environ.get("mapreduce_map_input_file")');
  expect(asksForInputFile(script)).toBe(true);
});
