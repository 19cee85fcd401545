import type { Integer } from '../../formats/values.js';
import { nearest, valueError } from '../errors.js';
import {
  addMonths,
  checkedDays,
  civilOf,
  daysInMonth,
  daysOf,
  daysOfCivil,
  MICROS_PER_DAY,
  timeOf,
  timestampOf,
} from './calendar.js';
import { DAY_NAMES, formatter, MONTH_NAMES, parser, weekdayOf } from './date-formats.js';
import { type Definition, type Definitions, either, fn, fresh, remembering } from './definition.js';
import { add, divide, multiply, subtract } from './exact.js';

/** Each unit is a number of months or of microseconds. */
const UNITS = new Map<string, { months: number } | { micros: number }>([
  ['year', { months: 12 }],
  ['quarter', { months: 3 }],
  ['month', { months: 1 }],
  ['week', { micros: 7 * MICROS_PER_DAY }],
  ['day', { micros: MICROS_PER_DAY }],
  ['hour', { micros: 36e8 }],
  ['minute', { micros: 6e7 }],
  ['second', { micros: 1e6 }],
  ['millisecond', { micros: 1e3 }],
  ['microsecond', { micros: 1 }],
]);

/** Weeks start on Monday, and 1970 did not. */
const FIRST_MONDAY = -3 * MICROS_PER_DAY;
/** Monday, 3 January 2000. */
const BUCKET_ORIGIN = 10_959 * MICROS_PER_DAY;
const MAX_DAYS = 100_000_000;

const dayOfYear = (days: number): number => days - daysOfCivil(civilOf(days).year, 1, 1) + 1;
const isoWeekday = (days: number): number => weekdayOf(days) || 7;

const DATE_PARTS: Record<string, (days: number) => number> = {
  year: (days) => civilOf(days).year,
  quarter: (days) => Math.ceil(civilOf(days).month / 3),
  month: (days) => civilOf(days).month,
  'day dayofmonth': (days) => civilOf(days).day,
  'dayofweek dow': weekdayOf,
  isodow: isoWeekday,
  'dayofyear doy': dayOfYear,
  isoyear: (days) => civilOf(days + 4 - isoWeekday(days)).year,
  'week weekofyear': (days) => Math.ceil(dayOfYear(days + 4 - isoWeekday(days)) / 7),
};

const TIME_PARTS: Record<string, (timestamp: Integer) => number> = {
  hour: (timestamp) => Math.floor(timeOf(timestamp) / 36e8),
  minute: (timestamp) => Math.floor(timeOf(timestamp) / 6e7) % 60,
  second: (timestamp) => Math.floor(timeOf(timestamp) / 1e6) % 60,
  millisecond: (timestamp) => Math.floor(timeOf(timestamp) / 1e3) % 60_000,
  microsecond: (timestamp) => timeOf(timestamp) % 6e7,
};

/** The functions that EXTRACT can name. */
export const PART_NAMES = [
  ...Object.keys({ ...DATE_PARTS, ...TIME_PARTS }).flatMap((names) => names.split(' ')),
  'epoch',
];

export const singular = (unit: string): string => unit.toLowerCase().replace(/s$/, '');

export function unitNamed(name: string): { months: number } | { micros: number } {
  const unit = UNITS.get(singular(name));
  const guess = unit ? undefined : nearest(name, [...UNITS.keys()]);
  if (!unit)
    throw valueError(
      `"${name}" is not a unit of time`,
      guess ? `Did you mean "${guess}"?` : `Choose from: ${[...UNITS.keys()].join(', ')}.`,
    );
  return unit;
}

/** The number of the year, week or other period that holds a moment. */
function periodOf(timestamp: Integer, unit: ReturnType<typeof unitNamed>): Integer {
  if ('micros' in unit) return divide(subtract(timestamp, FIRST_MONDAY), unit.micros, 'floor');
  const { year, month } = civilOf(daysOf(timestamp));
  return Math.floor((year * 12 + month - 1) / unit.months);
}

function truncate(timestamp: Integer, unit: ReturnType<typeof unitNamed>): Integer {
  const period = periodOf(timestamp, unit);
  if ('micros' in unit) return add(multiply(period, unit.micros), FIRST_MONDAY);
  return timestampOf(addMonths(daysOfCivil(0, 1, 1), Number(period) * unit.months));
}

function inRange<T extends Integer>(value: T, perDay = 1): T {
  if (Math.abs(Number(value)) <= MAX_DAYS * perDay) return value;
  throw valueError('a date is out of range');
}

const addDays = (days: number, count: Integer): number => inRange(days + Number(count));
const plusMonths = (days: number, count: Integer): number => addMonths(days, Number(inRange(count, 1 / 40)));
const ofSeconds = (seconds: number): Integer =>
  add(multiply(Math.floor(inRange(seconds, 86_400)), 1e6), Math.round((seconds - Math.floor(seconds)) * 1e6));

function withUnit(
  signature: string,
  run: (unit: ReturnType<typeof unitNamed>, a: never, b: never) => Integer,
): Definition {
  return fresh(signature, () => {
    const unitOf = remembering(unitNamed);
    return (name: string, a: never, b: never) => run(unitOf(name), a, b);
  });
}

const HIVE_FORMAT = 'yyyy-MM-dd HH:mm:ss';

function formatting(signature: string, toTimestamp: (value: never) => Integer): Definition {
  return fresh(signature, () => {
    const formatterOf = remembering(formatter);
    return (value: never, pattern = HIVE_FORMAT) => formatterOf(pattern)(toTimestamp(value));
  });
}

function parsing(result: string, finish: (timestamp: Integer) => Integer, lenient = false): Definition {
  return fresh(`string string -> ${result}`, () => {
    const parserOf = remembering(parser);
    return (text: string, pattern: string) => {
      const timestamp = parserOf(pattern)(text);
      if (timestamp !== undefined) return finish(timestamp);
      if (lenient) return null;
      throw valueError(
        `${JSON.stringify(text)} is not a time in the format ${JSON.stringify(pattern)}`,
        'Use try_strptime to get NULL for such values.',
      );
    };
  });
}

const same = (value: Integer): Integer => value;
const wholeSeconds = (timestamp: Integer): Integer => divide(timestamp, 1e6, 'floor');
const daysBetween = fn('date date -> integer', (end: number, start: number) => end - start);

/** Overloads of `+` and `-`. */
export const DATE_PLUS = either(
  fn('date integer -> date', addDays),
  fn('integer date -> date', (count: Integer, days: number) => addDays(days, count)),
);
export const DATE_MINUS = either(
  daysBetween,
  fn('date integer -> date', (days: number, count: Integer) => addDays(days, -count)),
);

export const DATES: Definitions = {
  ...Object.fromEntries(Object.entries(DATE_PARTS).map(([name, run]) => [name, fn('date -> integer', run)])),
  ...Object.fromEntries(Object.entries(TIME_PARTS).map(([name, run]) => [name, fn('timestamp -> integer', run)])),
  epoch: fn('timestamp -> double', (timestamp: Integer) => Number(timestamp) / 1e6),
  epoch_ms: either(
    fn('timestamp -> integer', (timestamp: Integer) => divide(timestamp, 1e3, 'floor')),
    fn('integer -> timestamp', (ms: Integer) => inRange(multiply(ms, 1e3), MICROS_PER_DAY)),
  ),
  dayname: fn('date -> string', (days: number) => DAY_NAMES[weekdayOf(days)]!),
  monthname: fn('date -> string', (days: number) => MONTH_NAMES[civilOf(days).month - 1]!),
  last_day: fn('date -> date', (days: number) => {
    const { year, month, day } = civilOf(days);
    return days - day + daysInMonth(year, month);
  }),
  make_date: fn('integer integer integer -> date', (year: number, month: number, day: number) => {
    const days = checkedDays(Number(inRange(year, 1 / 400)), month, day);
    if (days === undefined) throw valueError(`${year}-${month}-${day} is not a date`);
    return days;
  }),
  date_add: fn('date integer -> date', addDays),
  date_sub: fn('date integer -> date', (days: number, count: Integer) => addDays(days, -count)),
  add_months: either(
    fn('date integer -> date', plusMonths),
    fn('timestamp integer -> timestamp', (timestamp: Integer, count: Integer) =>
      timestampOf(plusMonths(daysOf(timestamp), count), timeOf(timestamp)),
    ),
  ),
  add_microseconds: fn('timestamp integer -> timestamp', (timestamp: Integer, micros: Integer) =>
    inRange(add(timestamp, micros), MICROS_PER_DAY),
  ),
  'date_diff datediff': either(
    daysBetween,
    withUnit('string timestamp timestamp -> integer', (unit, start: Integer, end: Integer) =>
      subtract(periodOf(end, unit), periodOf(start, unit)),
    ),
  ),
  date_trunc: either(
    withUnit('string timestamp -> timestamp', (unit, timestamp: Integer) => truncate(timestamp, unit)),
    withUnit('string date -> date', (unit, days: number) => daysOf(truncate(timestampOf(days), unit))),
  ),
  '(bucket)': fn('integer timestamp -> timestamp', (micros: Integer, timestamp: Integer) => {
    if (micros <= 0) throw valueError('a bucket must be longer than zero');
    return add(multiply(divide(subtract(timestamp, BUCKET_ORIGIN), micros, 'floor'), micros), BUCKET_ORIGIN);
  }),
  'strftime date_format': formatting('timestamp string -> string', same),
  from_unixtime: formatting('double string? -> string', ofSeconds),
  strptime: parsing('timestamp', same),
  try_strptime: parsing('timestamp', same, true),
  to_timestamp: either(
    fn('double -> timestamp', ofSeconds),
    fn('timestamp -> timestamp', same),
    parsing('timestamp', same),
  ),
  'to_date date': either(fn('date -> date', same), parsing('date', daysOf)),
  unix_timestamp: either(fn('timestamp -> integer', wholeSeconds), parsing('integer', wholeSeconds)),
};
