import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

test('reads, filters and deletes from the shell', async () => {
  const box = new Sandbox();
  const lines = ['a1\tf:x\told\t1', 'a1\tf:x\tnew\t2', 'a1\tg:y\t-5\t3', 'a2\tf:x\ttwo=2\t4', 'b\tf:x\t@file\t5'];
  await box.output('sengi table create t -f f -f g,versions=1 --split b && sengi table put t -', lines.join('\r\n'));
  const cases = {
    'scan t --versions all': `${lines[1]}\n${lines[0]}\n${lines.slice(2).join('\n')}\n`,
    'scan t --reverse --start a2 --limit 1': 'b\tf:x\t@file\n',
    'scan t --prefix a --until 2 --format csv': 'row,column,value\na1,f:x,old\n',
    "scan t --row-pattern '^a' --value-pattern '^-' --json":
      '{"row":"a1","cells":[{"column":"g:y","timestamp":3,"value":"-5"}]}\n',
    'get t a1 --format table':
      'ROW  COLUMN  TIMESTAMP  VALUE\na1   f:x     2          new\na1   g:y     3          -5\n',
    'count t --columns g': '1\n',
  };
  const outputs = await Promise.all(Object.keys(cases).map((command) => box.output(`sengi table ${command}`)));
  expect(outputs).toEqual(Object.values(cases));

  const script = `sengi table increment t a1 g:y --by -2; sengi table delete t a1 f:x --timestamp 2
    sengi table get t a1 f:x --raw; sengi table delete t --start a2; sengi table get t b; echo " $?"
    sengi table delete t --prefix ''; echo $?; sengi table drop t; echo $?; sengi table drop t --yes; sengi table list`;
  const { stdout, stderr } = await box.run(script);
  expect(stdout).toBe('-7\nold 1\n2\n2\n');
  expect(stderr).toContain('Deleted 2 rows.\nsengi: table "t" has no row "b"');
});

test('stored bytes never reach a terminal as control codes', async () => {
  const box = new Sandbox();
  const nasty = String.raw`\x1b[2J\x07\xc2\x9b\x9b\r`;
  await box.output(String.raw`sengi table create t -f f -e --split '${nasty}'
    sengi table put t -e '${nasty}' 'f:${nasty}=${nasty}' 'f:text=\x1b[2J\xc2\x9b\r'`);
  box.write(
    'show',
    `for format in table tsv csv jsonl; do sengi table scan t --format $format; done; sengi table scan t --wide
    sengi table get t -e '${nasty}' f:text --raw; sengi table describe t; sengi table increment t -e '${nasty}' f:text
    sengi table export t; echo end`,
  );
  const { stdoutBytes } = await box.run('script -qec "bash show" /dev/null');
  const shown = stdoutBytes.toString('latin1').replaceAll('\r\n', '\n');
  expect(shown.match(/\[2J/g).length).toBeGreaterThan(15);
  expect(shown).toMatch(/^[\t\n -~]*end\n$/);
});

test('a bad line ends `put -`, with the lines before it written', async () => {
  const box = new Sandbox();
  const input = 'a f:x=1 f:y=2\n\n{"row":"b","f:x":12345678901234567890}\nc\tg:x\t1\nd\tf:x\t1\n';
  const { status, stderr } = await box.run('sengi table create t -f f && sengi table put t -', input);
  expect([status, stderr]).toEqual([1, expect.stringContaining('line 4 of standard input: table "t" has no column')]);
  expect(await box.output('sengi table scan t')).toBe('a\tf:x\t1\na\tf:y\t2\nb\tf:x\t12345678901234567890\n');
});

test('tab-separated output that a spreadsheet may open keeps formulas as text, and is read back', async () => {
  const box = new Sandbox();
  const script = `sengi table create t -f f; sengi table put t @ann f:x==1+1 f:y=-5
    sengi table scan t | cat; sengi table scan t > cells.tsv; cat cells.tsv
    sengi table scan t --wide | tee wide.tsv; sengi table import wide wide.tsv; sengi table scan wide | cat`;
  const exact = '@ann\tf:x\t=1+1\n@ann\tf:y\t-5\n';
  const guarded = '\\@ann\tf:x\t\\=1+1\n\\@ann\tf:y\t-5\n';
  expect(await box.output(script)).toBe(`${exact}${guarded}row\tf:x\tf:y\n"'@ann"\t"'=1+1"\t-5\n${exact}`);
});
