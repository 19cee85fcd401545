import { expect, test } from 'vitest';
import { rowMaker } from '../../src/core/formats/row-maker.js';

test('names stay text, and rows stay the same, once their maker is compiled', () => {
  const names = [
    '__proto__',
    'constructor',
    '',
    '7',
    'a"b\\',
    '\u2028\n',
    '\udc80',
    'x: 1}; throw 1; ({y',
    'twice',
    'twice',
  ];
  const make = rowMaker(names);
  for (let row = 0; row < 200; row++) {
    const values = names.map((_, i) => ({ row, i }));
    const made = make(values);
    expect(Object.getPrototypeOf(made)).toBe(Object.prototype);
    expect(Object.entries(made)).toEqual(Object.entries(Object.fromEntries(names.map((name, i) => [name, values[i]]))));
  }
  expect(rowMaker(['other'])([1])).toEqual({ other: 1 });
});
