import { SengiError } from './errors.js';

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

const SIZE_PREFIXES = ['', 'K', 'M', 'G', 'T', 'P'];
const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };

/** Reads `4096`, `64k`, `1.5G`, `512MB` or `512MiB`. Every unit is a power of 1024, as in `sort -S`. */
export function parseSize(text: string): number {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([KMGTP])I?)?B?$/.exec(text.trim().toUpperCase());
  if (!match) {
    throw new SengiError('USAGE', `"${text}" is not a size`, { remedy: 'Write it like 64K, 512M or 2G.' });
  }
  return toWhole(Number(match[1]) * KIB ** SIZE_PREFIXES.indexOf(match[2] ?? ''), text);
}

export function formatSize(bytes: number): string {
  const power = Math.min(SIZE_PREFIXES.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${Math.round(bytes)} B` : `${(bytes / KIB ** power).toFixed(1)} ${SIZE_PREFIXES[power]}iB`;
}

/** Reads `250ms`, `30s`, `10m`, `2h`, `7d` or `1w` as milliseconds. A bare number other than 0 needs `bareUnit`. */
export function parseDuration(text: string, bareUnit?: 's'): number {
  const match = /^(\d+(?:\.\d+)?)\s*(ms|s|m|h|d|w)?$/.exec(text.trim().toLowerCase());
  const unit = match?.[2] ?? (Number(text) === 0 ? 's' : bareUnit);
  if (!match || !unit) {
    throw new SengiError('USAGE', `"${text}" ${match ? 'has no unit' : 'is not a length of time'}`, {
      remedy: 'Write it like 30s, 10m, 2h or 7d.',
    });
  }
  return toWhole(Number(match[1]) * MS_PER_UNIT[unit]!, text);
}

function toWhole(amount: number, text: string): number {
  if (amount <= Number.MAX_SAFE_INTEGER) return Math.round(amount);
  throw new SengiError('USAGE', `"${text}" is too large`, { remedy: 'Check its digits and its unit.' });
}

export function formatDuration(ms: number): string {
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 9995 ? 2 : 1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** `1234567` as `1,234,567`. Not `toLocaleString`, whose first call loads ICU data for about 15 ms. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `plural(1, 'file')` is `1 file`, and `plural(2000, 'file')` is `2,000 files`. */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}
