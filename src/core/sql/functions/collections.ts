// Arrays and JSON. Subscripts count from 0, as in Hive.
import { stringifyJson } from '../../formats/json.js';
import { fieldOf, type Integer, plainText, type Row, type Value } from '../../formats/values.js';
import { valueError } from '../errors.js';
import { arrayOf, BIGINT, BOOLEAN, commonType, JSON_TYPE, STRING, type Type } from '../types.js';
import { toJson, tryParseJson } from './casts.js';
import { comparatorOf, orderOf } from './compare.js';
import {
  type Argument,
  type Definition,
  type Definitions,
  fn,
  type Implementation,
  type Resolved,
  remembering,
  sharedType,
} from './definition.js';
import { add, multiply } from './exact.js';
import { slice } from './strings.js';

const MAX_SEQUENCE = 10_000_000;
const PATH_STEP = /\.(?:"([^"]*)"|([^.[]+))|\[(?:(-?\d+|\*)|'([^']*)')\]/y;
const EVERY = Symbol('every element');

type Step = string | number | typeof EVERY;

const isRecord = (value: Value): value is Row =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);

function member(value: Value, key: string | Integer): Value {
  if (Array.isArray(value)) return typeof key === 'string' ? null : (value.at(Number(key)) ?? null);
  return isRecord(value) ? fieldOf(value, String(key)) : null;
}

/** `$.a.b[0]`, with `[*]` for every element. Text without the `$` is one key. */
function stepsOf(path: string): Step[] {
  if (!path.startsWith('$')) return [/^-?\d+$/.test(path) ? Number(path) : path];
  const steps: Step[] = [];
  for (PATH_STEP.lastIndex = 1; PATH_STEP.lastIndex < path.length; ) {
    const match = PATH_STEP.exec(path);
    if (!match) throw valueError(`${JSON.stringify(path)} is not a JSON path`, 'Write it like $.items[0].name.');
    steps.push(match[3] === '*' ? EVERY : match[3] ? Number(match[3]) : (match[1] ?? match[2] ?? match[4]!));
  }
  return steps;
}

function follow(value: Value, steps: readonly Step[], from = 0): Value {
  for (let i = from; i < steps.length && value !== null; i++) {
    const step = steps[i]!;
    if (step === EVERY) return Array.isArray(value) ? value.map((each) => follow(each, steps, i + 1)) : null;
    value = member(value, step);
  }
  return value;
}

/** What `[]`, or another function that takes a path, finds. */
export const memberOf = (value: Value, name: string, key: string | number): Value =>
  follow(value, name === '[]' ? [key] : stepsOf(String(key)));

/** Takes JSON or its text, then a path. Hive's functions give NULL for text that is not JSON, and the others fail. */
function atPath(
  result: Type,
  finish: (value: NonNullable<Value>) => Value,
  { isLenient = false, needsPath = true } = {},
): Definition {
  return (args) => {
    if (args.length > 2 || args.length < (needsPath ? 2 : 1)) return undefined;
    const parsesItself = isLenient && args[0]!.type.kind === 'string';
    const stepsFor = remembering(stepsOf, args[1]);
    const run = (document: Value, path = '$'): Value => {
      const found = follow(parsesItself ? (tryParseJson(document as string) ?? null) : document, stepsFor(path));
      return found === null ? null : finish(found);
    };
    return { params: [parsesItself ? STRING : JSON_TYPE, STRING].slice(0, args.length), result, run };
  };
}

/** JSON counts as an array of JSON. */
export function asArray(type: Type): (Type & { kind: 'array' }) | undefined {
  if (type.kind === 'array') return type;
  return type.kind === 'json' || type.kind === 'null' ? { kind: 'array', element: type } : undefined;
}

function ofArray(
  count: number,
  resolve: (element: Type, rest: readonly Argument[]) => Resolved | undefined,
): Definition {
  return (args) => {
    const array = args.length === count ? asArray(args[0]!.type) : undefined;
    return array && resolve(array.element, args.slice(1));
  };
}

const rearranged = (make: (element: Type) => Implementation): Definition =>
  ofArray(1, (element) => ({ params: [arrayOf(element)], result: arrayOf(element), run: make(element) }));

const subscript: Definition = (args) => {
  const [whole, key] = args.map(({ type }) => type);
  if (args.length !== 2 || !['string', 'integer', 'null'].includes(key!.kind)) return undefined;
  if (whole!.kind === 'array') return { params: [whole!, BIGINT], result: whole!.element, run: member };
  return whole!.kind === 'json' ? { params: [whole!, key!], result: JSON_TYPE, run: member } : undefined;
};

/** Of text or an array. `endsOf` turns the two other arguments into the ends that JavaScript's `slice` takes. */
function slicer(endsOf: (a: number, b: number) => [start: number, end: number]): Definition {
  const ends = (a: Integer, b: Integer) => endsOf(Number(a), Number(b));
  const ofText = fn('string integer integer -> string', (text: string, a: Integer, b: Integer) =>
    slice(text, ...ends(a, b)),
  );
  const ofList = ofArray(3, (element) => ({
    params: [arrayOf(element), BIGINT, BIGINT],
    result: arrayOf(element),
    run: (values: Value[], a: Integer, b: Integer) => values.slice(...ends(a, b)),
  }));
  return (args) => (args[0]?.type.kind === 'string' ? ofText : ofList)(args);
}

const fromOne = (position: number): number => (position > 0 ? position - 1 : position);

function sequence(first: Integer, last: Integer, step: Integer = 1): Integer[] {
  const length = Math.max(0, Math.floor(Number(BigInt(last) - BigInt(first)) / Number(step)) + 1);
  if (!(length <= MAX_SEQUENCE)) throw valueError(`a sequence cannot have more than ${MAX_SEQUENCE} elements`);
  return Array.from({ length }, (_, i) => add(first, multiply(i, step)));
}

const sizeOf = (value: Value): number =>
  Array.isArray(value) ? value.length : isRecord(value) ? Object.keys(value).length : 0;

const ARRAY_SIZE = ofArray(1, (element) => ({
  params: [element.kind === 'json' ? JSON_TYPE : arrayOf(element)],
  result: BIGINT,
  run: sizeOf,
}));

/** Of an array and a value, given the value's position from 1, or 0. */
const searching = (result: Type, finish: (position: number) => Value): Definition =>
  ofArray(2, (element, [sought]) => {
    const type = commonType(element, sought!.type);
    if (!type) return undefined;
    const compare = comparatorOf(type);
    const run = (values: Value[], value: Value): Value =>
      finish(values.findIndex((each) => each !== null && compare(each, value) === 0) + 1);
    return { params: [arrayOf(type), type], result, run };
  });

const ARRAY_CONTAINS = searching(BOOLEAN, (position) => position > 0);
const ARRAY_REVERSE = rearranged(() => (values: Value[]) => values.toReversed());

const concatenation: Definition = (args) => {
  const type = sharedType(args);
  return type?.kind === 'array'
    ? { params: args.map(() => type), result: type, run: (...lists: Value[][]) => lists.flat() }
    : undefined;
};

const firstInOrder = (descending: boolean): Definition =>
  ofArray(1, (element) => {
    const order = orderOf(element, { descending });
    const run = (values: Value[]): Value =>
      values.reduce((best, value) => (order(value, best) < 0 ? value : best), null);
    return { params: [arrayOf(element)], result: element, run };
  });

/** DuckDB's `map(keys, values)`. */
function zipped(type: Type): Resolved {
  const convert = toJson(type);
  const run = (keys: (string | null)[], values: Value[]): Value => {
    if (keys.length !== values.length || keys.includes(null)) throw valueError('a map needs a key for each value');
    return Object.fromEntries((convert(values) as Value[]).map((value, i) => [keys[i], value]));
  };
  return { params: [arrayOf(STRING), type], result: JSON_TYPE, run };
}

/** What functions of text do when their first argument is an array. */
export const ARRAY_OVERLOADS: Definitions = {
  'length len': ARRAY_SIZE,
  '|| concat': concatenation,
  contains: ARRAY_CONTAINS,
  reverse: ARRAY_REVERSE,
};

export const COLLECTIONS: Definitions = {
  '[]': subscript,
  element_at: (args) => {
    const resolved = subscript(args);
    const run = (whole: Value, key: string | number): Value => {
      if (!Array.isArray(whole) || typeof key !== 'number') return member(whole, key);
      return key === 0 ? null : member(whole, fromOne(key));
    };
    return resolved && { ...resolved, run };
  },
  'array list_value': (args) => {
    const element = sharedType(args);
    return (
      element && {
        params: args.map(() => element),
        result: arrayOf(element),
        run: (...values: Value[]) => values,
        takesNulls: true,
      }
    );
  },
  'list_slice array_slice': slicer((first, last) => [fromOne(first), last < 0 ? last + 1 || Infinity : last]),
  slice: slicer((first, length) => {
    if (first === 0 || length < 0)
      throw valueError('slice needs a start that is not 0, and a length that is not negative');
    return [fromOne(first), first < 0 && first + length >= 0 ? Infinity : fromOne(first) + length];
  }),
  'size cardinality array_length': ARRAY_SIZE,
  'array_contains list_contains': ARRAY_CONTAINS,
  array_position: searching(BIGINT, (position) => position || null),
  'array_concat list_concat': concatenation,
  'array_reverse list_reverse': ARRAY_REVERSE,
  'array_min list_min': firstInOrder(false),
  'array_max list_max': firstInOrder(true),
  flatten: ofArray(1, (element) =>
    element.kind === 'array'
      ? { params: [arrayOf(element)], result: element, run: (lists: Value[]) => lists.flatMap((list) => list ?? []) }
      : undefined,
  ),
  'sort_array array_sort list_sort': (args) => {
    const array = args[0] && asArray(args[0].type);
    if (!array || args.length > 2 || (args[1] && args[1].type.kind !== 'boolean')) return undefined;
    const run = (values: Value[], isAscending = true): Value[] =>
      values.toSorted(orderOf(array.element, { descending: !isAscending }));
    return { params: [array, BOOLEAN].slice(0, args.length), result: array, run };
  },
  array_distinct: rearranged(() => (values: Value[]) => [
    ...new Map(values.map((value) => [stringifyJson(value), value])).values(),
  ]),
  'sequence generate_series': fn('integer integer integer? -> integers', sequence),
  json_extract: atPath(JSON_TYPE, (value) => value),
  json_extract_string: atPath(STRING, plainText),
  get_json_object: atPath(STRING, plainText, { isLenient: true }),
  json_array_length: atPath(BIGINT, (value) => (Array.isArray(value) ? value.length : 0), { needsPath: false }),
  'json_keys map_keys': atPath(arrayOf(STRING), (value) => (isRecord(value) ? Object.keys(value) : []), {
    needsPath: false,
  }),
  map_values: atPath(arrayOf(JSON_TYPE), (value) => (isRecord(value) ? Object.values(value) : []), {
    needsPath: false,
  }),
  json_valid: fn('string -> boolean', (text: string) => tryParseJson(text) !== undefined),
  json: fn('json -> json', (value: Value) => value),
  to_json: (args) => {
    const convert = args.length === 1 ? toJson(args[0]!.type) : undefined;
    return convert && { params: [args[0]!.type], result: STRING, run: (value: Value) => stringifyJson(convert(value)) };
  },
  'json_object named_struct map': (args) => {
    if (args.length === 2 && args.every(({ type }) => type.kind === 'array')) return zipped(args[1]!.type);
    const params = args.map(({ type }, i) => (i % 2 ? type : STRING));
    const converts = params.map(toJson);
    const run = (...values: Value[]): Value => {
      const converted = values.map((value, i) => (value === null ? null : converts[i]!(value)!));
      return Object.fromEntries(
        converted.flatMap((key, i) => (i % 2 || key === null ? [] : [[key, converted[i + 1]]])),
      );
    };
    return args.length % 2 ? undefined : { params, result: JSON_TYPE, run, takesNulls: true };
  },
  str_to_map: fn('string string? string? -> json', (text: string, between = ',', within = ':') =>
    Object.fromEntries(
      text
        .split(between)
        .map((pair) => [
          pair.split(within, 1)[0],
          pair.includes(within) ? pair.slice(pair.indexOf(within) + within.length) : null,
        ]),
    ),
  ),
};
