// `-reducer aggregate`. A key is `Function:id`, and the function names what becomes of its values.
import { SengiError } from '../../base/errors.js';
import type { TextPair } from './pairs.js';

interface Aggregator {
  add(value: string, times: number): void;
  report(): string;
  /** Values that stand for all that were added. Default: the report. */
  partial?(): Iterable<string>;
}

const AGGREGATORS = new Map<string, () => Aggregator>([
  ['LongValueSum', () => fold(0n, (sum, value, times) => BigInt.asIntN(64, sum + parseLong(value) * BigInt(times)))],
  ['LongValueMax', () => best(parseLong, (a, b) => a > b)],
  ['LongValueMin', () => best(parseLong, (a, b) => a < b)],
  ['StringValueMax', () => best(String, (a, b) => a > b)],
  ['StringValueMin', () => best(String, (a, b) => a < b)],
  ['DoubleValueSum', () => fold(0, addDouble, formatDouble)],
  ['UniqValueCount', uniqueCount],
  ['ValueHistogram', histogram],
]);

/** `pairs` are sorted. A combiner keeps the whole key, and a reducer only its id. */
export function* aggregate(pairs: Iterable<TextPair>, role: 'combiner' | 'reducer'): Generator<TextPair> {
  let current: { key: string; aggregator: Aggregator } | undefined;
  function* finish(): Generator<TextPair> {
    if (current === undefined) return;
    const { key, aggregator } = current;
    if (role === 'reducer') yield [key.slice(key.indexOf(':') + 1), aggregator.report()];
    else for (const value of aggregator.partial?.() ?? [aggregator.report()]) yield [key, value];
  }
  for (const [key, value, times = 1] of pairs) {
    if (key !== current?.key) {
      yield* finish();
      current = { key, aggregator: aggregatorFor(key) };
    }
    current.aggregator.add(value, times);
  }
  yield* finish();
}

function aggregatorFor(key: string): Aggregator {
  const create = AGGREGATORS.get(key.slice(0, Math.max(0, key.indexOf(':'))));
  if (create) return create();
  throw new SengiError('BAD_AGGREGATE', `the key "${key.slice(0, 100)}" names no function of aggregate`, {
    remedy: `Write keys as Function:id, with one of ${[...AGGREGATORS.keys()].join(', ')}.`,
  });
}

function fold<T>(
  first: T,
  step: (total: T, value: string, times: number) => T,
  show: (total: T) => string = String,
): Aggregator {
  let total = first;
  return {
    add(value, times) {
      total = step(total, value, times);
    },
    report: () => show(total),
  };
}

function best<T>(parse: (text: string) => T, beats: (a: T, b: T) => boolean): Aggregator {
  return fold<T | undefined>(undefined, (old, text) => {
    const value = parse(text);
    return old === undefined || beats(value, old) ? value : old;
  });
}

function uniqueCount(): Aggregator {
  const values = new Set<string>();
  return { add: (value) => values.add(value), report: () => String(values.size), partial: () => values };
}

function histogram(): Aggregator {
  const items = new Map<string, number>();
  return {
    add(value, times) {
      const tab = value.lastIndexOf('\t');
      const [item, count] = tab < 0 ? [value, 1] : [value.slice(0, tab), Number(parseLong(value.slice(tab + 1)))];
      items.set(item, (items.get(item) ?? 0) + count * times);
    },
    partial: () => [...items].map(([item, count]) => `${item}\t${count}`),
    report() {
      const counts = [...items.values()].sort((a, b) => a - b);
      const { length } = counts;
      const mean = counts.reduce((sum, count) => sum + count, 0) / length;
      const deviation = Math.sqrt(counts.reduce((sum, count) => sum + (count - mean) * (count - mean), 0) / length);
      return [length, counts[0], counts[length >> 1], counts.at(-1), formatDouble(mean), formatDouble(deviation)].join(
        '\t',
      );
    },
  };
}

function parseLong(text: string): bigint {
  const value = /^[-+]?\d+$/.test(text) ? BigInt(text) : undefined;
  if (value !== undefined && value === BigInt.asIntN(64, value)) return value;
  throw new SengiError('BAD_AGGREGATE', `aggregate needs a whole number of 64 bits, not "${text.slice(0, 100)}"`);
}

function addDouble(total: number, text: string, times: number): number {
  const number = /^\s*([-+]?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))[fFdD]?\s*$/.exec(text)?.[1];
  if (number === undefined)
    throw new SengiError('BAD_AGGREGATE', `aggregate needs a number, not "${text.slice(0, 100)}"`);
  let sum = total;
  for (let i = 0, value = Number(number); i < times; i++) sum += value;
  return sum;
}

/** As Java's `Double.toString`. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const magnitude = Math.abs(value);
  const isPlain = magnitude === 0 || (magnitude >= 1e-3 && magnitude < 1e7);
  const [digits, exponent] = (isPlain ? String(value) : value.toExponential()).split('e');
  return `${digits}${digits!.includes('.') ? '' : '.0'}${exponent ? `E${Number(exponent)}` : ''}`;
}
