// What only a real process shows: pipes, signals, and completion in real shells.
import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { Shell } from './shell.js';

const PATIENCE = { timeout: 60_000, interval: 20 };

test('output cut short by head ends quietly, and pipes work at both ends', async () => {
  const shell = new Shell();
  await shell.fill({ '/big': 'line\n'.repeat(600_000) });
  expect(await shell.run('sengi dfs -cat /big /big | head -n 1')).toMatchObject({
    status: 0,
    stdout: 'line\n',
    stderr: '',
  });
  await shell.output('sengi dfs -D dfs.replication=2 -put <(sengi dfs cat /big) /copy');
  expect(await shell.ok("stat '%b %r' /copy")).toBe('3000000 2\n');
  await shell.ok('get /big /dev/null');
});

test('tail -f prints what is appended', async () => {
  const shell = new Shell();
  await shell.fill({ '/log': 'first\n' });
  const { child } = shell.start('exec sengi dfs tail -f -s 10 /log');
  let printed = '';
  child.stdout.on('data', (piece) => (printed += piece));
  await vi.waitFor(() => expect(printed).toBe('first\n'), PATIENCE);
  shell.write('more', 'second\n');
  await shell.ok('appendToFile more /log');
  await vi.waitFor(() => expect(printed).toBe('first\nsecond\n'), PATIENCE);
});

test('an interrupted download leaves nothing behind', async () => {
  const shell = new Shell();
  // Opening the pipe never ends, so the transfer is sure to be under way.
  const { child, outcome } = shell.start('mkfifo pipe && exec sengi dfs getmerge file:pipe out');
  await vi.waitFor(() => expect(readdirSync('.')).toHaveLength(2), PATIENCE);
  child.kill('SIGINT');
  expect((await outcome).status).toBe(null);
  expect(readdirSync('.')).toEqual(['pipe']);
});

test('rm -safely asks before it deletes many files', async () => {
  const shell = new Shell();
  await shell.fill(Object.fromEntries(Array.from({ length: 202 }, (_, i) => [`/${'ab'[i % 2]}/${i}`, ''])));
  expect(await shell.output('sengi dfs -rm -r -safely -skipTrash /a /b', 'n\ny\n')).toBe('Deleted /b\n');
  await shell.ok('test -d /a');
});

test('bash completes commands, flags and stored names, which it quotes', async () => {
  const shell = new Shell();
  await shell.fill({ '/logs/my $(file)': '', '/logs/my dir/f': '', '/logs/my\x1b': '' });
  shell.write('local.txt', '');
  const cases = [
    ['sengi dfs -getm', '-getm', '-getmerge'],
    ['sengi dfs rm -s', '-s', '-skipTrash|-safely'],
    ['sengi dfs -cat /logs/my', '/logs/my', '/logs/my\\ \\$\\(file\\)|/logs/my\\ dir/'],
    ['sengi dfs cat "/logs/my ', '/logs/my ', '/logs/my dir/'],
    ['sengi dfs ls file:lo', 'lo', 'local.txt'],
  ];
  const calls = cases.map(([line, word]) => `try '${line}' '${word}'`);
  const script = `eval "$(sengi autocomplete bash)"
    try() { COMP_LINE=$1 COMP_POINT=\${#1} _sengi sengi "$2"; (IFS='|'; echo "\${COMPREPLY[*]}"); }
    ${calls.join('\n')}`;
  expect((await shell.output(script)).trimEnd().split('\n')).toEqual(cases.map((each) => each[2]));
});

test('zsh is offered stored names as they are, since it quotes them itself', async () => {
  const shell = new Shell();
  await shell.fill({ '/my dir/f': '', '/my file': '' });
  expect(await shell.output(String.raw`sengi autocomplete zsh '--line=sengi dfs ls /my\ '`)).toBe(
    '/my dir/\n/my file\n',
  );
});
