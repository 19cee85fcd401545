// How rows, columns, families and times are written on the command line.
import { Args, Flags } from '@oclif/core';
import { errorMessage, SengiError } from '../../core/base/errors.js';
import { parseDuration, plural } from '../../core/base/units.js';
import type { Bytes, Family, ReadOptions, RowRange } from '../../core/table/api.js';
import { checkTimestamp } from '../../core/table/cell-key.js';
import { unescaped } from '../../core/table/text/escapes.js';

export const tableArg = Args.string({ description: 'The name of the table', required: true });
export const rowArg = Args.string({ description: 'The key of the row', required: true });

export const escapeFlags = {
  escaped: Flags.boolean({
    char: 'e',
    summary: 'Read \\t, \\n, \\r, \\\\ and \\xNN in arguments, as a scan prints them',
  }),
};

export const rangeFlags = {
  ...escapeFlags,
  prefix: Flags.string({ summary: 'Only rows whose key starts with this', helpValue: 'TEXT' }),
  start: Flags.string({ summary: 'Only this row and those after it', helpValue: 'ROW' }),
  end: Flags.string({ summary: 'Only rows before this one', helpValue: 'ROW' }),
};

export const cellFlags = {
  columns: Flags.string({
    summary: 'Only these families or columns, with commas between',
    helpValue: 'F[:Q],…',
    multiple: true,
    multipleNonGreedy: true,
  }),
  versions: Flags.string({ summary: 'How many versions of each column (default: 1)', helpValue: 'N|all' }),
  since: Flags.string({
    summary: 'Only cells from this time on: microseconds, a date, or an age such as 2h',
    helpValue: 'TIME',
  }),
  until: Flags.string({ summary: 'Only cells before this time', helpValue: 'TIME' }),
  'value-pattern': Flags.string({ summary: 'Only cells whose value matches', helpValue: 'REGEX' }),
};

export const scanFlags = {
  ...rangeFlags,
  ...cellFlags,
  'row-pattern': Flags.string({ summary: 'Only rows whose key matches', helpValue: 'REGEX' }),
};

export const FAMILY_SYNTAX = 'NAME[,versions=N][,age=TIME]';

interface RowFlags {
  escaped?: boolean;
  prefix?: string;
  start?: string;
  end?: string;
}

interface CellFlags extends RowFlags {
  columns?: string[];
  versions?: string;
  since?: string;
  until?: string;
  'row-pattern'?: string;
  'value-pattern'?: string;
}

export function bytesOf(text: string, flags: RowFlags): Bytes {
  if (flags.escaped) return unescaped(text);
  if (!text.includes('\ufffd')) return text;
  // Node has already replaced the bytes, so two different arguments could name one row.
  throw new SengiError('USAGE', `"${text}" holds bytes that are not UTF-8, or the character that stands for them`, {
    remedy: 'Write them as \\xNN and add --escaped, or give a value with --file.',
  });
}

export function rowRangeOf(flags: RowFlags): RowRange {
  const [prefix, start, end] = [flags.prefix, flags.start, flags.end].map((text) => text && bytesOf(text, flags));
  return { prefix, start, end };
}

/** `named` are columns given as arguments, in which a comma is just a comma. */
export function readOptionsOf(flags: CellFlags, named: readonly string[] = []): ReadOptions {
  const columns = [...named, ...(flags.columns ?? []).flatMap((list) => list.split(','))];
  return {
    columns: columns.map((column) => bytesOf(column, flags)),
    versions: flags.versions === undefined ? undefined : parseVersions(flags.versions),
    since: parseTime(flags.since),
    until: parseTime(flags.until),
    rowPattern: parsePattern(flags['row-pattern']),
    valuePattern: parsePattern(flags['value-pattern']),
  };
}

function parseVersions(text: string): number {
  if (text === 'all') return Infinity;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new SengiError('USAGE', `"${text}" is not a number of versions`, { remedy: 'Give 1 or more, or `all`.' });
}

function parsePattern(text: string | undefined): RegExp | undefined {
  try {
    return text === undefined ? undefined : new RegExp(text);
  } catch (error) {
    throw new SengiError('USAGE', errorMessage(error), { remedy: "Patterns are JavaScript's regular expressions." });
  }
}

const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,6}))?)?)?(Z|[+-]\d\d:\d\d)?$/;

/** Microseconds since 1970. A date without a zone is in UTC, as `formatTime` writes it. */
export function parseTime(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return checkTimestamp(Number(text));
  if (/^[\d.]+[a-z]+$/.test(text)) return Math.max(0, Date.now() - parseDuration(text)) * 1000;
  const [, day, minute = '00:00', second = ':00', fraction = '', zone = 'Z'] = DATE.exec(text) ?? [];
  const ms = Date.parse(`${day}T${minute}${second}${zone}`);
  if (ms >= 0 && new Date(day!).toISOString().startsWith(day!))
    return checkTimestamp(ms * 1000 + Number(fraction.padEnd(6, '0')));
  throw new SengiError('USAGE', `"${text}" is not a time`, {
    remedy: 'Give microseconds since 1970, a date such as 2024-05-31T12:00:00Z, or an age such as 2h.',
  });
}

/** A timestamp from before 1990 is more likely a version number than a time. */
export function formatTime(timestamp: number): string {
  if (timestamp < Date.UTC(1990, 0) * 1000) return String(timestamp);
  const microseconds = timestamp % 1000;
  return new Date((timestamp - microseconds) / 1000)
    .toISOString()
    .replace('Z', `${String(microseconds).padStart(3, '0')}Z`);
}

export function parseFamily(text: string): Family {
  const [name = '', ...rules] = text.split(/[,:]/);
  const family: Family = { name };
  for (const rule of rules) {
    const [, limit, value] = /^(?:max-?)?(versions|age)=(.+)$/.exec(rule) ?? [];
    if (limit === 'age') family.maxAgeMs = parseDuration(value!);
    else if (limit === 'versions') family.maxVersions = value === 'all' ? undefined : parseVersions(value!);
    else {
      throw new SengiError('USAGE', `"${rule}" in "${text}" is not a policy`, {
        remedy: 'Write a family like hits,versions=3,age=30d, and repeat the flag for each family.',
      });
    }
  }
  return family;
}

export function formatPolicy({ maxVersions, maxAgeMs }: Family): string {
  const versions = maxVersions ? `the newest ${plural(maxVersions, 'version')}` : 'all versions';
  if (!maxAgeMs) return versions;
  const unit = ['d', 'h', 'm', 's', 'ms'].find((each) => maxAgeMs % parseDuration(`1${each}`) === 0)!;
  return `${versions}, for ${maxAgeMs / parseDuration(`1${unit}`)}${unit}`;
}
