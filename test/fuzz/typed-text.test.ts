import { posix } from 'node:path';
import { expect } from 'vitest';
import { type FlagTable, splitArguments } from '../../src/cli/dfs/arguments.js';
import { respellDfs } from '../../src/cli/dfs/spelling.js';
import { formatTime, parseFamily, parseTime } from '../../src/cli/table/arguments.js';
import { parseDuration, parseSize } from '../../src/core/base/units.js';
import { joinNames, splitPath } from '../../src/core/dfs/paths.js';
import { nameMatcher } from '../../src/core/io/glob-pattern.js';
import { type Dialect, parseLocation } from '../../src/core/io/location.js';
import { parseFindExpression } from '../../src/core/io/shell/find.js';
import { parseMode } from '../../src/core/io/shell/mode.js';
import { WriteBatch } from '../../src/core/lsm/entry.js';
import { toFamilies } from '../../src/core/table/schema.js';
import { escaped, unescaped } from '../../src/core/table/text/escapes.js';
import { MutationLines } from '../../src/core/table/text/mutation-lines.js';
import { fuzz, textOf, unlessRefused } from './fuzz.js';

const ODD = ['', ' ', '\0', '\n', '\t', '\\', 'é', '😀', '\ud800', '%20', '__proto__', '-'];
const NUMBERS = ['0', '1', '7', '12', '.', '.5', '1e3', '0x1', '9'.repeat(17), '9'.repeat(400)];

/** A seed stands for many texts, as each costs next to nothing. */
const fuzzTexts = (name, pieces, check, most = 8) =>
  fuzz(name, (random) => {
    for (let i = 0; i < 50; i++) {
      const text = textOf(random, random.chance(0.3) ? [...pieces, ...ODD] : pieces, most);
      try {
        check(text, random);
      } catch (error) {
        error.message = `${JSON.stringify(text)}: ${error.message}`;
        throw error;
      }
    }
  });

const SCHEMES = ['file:', 'FILE://', 'hdfs:', 'hdfs://', 's3://', 'webhdfs://', 'table:', 'x://'];
fuzzTexts(
  'a path is refused, or none of it is lost',
  [...SCHEMES, ...'/./a:@[]9', '..', 'localhost'],
  (text, random) => {
    const location = unlessRefused(() => parseLocation(text, random.pick<Dialect>(['native', 'hadoop', 'local'])));
    if (!location) return;
    if (location.kind === 'stdio') expect(text).toBe('-');
    else if (location.kind === 'table') expect(`table:${location.name}`).toBe(text);
    else expect([text, `${text}/`]).toContain(location.prefix + location.path);
  },
);

fuzzTexts('a path in the store resolves as POSIX has it', ['/', '/', '.', '..', 'a', '.snapshot'], (text) => {
  const resolved = unlessRefused(() => joinNames(splitPath(text, '/user/u')));
  expect(resolved).toBe(text === '' ? undefined : posix.resolve('/user/u', text));
});

fuzzTexts(
  'a glob is refused or compiled, and once escaped matches itself alone',
  [...'*?[]{},!^-\\az'],
  (text) => {
    unlessRefused(() => nameMatcher(text)('a'.repeat(255)));
    const matches = nameMatcher(text.replace(/./gsu, '\\$&'));
    expect([matches(text), matches(`${text}a`)]).toEqual([true, false]);
  },
  24,
);

fuzzTexts(
  'a size or a duration is refused, or is an exact whole number',
  [...NUMBERS, ...'kMGiBsmhdw'],
  (text) => {
    for (const parse of [parseSize, parseDuration]) {
      const amount = unlessRefused(() => parse(text)) ?? 0;
      expect(Number.isSafeInteger(amount) && amount >= 0).toBe(true);
    }
  },
  3,
);

const DATES = ['2024-02-29', '2023-02-29', '1969-12-31', '9999-12-31', '2024-13-01', '0000-00-00'];
const TIMES = ['T12:30', ' 24:00', 'T25:61', ':59', ':60', '.123456', 'Z', '+05:30', '-99:99'];
fuzzTexts(
  'a time is refused, or is one that prints and reads back',
  [...DATES, ...TIMES, ...NUMBERS, 'h', 'x'],
  (text) => {
    const time = unlessRefused(() => parseTime(text)) ?? 0;
    expect(Number.isSafeInteger(time) && time >= 0).toBe(true);
    expect(parseTime(formatTime(time))).toBe(time);
  },
  4,
);

fuzzTexts(
  'a family is refused, or has whole limits',
  [...NUMBERS, ',versions=', ',age=', ':', 'f', 'd', 'all'],
  (text) => {
    const { maxVersions = 0, maxAgeMs = 0 } = unlessRefused(() => toFamilies([parseFamily(text)])[0]) ?? {};
    expect([maxVersions, maxAgeMs].every(Number.isSafeInteger)).toBe(true);
  },
  4,
);

fuzz('escapes keep every byte, and leave no control character', (random) => {
  const bytes = Buffer.concat([random.bytes(random.below(4)), Buffer.from(textOf(random, [...ODD, '\x9b', 'x41']))]);
  expect(escaped(bytes)).not.toMatch(/\p{Control}/u);
  expect(unescaped(escaped(bytes))).toEqual(bytes);
});

const JSON_PIECES = [
  '{"row":',
  '"r"',
  ',"f:q":',
  ',"cells":[',
  '{"column":',
  ',"value":',
  ',"timestamp":',
  ',"delete":',
  '{"base64":',
  'null',
  'true',
  '1.50',
  '[',
  ']',
  '}',
  '}',
];
const LINE_PIECES = ['r', '\t', ' ', 'f:q', ':', '=', '\\x', '\\t', '41', '\r'];
for (const [name, pieces] of Object.entries({ JSON: JSON_PIECES, text: LINE_PIECES })) {
  fuzzTexts(`a line of ${name} is refused, or is a mutation`, pieces, (text, random) => {
    const line = name === 'JSON' ? `{"row":"r"${random.pick([',"f:q":', ',"cells":['])}${text}}` : text;
    const bytes = Buffer.from(`${line}\n`);
    const into = { schema: { name: 't', families: [{ name: 'f' }] }, batch: new WriteBatch(256), timestamp: 1 };
    const lines = new MutationLines('the input', () => into.schema);
    unlessRefused(() => lines.read({ bytes, end: bytes.length }, into, ({ put }) => expect(put).toBeInstanceOf(Array)));
  });
}

const FLAGS = {
  force: { type: 'boolean', char: 'f' },
  skipTrash: { type: 'boolean' },
  define: { type: 'option', char: 'D' },
  home: { type: 'option' },
} as FlagTable;
const WORDS = [' ', ' ', ' ', ' -', ' --', '-', '=', 'f', 'D', 'skipTrash', 'home', 'rm', '/a', 'constructor'];
fuzzTexts(
  'a shell command is refused, or has known options and the operands that were typed',
  WORDS,
  (text) => {
    const argv = respellDfs(['dfs', ...text.split(' ')], ['dfs:rm', 'dfs:help']).slice(2);
    const { options = [], operands = [] } = unlessRefused(() => splitArguments(argv, FLAGS)) ?? {};
    expect(options.filter((option) => !/^--(force$|skipTrash$|define=|home=)/.test(option))).toEqual([]);
    expect(operands.filter((operand) => !argv.includes(operand))).toEqual([]);
  },
  12,
);

fuzzTexts(
  'a mode is refused, or gives permission bits',
  [...'ugoa+-=rwxXts,01778'],
  (text) => {
    const mode = unlessRefused(() => parseMode(text)({ kind: 'file', mode: 0o644 })) ?? 0;
    expect(mode & 0o1777).toBe(mode);
  },
  5,
);

fuzzTexts(
  "find's expression is refused, or can be tried",
  [' -name ', ' -type ', ' -print0', ' -a', ...' f*[{('],
  (text) => {
    const prints = unlessRefused(() =>
      parseFindExpression(text.trim().split(' '))({ status: { name: 'f', kind: 'file' } }),
    );
    expect(prints ?? []).toBeInstanceOf(Array);
  },
);
