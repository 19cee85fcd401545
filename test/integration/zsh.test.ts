import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';
import { findProgram } from './programs.js';

// Completion runs only in the line editor, so one zsh types into another through a pseudo-terminal. Control-T saves
// the line as completion left it, and clears it.
const SETUP = `eval "$(sengi autocomplete zsh)"
save() { print -r -- "$BUFFER" >> lines; BUFFER= }
zle -N save; bindkey -e; bindkey '^T' save
print -n REA; print DY`;
const DRIVER = String.raw`zmodload zsh/zpty
zpty inner zsh -f -i
zpty -w inner 'source setup.zsh'
zpty -r inner seen '*READY*'
for line in "$@"; do zpty -w -n inner "$line"$'\t\x14'; done
zpty -w inner exit
zpty -r inner > /dev/null`;

test('zsh completes commands, flags, stored names and local files', async () => {
  const box = new Sandbox();
  box.write('local.txt', '');
  box.write('setup.zsh', SETUP);
  box.write('driver.zsh', DRIVER);
  await box.output(`sengi dfs mkdir '/my dir' && sengi dfs touchz '/my dir/f' '/x$(touch ran)'`);
  const cases = {
    'sengi ta': 'sengi table ',
    'sengi dfs -mkd': 'sengi dfs -mkdir ',
    'sengi table scan t --rev': 'sengi table scan t --reverse ',
    'sengi dfs ls /m': String.raw`sengi dfs ls /my\ dir/`,
    'sengi dfs ls /my\\ dir/': String.raw`sengi dfs ls /my\ dir/f `,
    'sengi dfs ls "/my d': 'sengi dfs ls "/my dir/',
    'sengi dfs cat /x': String.raw`sengi dfs cat /x\$\(touch\ ran\) `,
    'sengi dfs put loc': 'sengi dfs put local.txt ',
  };
  const typed = Object.keys(cases).map((line) => `'${line}'`);
  await box.output(`HOME=$PWD TERM=xterm ${findProgram('zsh')} -f driver.zsh ${typed.join(' ')}`);
  expect(box.read('lines').split('\n').slice(0, -1)).toEqual(Object.values(cases));
});
