// Aggregate functions, as fragments of the code that kernels are built from. Each keeps its state in a few slots, and
// two states can be merged, which is what lets a task aggregate its own rows before the shuffle.
import type { Integer, Value } from '../../formats/values.js';
import { valueError } from '../errors.js';
import { arrayOf, BIGINT, BOOLEAN, DOUBLE, decimal, MAX_PRECISION, STRING, scaleOf, type Type } from '../types.js';
import { exactToDouble, toJson } from './casts.js';
import { comparatorOf, type Direction, hasPlainOrder, orderOf } from './compare.js';
import type { Argument } from './definition.js';
import { add, checkDecimal, divide, MAX_SAFE } from './exact.js';
import { asNumber } from './maths.js';
import { byName } from './scalars.js';

/** Makes a value available to the code, and returns its name there. */
export type Use = (value: unknown) => string;

export interface Aggregate {
  params: Type[];
  result: Type;
  /** One that `isWide` is likely to hold bigints, if anything. */
  slots: { type: Type; initial: string; isWide?: boolean }[];
  /** Statements that take in one row, or another state. Their parameters are the names of variables. */
  update(slots: string[], args: string[], use: Use): string;
  merge(slots: string[], others: string[], use: Use): string;
  /** An expression. */
  finish(slots: string[], use: Use): string;
  /** The arguments in which a NULL makes the row not count. Default: all. */
  skipsNullIn?: number[];
  /** Whether the state keeps every value. */
  grows?: boolean;
}

/** `order` is the call's own ORDER BY, whose values follow the arguments in `update`. */
type Definition = (args: readonly Argument[], order: readonly (Direction & { type: Type })[]) => Aggregate | undefined;

const COUNTER = { type: BIGINT, initial: '0' };
const REAL = { type: DOUBLE, initial: '0' };

/** A piece cut from a batch of text keeps the whole batch alive. This copy does not. */
export const detach = (text: string | null): string | null =>
  text !== null && text.length > 12 ? ` ${text}`.slice(1) : text;

export const kept = (code: string, type: Type, use: Use): string =>
  type.kind === 'string' ? `${use(detach)}(${code})` : code;

const count: Definition = (args) => ({
  params: args.map(({ type }) => type),
  result: BIGINT,
  slots: [COUNTER],
  update: ([n]) => `${n}++;`,
  merge: ([n], [m]) => `${n} += ${m};`,
  finish: ([n]) => n!,
});

/** An exact sum grows in a number, and is carried into an Integer whenever that would lose a digit. */
function total(isMean: boolean): Definition {
  return (args) => {
    const given = args.length === 1 ? args[0]!.type : undefined;
    const isInterval = given?.kind === 'interval';
    const type = isInterval ? given : given?.kind === 'boolean' ? BIGINT : given && asNumber(given);
    if (!type) return undefined;
    if (type.kind === 'double') {
      return {
        params: [type],
        result: DOUBLE,
        slots: [COUNTER, REAL],
        update: ([n, sum], [x]) => `${n}++; ${sum} += ${x};`,
        merge: ([n, sum], [m, other]) => `${n} += ${m}; ${sum} += ${other};`,
        finish: ([n, sum]) => `(${n} === 0 ? null : ${sum}${isMean ? ` / ${n}` : ''})`,
      };
    }
    const toDouble = exactToDouble(scaleOf(type));
    const mean = (n: number, sum: Integer): Value => (isInterval ? divide(sum, n, 'round') : toDouble(sum) / n);
    const end = (n: number, sum: Integer): Value => (n === 0 ? null : isMean ? mean(n, sum) : checkDecimal(sum));
    return {
      params: [type],
      result: isInterval ? type : isMean ? DOUBLE : decimal(MAX_PRECISION, scaleOf(type)),
      slots: [COUNTER, COUNTER, { ...COUNTER, isWide: true }],
      update: ([n, low, carried], [x], use) =>
        `${n}++; if (typeof ${x} === 'number' && Math.abs(${low} + ${x}) <= ${MAX_SAFE}) ${low} += ${x};
        else { ${carried} = ${use(add)}(${carried}, ${use(add)}(${low}, ${x})); ${low} = 0; }`,
      merge: ([n, , carried], [m, low, other], use) =>
        `${n} += ${m}; ${carried} = ${use(add)}(${carried}, ${use(add)}(${low}, ${other}));`,
      finish: ([n, low, carried], use) => `${use(end)}(${n}, ${use(add)}(${low}, ${carried}))`,
    };
  };
}

/** The least or greatest of the last argument, or with two arguments, the first one in that row. */
function extreme(op: '<' | '>', arity: number, only?: Type): Definition {
  return (args) => {
    if (args.length !== arity) return undefined;
    const params = args.map(({ type }) => only ?? type);
    const type = params.at(-1)!;
    const take = (slots: string[], values: string[], use: Use): string => {
      const [best, next] = [slots.at(-1), values.at(-1)];
      const wins = hasPlainOrder(type)
        ? `${next} ${op} ${best}`
        : `${use(comparatorOf(type))}(${next}, ${best}) ${op} 0`;
      const assignments = slots.map((slot, i) => `${slot} = ${kept(values[i]!, params[i]!, use)};`);
      return `if (${next} !== null && (${best} === null || ${wins})) { ${assignments.join(' ')} }`;
    };
    return {
      params,
      result: params[0]!,
      slots: params.map((each) => ({ type: each, initial: 'null' })),
      update: take,
      merge: take,
      finish: ([value]) => value!,
    };
  };
}

function tooManyRows(): never {
  throw valueError('a subquery that is used as a value gave more than one row', 'Add LIMIT 1 or an aggregate to it.');
}

/** One row's value. `single` is for scalar subqueries. */
function pick(which: 'first' | 'last' | 'single', skipsNulls: boolean): Definition {
  const ofSorted = listed(
    (type) => ({ params: [type], result: type, end: (values) => values.at(which === 'last' ? -1 : 0)! }),
    skipsNulls,
  );
  return (args, order) => {
    if (args.length !== 1) return undefined;
    if (order.length > 0) return ofSorted(args, order);
    const { type } = args[0]!;
    const take = ([n, value]: string[], [m, next]: string[], use: Use): string =>
      `if (${which === 'last' ? `${m} > 0` : `${n} === 0`}) ${value} = ${kept(next!, type, use)}; ${n} += ${m};`;
    return {
      params: [type],
      result: type,
      slots: [COUNTER, { type, initial: 'null' }],
      skipsNullIn: skipsNulls ? [0] : [],
      update: (slots, [x], use) => take(slots, ['1', x!], use),
      merge: take,
      finish: ([n, value], use) => (which === 'single' ? `(${n} > 1 ? ${use(tooManyRows)}() : ${value})` : value!),
    };
  };
}

interface Listing {
  params: Type[];
  result: Type;
  /** Given at least one value. */
  end(values: Value[]): Value;
}

/** Keeps the values of the first argument, and in further lists those of the ORDER BY. Other arguments are literals. */
function listed(describe: (type: Type, literals: Value[]) => Listing | undefined, skipsNulls = true): Definition {
  return (args, order) => {
    const literals = args.slice(1).map(({ type, value }) => (value == null ? value : toJson(type)(value)));
    const listing = args[0] && !literals.includes(undefined) ? describe(args[0].type, literals as Value[]) : undefined;
    if (listing?.params.length !== args.length) return undefined;
    const types = [listing.params[0]!, ...order.map(({ type }) => type)];
    const comparators = order.map((key) => orderOf(key.type, key));
    const end = (values: Value[], ...keys: Value[][]): Value => {
      const compare = (a: number, b: number): number =>
        comparators.reduce((found, each, i) => found || each(keys[i]![a]!, keys[i]![b]!), 0);
      if (values.length === 0) return null;
      return listing.end(keys.length > 0 ? [...values.keys()].sort(compare).map((i) => values[i]!) : [...values]);
    };
    return {
      ...listing,
      slots: types.map((type) => ({ type: arrayOf(type), initial: '[]' })),
      skipsNullIn: skipsNulls ? [0] : [],
      grows: true,
      update: (lists, values, use) =>
        lists.map((list, i) => `${list}.push(${kept(values[i && i + literals.length]!, types[i]!, use)});`).join(' '),
      merge: (lists, others) =>
        lists.map((list, i) => `for (const each of ${others[i]}) ${list}.push(each);`).join(' '),
      finish: (lists, use) => `${use(end)}(${lists})`,
    };
  };
}

const collect = (skipsNulls: boolean): Definition =>
  listed((type) => ({ params: [type], result: arrayOf(type), end: (values) => values }), skipsNulls);

/** The least, if several tie. */
function commonest(values: Value[], type: Type): Value {
  const compare = comparatorOf(type);
  values.sort(compare);
  let [best, most, start] = [0, 0, 0];
  for (let i = 0; i < values.length; i++) {
    if (compare(values[i]!, values[start]!) !== 0) start = i;
    if (i - start > most) [best, most] = [start, i - start];
  }
  return values[best]!;
}

/** An array of fractions gives an array. A third argument is Hive's accuracy, which an exact answer does not need. */
function quantile(isContinuous: boolean, fixed?: number): Definition {
  return listed((type, literals) => {
    const [wanted = fixed] = literals;
    const fractions = [wanted].flat() as number[];
    if (literals.length > (fixed === undefined ? 2 : 0)) return undefined;
    if (!fractions.every((each) => typeof each === 'number' && each >= 0 && each <= 1)) return undefined;
    const interpolates = isContinuous && (fixed === undefined || (type.kind !== 'string' && !!asNumber(type)));
    if (interpolates && !asNumber(type)) return undefined;
    const element = interpolates ? DOUBLE : type;
    const end = (values: Value[]): Value => {
      const sorted = interpolates ? Float64Array.from(values as number[]).sort() : values.sort(comparatorOf(type));
      const found = fractions.map((fraction) =>
        interpolates
          ? interpolated(sorted as Float64Array, fraction)
          : sorted[Math.max(0, Math.ceil(fraction * sorted.length) - 1)]!,
      );
      return Array.isArray(wanted) ? found : found[0]!;
    };
    const rest = literals.map((each) => (Array.isArray(each) ? arrayOf(DOUBLE) : DOUBLE));
    return { params: [element, ...rest], result: Array.isArray(wanted) ? arrayOf(element) : element, end };
  });
}

function interpolated(sorted: Float64Array, fraction: number): number {
  const place = fraction * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(place)]!, sorted[Math.ceil(place)]!];
  return low === high ? low : low + (high - low) * (place - Math.floor(place));
}

/** Keeps the means and the sums of products of distances from them, which loses far less than sums of squares do. */
function moments(arity: number, end: (n: number, xx: number, xy: number, yy: number) => number | null): Definition {
  const merge = ([n, x, y, xx, xy, yy]: string[], [m, x2, y2, xx2, xy2, yy2]: string[]): string =>
    `if (${m} > 0) { const dx = ${x2} - ${x}, dy = ${y2} - ${y}, share = ${m} / (${n} + ${m}), weight = ${n} * share;
    ${xx} += ${xx2} + dx * dx * weight; ${xy} += ${xy2} + dx * dy * weight; ${yy} += ${yy2} + dy * dy * weight;
    ${x} += dx * share; ${y} += dy * share; ${n} += ${m}; }`;
  return (args) => {
    if (args.length !== arity || !args.every(({ type }) => asNumber(type))) return undefined;
    return {
      params: args.map(() => DOUBLE),
      result: DOUBLE,
      slots: [COUNTER, REAL, REAL, REAL, REAL, REAL],
      merge,
      update: (slots, values) => merge(slots, ['1', values[0]!, values.at(-1)!, '0', '0', '0']),
      finish: ([n, , , xx, xy, yy], use) => `${use(end)}(${n}, ${xx}, ${xy}, ${yy})`,
    };
  };
}

export const AGGREGATES = byName<Definition>({
  count,
  sum: total(false),
  'avg mean': total(true),
  min: extreme('<', 1),
  max: extreme('>', 1),
  'bool_and every': extreme('<', 1, BOOLEAN),
  bool_or: extreme('>', 1, BOOLEAN),
  'arg_min min_by': extreme('<', 2),
  'arg_max max_by': extreme('>', 2),
  any_value: pick('first', true),
  first: pick('first', false),
  last: pick('last', false),
  '(single)': pick('single', false),
  'array_agg list': collect(false),
  collect_list: collect(true),
  'string_agg group_concat listagg': listed((_, literals) => ({
    params: [STRING, ...literals.slice(0, 1).map(() => STRING)],
    result: STRING,
    end: (values) => (literals[0] === null ? null : values.join(String(literals[0] ?? ','))),
  })),
  mode: listed((type) => ({ params: [type], result: type, end: (values) => commonest(values, type) })),
  median: quantile(true, 0.5),
  'quantile_cont percentile_cont percentile percentile_approx approx_quantile': quantile(true),
  'quantile_disc quantile percentile_disc': quantile(false),
  'var_samp variance': moments(1, (n, xx) => (n > 1 ? xx / (n - 1) : null)),
  var_pop: moments(1, (n, xx) => (n > 0 ? xx / n : null)),
  'stddev_samp stddev std': moments(1, (n, xx) => (n > 1 ? Math.sqrt(xx / (n - 1)) : null)),
  stddev_pop: moments(1, (n, xx) => (n > 0 ? Math.sqrt(xx / n) : null)),
  covar_samp: moments(2, (n, _, xy) => (n > 1 ? xy / (n - 1) : null)),
  covar_pop: moments(2, (n, _, xy) => (n > 0 ? xy / n : null)),
  corr: moments(2, (n, xx, xy, yy) => (n > 0 ? xy / Math.sqrt(xx * yy) : null)),
});
