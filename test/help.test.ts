import { expect, test } from 'vitest';
import { commands } from '../dist/commands.js';

test.for(Object.keys(commands))('the help of %s has examples, with flags that it takes', (id) => {
  const { examples = [], flags, baseFlags } = commands[id];
  expect(examples.length).toBeGreaterThan(0);
  const words = examples.flatMap((example) => {
    const own = (example.command ?? example).split(`sengi ${id.replace(':', ' ')}`)[1] ?? '';
    return (
      own
        .replace(/'[^']*'|"[^"]*"/g, 'x')
        .split('|')[0]
        .match(/(?<= --)[\w-]+/g) ?? []
    );
  });
  expect(Object.keys({ ...baseFlags, ...flags })).toEqual(expect.arrayContaining(words));
});
