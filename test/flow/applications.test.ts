// The built-in applications and the examples, each against an answer that is computed another way.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Random } from '../support/random.js';
import { PROJECT, Sandbox } from '../support/sandbox.js';

const RUN = 'sengi mr run -q --split-size 8K';
const example = (name) => `${RUN} ${join(PROJECT, 'examples', name)}`;
const linesOf = (text) => text.trimEnd().split('\n');
const fieldsOf = (text) => linesOf(text).map((line) => line.split('\t'));
const countsOf = (items) => items.reduce((counts, item) => counts.set(item, (counts.get(item) ?? 0) + 1), new Map());

function boxWithText() {
  const box = new Sandbox();
  box.env.LC_ALL = 'C';
  const random = new Random(1);
  const pieces = [
    'ab',
    'Ab',
    'b',
    'c.d',
    ' ',
    ' ',
    '\t',
    '\n',
    '\n',
    '\xc3\xa9',
    '\xff',
    '\xc2\xa0',
    'x'.repeat(14),
    '\x01',
    '\x1f',
    '\0',
    '\x0e',
    '\x89',
  ];
  const text = (extra) => Array.from({ length: 8000 }, () => random.pick([...pieces.slice(0, 9), ...extra])).join('');
  box.write('in.txt', Buffer.from(`${text([])}${text(pieces)}ab`, 'latin1'));
  return box;
}

async function expectSame(box, ours, theirs) {
  const [a, b] = [await box.run(ours), await box.run(theirs)];
  expect(b.stdoutBytes.length).toBeGreaterThan(0);
  expect(a.stdoutBytes.toString('latin1'), a.stderr).toBe(b.stdoutBytes.toString('latin1'));
}

test('wordcount, distinct and top agree with the shell, byte for byte', async () => {
  const box = boxWithText();
  await box.output(`tr -s ' \\t' '\\n' < in.txt | grep -a . | sort | uniq -c | awk '{ print $2 "\\t" $1 }' > counts`);
  await expectSame(box, `${RUN} wordcount -i ./in.txt`, 'cat counts');
  await expectSame(box, `${example('wordcount/wordcount.ts')} -i ./in.txt`, 'cat counts');
  await expectSame(box, `${RUN} distinct -i ./in.txt`, 'sort -u in.txt');
  await expectSame(box, `${RUN} top 25 -i ./counts`, 'sort -s -k2,2nr counts | head -25');
});

test('wordcount is right when a task has more words than its tally holds', async () => {
  const box = boxWithText();
  await box.output(`seq 60000 | awk '{ print "the", $1 % 9973, "a-rather-long-word-" $1 % 701 }' > many.txt`);
  await expectSame(
    box,
    'sengi mr run -q wordcount -i ./many.txt --split-size 1M --memory 1M --reducers 1',
    `tr ' ' '\\n' < many.txt | sort | uniq -c | awk '{ print $2 "\\t" $1 }'`,
  );
});

test.for([
  ['c.d -p fixed', '-F c.d'],
  ["'^(ab)+$|^$'", "-E '^(ab)+$|^$'"],
  ["'B\\sA' -p ignoreCase", "-iE 'B\\sA'"],
  ['b -p invert', '-v b'],
])('grep %s', async ([ours, theirs]) => {
  await expectSame(
    boxWithText(),
    `${RUN} grep ${ours} -i ./in.txt`.replace('\\s', '[\\t\\x20]'),
    `grep -a ${theirs} in.txt`,
  );
});

test('grep keeps the lines that the pattern matches, whatever text it looks for first', async () => {
  const random = new Random(1);
  const pieces = ['abc', 'ab', 'c', 'é', '😀', ' ', '\r', '.', '\xff'].map((piece) =>
    Buffer.from(piece, piece === '\xff' ? 'latin1' : 'utf8'),
  );
  const lineOf = (kinds) => Buffer.concat(Array.from({ length: random.below(7) }, () => pieces[random.below(kinds)]));
  const box = boxWithText();
  for (const kinds of [3, pieces.length]) {
    const lines = Array.from({ length: 300 }, () => lineOf(kinds));
    box.write('lines.txt', Buffer.concat(lines.flatMap((line) => [line, Buffer.from('\n')])));
    const patterns = kinds === 3 ? ['cabc?$', 'abca|cc', 'c$'] : ['abcé', 'c😀a?', 'abc\\ufffd', 'abc\\.*\\r'];
    for (const pattern of patterns) {
      const kept = lines.filter((line) => new RegExp(pattern, 'su').test(line.toString()));
      expect(kept.length, pattern).toBeGreaterThan(0);
      const hex = await box.output(`${RUN} grep '${pattern}' -i ./lines.txt | od -An -v -tx1 | tr -d ' \\n'`);
      expect(hex, pattern).toBe(kept.map((line) => `${line.toString('hex')}0a`).join(''));
    }
  }
});

test('index and join', async () => {
  const box = new Sandbox();
  box.write('d/1', 'Red fox\nred');
  box.write('d/2', 'red, é');
  expect(await box.output(`${RUN} index -i ./d`)).toBe('fox\t./d/1\nred\t./d/1,./d/2\né\t./d/2\n');
  box.write('a.csv', 'id,name\n1,Ann\n2,Bob\n,\n,Nobody\n');
  box.write('b.jsonl', '{"id":1,"item":"pen"}\n{"id":1,"item":"ink"}\n{"id":null,"item":"cap"}\n');
  const joined = `${RUN} join -i ./a.csv -i ./b.jsonl --output-format csv`;
  expect(await box.output(joined)).toBe('id,name,item\n1,Ann,pen\n1,Ann,ink\n');
  expect(await box.output(`${joined} -p kind=left`)).toBe('id,name,item\n,Nobody,\n1,Ann,pen\n1,Ann,ink\n2,Bob,\n');
  box.write('x', 'k\t1\nl\t2\n');
  box.write('y', 'k\ta\tb\nm\tc\n');
  await expectSame(box, `${RUN} join -i ./x -i ./y`, "join -t $'\\t' x y");
});

test('access log statistics', async () => {
  const box = new Sandbox();
  const random = new Random(2);
  const line = () =>
    `10.0.0.1 - - [01/Jan/2024:00:00:00 +0000] "GET /p${random.below(9)} HTTP/1.1" ${random.pick([200, 404])} ${random.pick([7, 90, '-'])}\n`;
  box.write('log', Array.from({ length: 900 }, line).join(''));
  const awk = `awk '{ n[$7]++; b[$7] += $10; e[$7] += $9 >= 400 } END { for (p in n) print p "," n[p] "," b[p] "," e[p] }' log`;
  await expectSame(box, `${example('access-log.ts')} -i ./log --output-format csv | tail -n +2`, `${awk} | sort`);
});

test('link reversal and PageRank', async () => {
  const box = new Sandbox();
  const random = new Random(3);
  const links = Array.from({ length: 700 }, () => [...new Set([1, 2, 3].map(() => random.below(700)))]);
  box.write('links', links.map((targets, page) => `${page} ${targets.join(' ')}\n`).join(''));
  const sources = links.map((_, target) => [...links.keys()].filter((page) => links[page].includes(target)));
  expect(Object.fromEntries(fieldsOf(await box.output(`${example('reverse-links.ts')} -i ./links`)))).toEqual(
    Object.fromEntries(
      [...sources.entries()].filter(([, pages]) => pages.length).map(([to, pages]) => [to, pages.join(' ')]),
    ),
  );
  let ranks = links.map(() => 1);
  for (let round = 0; round < 200; round++) {
    ranks = sources.map((pages) => pages.reduce((sum, page) => sum + (0.85 * ranks[page]) / links[page].length, 0.15));
  }
  const output = fieldsOf(await box.output(`${example('pagerank.ts')} 999 1e-6 -i ./links --reducers 2`));
  expect(output).toHaveLength(700);
  for (const [page, rank] of output) expect(Number(rank)).toBeCloseTo(ranks[page], 4);
});

test('term vectors, k-means and the search index', async () => {
  const box = new Sandbox();
  const random = new Random(4);
  const topics = [
    ['oar', 'sail', 'the'],
    ['bun', 'rye', 'the'],
    ['elm', 'oak', 'the'],
  ];
  const pages = Array.from({ length: 300 }, (_, i) => ({
    url: `http://h${i % 3}/${i}`,
    words: [topics[i % 3][0], ...Array.from({ length: 8 }, () => random.pick(topics[i % 3]))],
  }));
  box.write('pages', pages.map(({ url, words }) => `${url}\t${words.join(' ')}\n`).join(''));

  const vectors = topics.map((_, host) => {
    const counts = [...countsOf(pages.flatMap(({ words }, i) => (i % 3 === host ? words : [])))];
    return [
      `h${host}`,
      counts
        .sort((a, b) => b[1] - a[1])
        .slice(0, 2)
        .map((pair) => pair.join(':'))
        .join(' '),
    ];
  });
  expect(fieldsOf(await box.output(`${example('term-vectors.ts')} 2 -i ./pages`))).toEqual(vectors);
  expect(fieldsOf(await box.output(`${example('k-means.ts')} 3 -i ./pages`))).toEqual(
    pages.map(({ url }, i) => [url, `${i % 3}`]),
  );

  await box.output(
    `(echo $'url\\ttext'; cat pages) > pages.tsv; sengi table import pages pages.tsv --key url --family content`,
  );
  await box.output(`${example('search-index.ts')} 1000 -i table:pages/content -o table:words/page`);
  const having = pages.filter(({ words }) => words.includes('rye'));
  const scores = having.map(
    ({ url, words }) =>
      `rye\tpage:${url}\t${(countsOf(words).get('rye') * Math.log(1 + 300 / having.length)).toFixed(3)}`,
  );
  expect(linesOf(await box.output('sengi table get words rye'))).toEqual(scores.sort());
});
