// JSON that has no one type, such as a nested object, has members that are typed only as they are used. A sample of its
// values shows whether those that a query puts in order are numbers or times in quotes.
import { stringifyJson } from '../../formats/json.js';
import type { Value } from '../../formats/values.js';
import { isJsonNumber } from '../functions/compare.js';
import { isClock, shapeOf } from './clocks.js';
import { ISO_DATE } from './notations.js';
import { profileTexts } from './profile.js';

/** One of the values, if the order of their text is not theirs. */
export function misordered(values: readonly Value[]): string | undefined {
  const texts = values.flatMap((value) =>
    typeof value === 'string' ? value : isJsonNumber(value) ? stringifyJson(value) : [],
  );
  const { spelling, clocks } = profileTexts(texts);
  const times = clocks?.filter(isClock) ?? [];
  if (times.length > 0) return times.find((each) => shapeOf(each) !== shapeOf(times[0]!) || /m$/i.test(each));
  const fits = spelling && spelling.lead >= 0 ? spelling.fits : undefined;
  return fits?.size && !(fits.has(ISO_DATE) && !spelling!.unusual) ? texts.find((text) => /\d/.test(text)) : undefined;
}
