// Columns of times such as `9:30`. They stay text, since that may as well be minutes and seconds, or a score. Text is in
// the order of time only if it is all as wide and has no AM or PM.
import type { Value } from '../../formats/values.js';
import { isPlaceholder } from './notations.js';
import type { Doubt } from './spelling.js';

/** An example of each shape that a column's times have, or null if it holds something else. */
export type Clocks = string[] | null;

export const isClock = (text: string): boolean =>
  /^\d{1,4}:[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?: ?[ap]m)?$/i.test(text);

/** Times of one shape compare as their text does. */
export const shapeOf = (clock: string): string => clock.replace(/\d/g, '0').replace(/\.0+$/, '');

export function clocksOf(values: ArrayLike<Value>, nullTexts: readonly string[] = []): Clocks {
  const examples = new Map<string, string>();
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (value === null || nullTexts.includes(value as string)) continue;
    if (typeof value !== 'string') return null;
    const text = value.trim();
    if (isClock(text)) examples.set(`${text[0] === '0'}${shapeOf(text)}`, text);
    else if (isPlaceholder(text)) examples.set(value, value);
    else if (text !== '') return null;
  }
  return [...examples.values()];
}

export const mergeClocks = (a: Clocks = [], b: Clocks = []): Clocks => a && b && clocksOf([...a, ...b]);

/** `sourceAs` is the source as it would be written with a type for the column, and with text that stands for NULL. */
export function doubtOfClocks(
  name: string,
  clocks: Clocks | undefined,
  isSampled: boolean,
  sourceAs: (type: string, nullTexts?: string[]) => string,
): Doubt | undefined {
  const times = clocks?.filter(isClock).sort((a, b) => a.length - b.length) ?? [];
  const [example] = times;
  if (example === undefined) return undefined;
  const reason = `the column "${name}" holds times such as "${example}"`;
  const asTimes = sourceAs(
    'interval',
    clocks!.filter((each) => !isClock(each)),
  );
  const remedy = `To read hours and minutes, use ${asTimes}. If it is meant as text, use ${sourceAs('string')}.`;
  if (times.some((each) => shapeOf(each) !== shapeOf(example) || /m$/i.test(each)))
    return { kind: 'text', reason, remedy };
  // Only a leading zero shows that the hours which the sample missed are as wide.
  const isEven = !isSampled || times.some((each) => /^0\d/.test(each));
  return isEven ? { kind: 'even', reason, remedy, shape: shapeOf(example) } : { kind: 'unseen', reason, remedy };
}
