// Patterns for times. One with a `%` in it is strftime's, and any other is Java's, as in Hive: `yyyy-MM-dd`.
import type { Integer } from '../../formats/values.js';
import { valueError } from '../errors.js';
import { checkedDays, checkedTime, civilOf, daysOf, daysOfCivil, padded, timeOf, timestampOf } from './calendar.js';

export const DAY_NAMES = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(' ');

/** Sunday is 0. */
export const weekdayOf = (days: number): number => (((days + 4) % 7) + 7) % 7;

type Part =
  | 'year'
  | 'shortYear'
  | 'month'
  | 'day'
  | 'dayOfYear'
  | 'weekday'
  | 'hour'
  | 'clockHour'
  | 'half'
  | 'minute'
  | 'second'
  | 'millis'
  | 'micros'
  | 'zone';

/** A number of some width, or one of some names, the first of which stands for `first`. */
type Directive = { part: Part; width: number; isPadded: boolean } | { part: Part; names: string[]; first: number };

const digits = (part: Part, width = 2, isPadded = true): Directive => ({ part, width, isPadded });
const named = (part: Part, names: string[], first: number, length?: number): Directive => ({
  part,
  names: names.map((name) => name.slice(0, length)),
  first,
});

const DIRECTIVES = new Map(
  Object.entries({
    '%Y yyyy': digits('year', 4),
    '%y yy': digits('shortYear'),
    '%m MM': digits('month'),
    '%-m M': digits('month', 2, false),
    '%d dd': digits('day'),
    '%-d d': digits('day', 2, false),
    '%j DDD': digits('dayOfYear', 3),
    '%w': digits('weekday', 1),
    '%H HH': digits('hour'),
    '%-H H': digits('hour', 2, false),
    '%I hh': digits('clockHour'),
    '%-I h': digits('clockHour', 2, false),
    '%M mm': digits('minute'),
    '%-M m': digits('minute', 2, false),
    '%S ss': digits('second'),
    '%-S s': digits('second', 2, false),
    '%g SSS': digits('millis', 3),
    '%f SSSSSS': digits('micros', 6),
    '%B MMMM': named('month', MONTH_NAMES, 1),
    '%b MMM': named('month', MONTH_NAMES, 1, 3),
    '%A EEEE': named('weekday', DAY_NAMES, 0),
    '%a EEE E': named('weekday', DAY_NAMES, 0, 3),
    '%p a': named('half', ['AM', 'PM'], 0),
    '%z Z XXX': named('zone', ['+00'], 0),
  }).flatMap(([spellings, directive]) => spellings.split(' ').map((spelling) => [spelling, directive] as const)),
);

function tokensOf(pattern: string): (string | Directive)[] {
  const isJava = !pattern.includes('%');
  const spelt = pattern.replace(/%./g, (found) => ({ '%F': '%Y-%m-%d', '%T': '%H:%M:%S' })[found] ?? found);
  return (spelt.match(isJava ? /'[^']*'|([a-zA-Z])\1*|./gs : /%-?.|./gs) ?? []).map((token) => {
    if (token === '%%') return '%';
    if (isJava && token.length > 1 && token[0] === "'") return token.slice(1, -1) || "'";
    if (!(isJava ? /^[a-zA-Z]/ : /^%/).test(token)) return token;
    const directive = DIRECTIVES.get(token);
    if (!directive) throw valueError(`"${token}" in the format ${JSON.stringify(pattern)} is not supported`);
    return directive;
  });
}

export function formatter(pattern: string): (timestamp: Integer) => string {
  const tokens = tokensOf(pattern);
  return (timestamp) => {
    const [days, time] = [daysOf(timestamp), timeOf(timestamp)];
    const { year, month, day } = civilOf(days);
    const hour = Math.floor(time / 36e8);
    const parts: Record<Part, number> = {
      year,
      shortYear: year % 100,
      month,
      day,
      dayOfYear: days - daysOfCivil(year, 1, 0),
      weekday: weekdayOf(days),
      hour,
      clockHour: hour % 12 || 12,
      half: Math.floor(hour / 12),
      minute: Math.floor(time / 6e7) % 60,
      second: Math.floor(time / 1e6) % 60,
      millis: Math.floor(time / 1e3) % 1e3,
      micros: time % 1e6,
      zone: 0,
    };
    let text = '';
    for (const token of tokens) {
      if (typeof token === 'string') text += token;
      else
        text +=
          'names' in token
            ? token.names[parts[token.part] - token.first]
            : padded(parts[token.part], token.isPadded ? token.width : 0);
    }
    return text;
  };
}

export function parser(pattern: string): (text: string) => Integer | undefined {
  const tokens = tokensOf(pattern);
  const directives = tokens.filter((token) => typeof token !== 'string');
  const sources = tokens.map((token, i) => {
    if (token === ' ' && tokens[i - 1] === ' ') return '';
    if (typeof token === 'string') return token.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(' ', '\\s+(?!\\s)');
    if (token.part === 'zone') return '(Z|[-+]\\d\\d(?::?\\d\\d)?)';
    return 'names' in token ? `(${token.names.join('|')})` : `(\\d{1,${token.width}})`;
  });
  const whole = new RegExp(`^\\s*${sources.join('')}\\s*$`, 'i');
  return (text) => {
    const match = whole.exec(text);
    if (!match) return undefined;
    const parts: Partial<Record<Part, number>> = {};
    for (const [i, directive] of directives.entries()) parts[directive.part] = numberIn(match[i + 1]!, directive);
    const {
      shortYear = 70,
      month = 1,
      day = 1,
      dayOfYear = 1,
      clockHour = 0,
      half = 0,
      minute = 0,
      second = 0,
      millis = 0,
      micros = 0,
      zone = 0,
    } = parts;
    const days = checkedDays(parts.year ?? shortYear + (shortYear < 69 ? 2000 : 1900), month, day);
    const time = checkedTime(parts.hour ?? (clockHour % 12) + 12 * half, minute, second);
    if (days === undefined || time === undefined || clockHour > 12) return undefined;
    if (civilOf(days + dayOfYear - 1).year !== civilOf(days).year) return undefined;
    return timestampOf(days + dayOfYear - 1, time + millis * 1e3 + micros - zone * 6e7);
  };
}

function numberIn(text: string, directive: Directive): number {
  if (directive.part === 'zone') {
    const minutes = Number(text.slice(1, 3)) * 60 + Number(text.slice(3).replace(':', ''));
    return text[0] === '-' ? -minutes : minutes;
  }
  if ('names' in directive)
    return directive.first + directive.names.findIndex((name) => name.toLowerCase() === text.toLowerCase());
  return Number(directive.part === 'millis' || directive.part === 'micros' ? text.padEnd(directive.width, '0') : text);
}
