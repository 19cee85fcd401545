import { expect, test } from 'vitest';
import { parseJsonAsWritten, stringifyJson } from '../../src/core/formats/json.js';
import { Random } from '../support/random.js';

test('every number comes back as it was written', () => {
  const random = new Random(1);
  const digits = () =>
    Array.from({ length: 1 + random.below(random.pick([3, 20])) }, () => random.pick('000123456789'));
  for (let i = 0; i < 20_000; i++) {
    const whole = random.pick(['', '-']) + BigInt(digits().join(''));
    const fraction = random.pick(['', '.', '.', '.000000']).replace(/.+/, (point) => point + digits().join(''));
    const number = whole + fraction + random.pick(['', '', '', '', 'e5', 'E-400', 'e+400']);
    const text = random.pick([`{"a":${number}}`, `{"\\"1.50":[true,${number},"2.50"]}`]);
    expect(stringifyJson(parseJsonAsWritten(text))).toBe(text);
  }
});
