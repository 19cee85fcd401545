// What the recorded cases leave out: refusals, warnings, and options in other combinations.
import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LineBuffer } from '../../src/core/formats/lines.js';
import { formatDouble } from '../../src/core/jobs/hadoop/aggregate.js';
import { parseCommandLine } from '../../src/core/jobs/hadoop/command-line.js';
import { Configuration } from '../../src/core/jobs/hadoop/configuration.js';
import { parseFieldSelection } from '../../src/core/jobs/hadoop/field-selection.js';
import { Random } from '../support/random.js';
import { Sandbox } from '../support/sandbox.js';
import { mr, mrOutput } from './support.js';

const streaming = (generic, rest) => `streaming --workers 1 -fs local ${generic} -input in -output out ${rest}`;
const PARTS = 'for part in out/part-*; do cat $part; echo =; done';

test.for([
  [
    'a split owns the line that starts at its end',
    'aaa\nbbb\nccc\nddd\n',
    '',
    '-mapper cat -reducer NONE',
    'aaa\t\nbbb\t\nccc\t\n=\nddd\t\n=\n',
  ],
  [
    'offsets are keys, and count marks and CRLFs',
    '\ufeffa\r\nbbbb\rc\n',
    '',
    '-numReduceTasks 2',
    '0\ta\n6\tbbbb\n=\n11\tc\n=\n',
  ],
  ['a lazy output has no empty part', 'a\n', '', '-mapper cat -numReduceTasks 3 -lazyOutput', 'a\t\n=\n'],
  [
    'a separator may be long or empty',
    'b::2::x\na::1\n',
    '-D stream.map.output.field.separator=:: -D mapred.textoutputformat.separator=',
    '-mapper cat',
    'a1\nb2::x\n=\n',
  ],
  // By their hashes a goes to part 0 and b to part 1, and c would go to part 0.
  [
    "a combiner's output stays in its partition",
    'a\nb\n',
    '',
    '-mapper cat -combiner "tr b c" -numReduceTasks 2',
    'a\t\n=\nc\t\n=\n',
  ],
])('%s', async ([, input, generic, rest, parts]) => {
  const box = new Sandbox();
  box.write('in', input);
  await mrOutput(box, streaming(generic, rest));
  expect(await box.output(PARTS)).toBe(parts);
});

test('warns once of a property without effect, and compresses with zlib by default', async () => {
  const box = new Sandbox();
  box.write('in', 'a\n');
  const { stdoutBytes, stderr } = await box.run(
    `sengi mr ${streaming('-D mapreduce.map.memory.mb=1 -Dmine=1 -D mapred.output.compress=true', '-mapper cat')} && cat out/part-00000.deflate`,
  );
  expect(stderr.match(/warning.*/g)).toEqual(['warning: the property mapreduce.map.memory.mb has no effect']);
  expect(inflateSync(stdoutBytes).toString()).toBe('a\t\n');
});

test.for([
  ['-mapper com.example.MyMapper', 1, /in place of the mapper com\.example\.MyMapper/],
  ['-mapper cat -D a=b', 1, /-D is a generic option/],
  ['-mapper in', 1, /Ship it with -file in/],
  ['-mapper "sh -c false in"', 1, /in is not in the task's directory\. Ship it with -file in/],
  ['-mapper cat -input missing', 5, /missing.*No such file/],
  ['-mapper "head -1"', 1, /after 4 attempts: .* left much of its input unread/],
])('%s fails', async ([rest, code, message]) => {
  const box = new Sandbox();
  box.write('in', 'line\n'.repeat(300_000));
  expect(await mr(box, streaming('', rest))).toMatchObject({ status: code, stderr: expect.stringMatching(message) });
});

test('properties come from a file and the command line, and refer to each other', () => {
  const xml =
    '\ufeff<configuration>\r\n<!-- <property><name>b</name><value>no</value></property> -->\r\n<property><name> mapred.job.name </name><value>x&amp;&#x79;</value></property></configuration>';
  const conf = new Configuration(
    parseCommandLine(['-conf', new Sandbox().write('c.xml', xml), '-D', `a=<$\{mapreduce.job.name}>$\{b}`]),
  );
  expect(conf.environment()).toEqual({ mapreduce_job_name: 'x&y', a: `<x&y>$\{b}` });
});

test('writes bzip2 that it can read', async () => {
  const box = new Sandbox();
  const codec =
    '-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.BZip2Codec';
  await box.output('seq 30000 > in');
  await mrOutput(box, streaming(codec, '-mapper cat'));
  expect(await mrOutput(box, "run --workers 1 -i ./out/part-00000.bz2 --reducer 'uniq | grep -c .'")).toBe('30000\n');
});

test('doubles print as in Java', () => {
  const printed = [5, 1.25e7, 2 ** -12, -0.001, 9999999.5, 1e21, 0].map(formatDouble);
  expect(printed).toEqual(['5.0', '1.25E7', '2.44140625E-4', '-0.001', '9999999.5', '1.0E21', '0.0']);
});

test('a lone carriage return ends a line wherever the bytes are cut', () => {
  const random = new Random(1);
  for (let round = 0; round < 300; round++) {
    const pieces = Array.from({ length: 8 }, () =>
      Array.from({ length: random.below(4) }, () => random.pick('a\r\n')).join(''),
    );
    const buffer = new LineBuffer('', 4, true);
    let text = '';
    for (const piece of [...pieces, undefined]) {
      if (piece === undefined) buffer.endLine();
      else buffer.add(Buffer.from(piece));
      const lines = buffer.take();
      text += lines?.bytes.toString('latin1', 0, lines.end) ?? '';
    }
    expect(text.replaceAll('\r\n', '\n')).toBe(pieces.join('').replace(/\r\n?/g, '\n').replace(/a$/, 'a\n'));
  }
});

test('an empty input, and a field separator that is no pattern, are refused before the job starts', () => {
  for (const list of ['', ',']) expect(() => parseCommandLine(['-input', 'a', list])).toThrow('cannot be empty');
  expect(() => parseFieldSelection('0:1', '(')).toThrow('not a regular expression');
});
