// The time between two moments, as microseconds. Months have no fixed length, so no such value holds any.
import type { Integer } from '../../formats/values.js';
import { clockText, MICROS_PER_DAY, UNITS } from './calendar.js';
import { add, divide, multiply, parseExact, remainder } from './exact.js';

const AMOUNT = /\s*(-?\d{1,15})\s*([a-z]+?)s?(?![a-z])/giy;
const CLOCK = /^\s*(-?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?\s*(?:([ap])m\s*)?$/i;

/** As DuckDB and PostgreSQL have it: `2 days 03:04:05`. */
export function intervalText(micros: Integer): string {
  const [days, rest] = [divide(micros, MICROS_PER_DAY, 'trunc'), remainder(micros, MICROS_PER_DAY) as number];
  const parts = days === 0 ? [] : [`${days} ${days === 1 || days === -1 ? 'day' : 'days'}`];
  if (rest !== 0 || days === 0) parts.push(`${rest < 0 ? '-' : ''}${clockText(Math.abs(rest))}`);
  return parts.join(' ');
}

/** Takes `intervalText`, a time of day with AM or PM, and amounts of any units up to weeks. */
export function parseInterval(text: string): Integer | undefined {
  let [micros, end]: [Integer, number] = [0, 0];
  for (const [whole, count, name] of text.matchAll(AMOUNT)) {
    const unit = UNITS.get(name!.toLowerCase());
    if (!unit || 'months' in unit) return undefined;
    [micros, end] = [add(micros, multiply(Number(count), unit.micros)), end + whole.length];
  }
  if (text.slice(end).trim() === '') return end > 0 ? micros : undefined;
  const [, sign, hours, minutes, seconds = '0', half] = CLOCK.exec(text.slice(end)) ?? [];
  if (hours === undefined || (half && Number(hours) > 12)) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const clock = add(multiply(hour * 60 + Number(minutes), 6e7), parseExact(seconds, 6)!);
  return add(micros, multiply(clock, sign ? -1 : 1));
}
