// The operators of a flow. Each returns a new dataset and runs nothing; only the calls that return a promise do.
import { types } from 'node:util';
import { SengiError } from '../base/errors.js';
import { shellScript } from '../jobs/scripts/shell-script.js';
import { TRAVELS_AS, type Travel } from './closures/shipment.js';
import type { Key } from './codec/keys.js';
import { type Exchange, type ExchangeSpec, Pipeline, type Step } from './graph/pipeline.js';
import { planSave, type SaveOptions } from './save.js';
import type { Session } from './session.js';
import { gathered, partitionsFor, type Source, scattered, step } from './source.js';
import { elementsOf } from './steps/elements.js';
import { LEFT, type PairArgs, RIGHT } from './steps/groups.js';
import type { BroadcastArgs, JoinKind } from './steps/join.js';
import type { SortArgs } from './steps/sort.js';

/** Anything. Naming the empty tuple makes TypeScript infer `[word, 1]` as a pair and not as an array. */
export type Element = [] | NonNullable<unknown> | null | undefined;

export interface ShuffleOptions {
  /** Default: by the size of the input. */
  partitions?: number | undefined;
}

export interface SortOptions extends ShuffleOptions {
  descending?: boolean | undefined;
}

export interface JoinOptions<Kind extends JoinKind = JoinKind> extends ShuffleOptions {
  /** Which side's unmatched pairs are kept, with `undefined` for the other. Default: `inner`, neither. */
  kind?: Kind;
  /** Gives every worker the whole right side, which must be small, so that the left is not shuffled. */
  broadcast?: boolean;
}

type Pairs<K, V> = Dataset<readonly [K, V]>;
type Awaitable<T> = T | Promise<T>;
type Many<T> = Iterable<T> | AsyncIterable<T>;
type Joined<V, W, Kind> = [
  Kind extends 'right' | 'full' ? V | undefined : V,
  Kind extends 'left' | 'full' ? W | undefined : W,
];

const JOIN_KINDS = ['inner', 'left', 'right', 'full'];

/** Past this many, the first elements of a sort are found by sorting all. */
const MAX_LEADERS = 100_000;

export class Dataset<out T> {
  readonly #session: Session;
  readonly #plan: () => Promise<Source>;
  #source: Promise<Source> | undefined;
  /** A loop joins the same dataset again and again, and then it is shuffled once. */
  readonly #sides = new Map<string, Exchange>();
  /** Set on the result of `sortBy`. */
  #unsorted: { dataset: Dataset<T>; args: SortArgs } | undefined;

  /** @internal */
  constructor(session: Session, plan: () => Promise<Source>) {
    this.#session = session;
    this.#plan = plan;
  }

  /** @internal */
  get [TRAVELS_AS](): Travel {
    return { kind: 'never', what: 'a dataset', remedy: 'Join with it, or collect it first and use the array.' };
  }

  /** @internal */
  toJSON(): never {
    throw new SengiError('USAGE', 'the result holds a dataset, which has not been run', {
      remedy: 'Return the dataset alone, or await its `collect()` or `save(path)`.',
    });
  }

  /** @internal */
  source(): Promise<Source> {
    // Planned in a later turn, so that a long chain does not become a deep stack.
    this.#source ??= Promise.resolve().then(this.#plan);
    return this.#source;
  }

  map<U extends Element>(fn: (element: T) => Awaitable<U>): Dataset<U> {
    return this.#then(this.#stepOf('map', unary('map', fn)));
  }

  flatMap<U extends Element>(fn: (element: T) => Awaitable<Many<U> | null | undefined>): Dataset<U> {
    return this.#then(this.#stepOf('flatMap', unary('flatMap', fn)));
  }

  filter<U extends T>(fn: (element: T) => element is U): Dataset<U>;
  filter(fn: (element: T) => unknown): Dataset<T>;
  filter(fn: (element: T) => unknown): Dataset<T> {
    return this.#then(this.#stepOf('filter', unary('filter', fn)));
  }

  mapValues<K, V, U extends Element>(this: Pairs<K, V>, fn: (value: V) => Awaitable<U>): Dataset<[K, U]> {
    return this.#then(this.#stepOf('mapValues', fn));
  }

  /** For work that needs something set up once for many elements. */
  mapPartitions<U extends Element>(
    fn: (elements: AsyncIterable<T>, partition: number) => Awaitable<Many<U>>,
  ): Dataset<U> {
    return this.#then(this.#stepOf('mapPartitions', fn));
  }

  /** Runs a shell command on each partition's elements, as lines, and gives the lines that it prints. */
  pipe(command: string): Dataset<string> {
    return this.#then(step(`pipe ${command}`, 'pipe', shellScript('command', command, process.cwd())));
  }

  /** `fn` must give the same result however the values are grouped, since each task first folds its own. */
  reduceByKey<K extends Key, V>(this: Pairs<K, V>, fn: (a: V, b: V) => V, options?: ShuffleOptions): Dataset<[K, V]> {
    const reader = this.#stepOf('reduceByKey', synchronous('reduceByKey', fn));
    return this.#shuffled(step('combine by key', 'combinePairs', reader.code.args), reader, options);
  }

  /** Each key with its values in input order. With `fn`, they need not fit in memory: it goes through them once. */
  groupByKey<K extends Key, V>(this: Pairs<K, V>, options?: ShuffleOptions): Dataset<[K, V[]]>;
  groupByKey<K extends Key, V, U extends Element>(
    this: Pairs<K, V>,
    fn: (values: Iterable<V>, key: K) => U,
    options?: ShuffleOptions,
  ): Dataset<[K, U]>;
  groupByKey(first?: unknown, second?: ShuffleOptions): Dataset<unknown> {
    const hasFn = typeof first === 'function';
    const reader = hasFn
      ? this.#stepOf('groupByKey', synchronous('groupByKey', first))
      : step('groupByKey', 'groupByKey');
    return this.#shuffled(step('write pairs', 'writePairs', {}), reader, hasFn ? second : (first ?? {}));
  }

  /** Keeps one of each set of equal elements. Arrays and objects are equal if their members are. */
  distinct(options?: ShuffleOptions): Dataset<T> {
    return this.#shuffled(step('drop repeats', 'writeKeys'), step('distinct', 'readKeys'), options);
  }

  join<K extends Key, V, W, Kind extends JoinKind = 'inner'>(
    this: Pairs<K, V>,
    right: Pairs<K, W>,
    options: JoinOptions<Kind> = {},
  ): Dataset<[K, Joined<V, W, Kind>]> {
    checkDataset('join', right);
    const kind: JoinKind = options.kind ?? 'inner';
    if (!JOIN_KINDS.slice(0, options.broadcast ? 2 : 4).includes(kind)) {
      throw new SengiError('USAGE', `"${kind}" is not a kind of ${options.broadcast ? 'broadcast ' : ''}join`, {
        remedy: options.broadcast
          ? 'Use inner or left, with the small side on the right.'
          : `Use one of: ${JOIN_KINDS.join(', ')}.`,
      });
    }
    if (!options.broadcast)
      return this.#beside(right, { ...step(`join (${kind})`, 'join', kind), holdsMemory: true }, options);
    const args: BroadcastArgs = { id: this.#session.newId(), keepsLeft: kind === 'left' };
    return this.#derive(async ({ pipeline, bytes }) => {
      const from = (await right.source()).pipeline.exchange(step('broadcast', 'writeElements'), { by: 'task' });
      const probe = step(`join (${kind}) with the broadcast side`, 'broadcastJoin', args);
      return { pipeline: pipeline.pipe({ ...probe, reads: [{ kind: 'broadcast', from }], holdsMemory: true }), bytes };
    });
  }

  /** Each key of either side, with its values from both. */
  cogroup<K extends Key, V, W>(
    this: Pairs<K, V>,
    right: Pairs<K, W>,
    options?: ShuffleOptions,
  ): Dataset<[K, [V[], W[]]]> {
    checkDataset('cogroup', right);
    return this.#beside(right, step('cogroup', 'cogroup'), options);
  }

  /** A stable sort across all partitions. Elements with equal keys end up in the same one. */
  sortBy(keyOf: (element: T) => Key, options: SortOptions = {}): Dataset<T> {
    if (keyOf?.length === 2)
      throw new TypeError('sortBy takes a function from one element to its key, not a comparison of two');
    const args: SortArgs = {
      keyOf: this.#session.ship(synchronous('sortBy', keyOf)),
      descending: options.descending ?? false,
    };
    const writer = step('key by', 'writeSorted', args, args.keyOf);
    const sorted = this.#shuffled<T>(writer, step('sortBy', 'readSorted'), options, ranged);
    sorted.#unsorted = { dataset: this, args };
    return sorted;
  }

  /** These elements, and then those of each of the others. */
  union<U>(...others: Dataset<U>[]): Dataset<T | U> {
    for (const other of others) checkDataset('union', other);
    return new Dataset(this.#session, async () => {
      const sources: Source[] = [];
      for (const dataset of [this, ...others]) sources.push(await dataset.source());
      const bytes = sources.reduce((sum, source) => sum + source.bytes, 0);
      return { pipeline: Pipeline.union(sources.map((source) => source.pipeline)), bytes };
    });
  }

  /** The first elements. Straight after `sortBy`, they are found without sorting the rest. */
  limit(count: number): Dataset<T> {
    if (!Number.isInteger(count) || count < 0) throw new SengiError('USAGE', `cannot take ${count} elements`);
    const first = step(`limit ${count}`, 'limit', count);
    if (this.#unsorted === undefined || count > MAX_LEADERS) {
      return this.#derive(({ pipeline, bytes }) => ({ pipeline: gathered(pipeline.pipe(first)).pipe(first), bytes }));
    }
    const { dataset, args } = this.#unsorted;
    const writer = step(`keep the first ${count} by`, 'writeSorted', { ...args, wanted: count }, args.keyOf);
    return dataset.#shuffled(writer, step('sortBy', 'readSorted'), { partitions: 1 }, ranged).#then(first);
  }

  /** Computed once, when first needed, and then kept in the workers' memory as far as it fits. */
  cache(): Dataset<T> {
    const id = this.#session.newId();
    return this.#derive(({ pipeline, bytes }) => {
      const exchange = pipeline.exchange(step('cache', 'cacheElements', id), { by: 'task', keep: true });
      return { pipeline: exchange.read(step('cached', 'readCached', id)), bytes };
    });
  }

  collect(): Promise<T[]> {
    return this.#run(step('collect', 'collect'), (blocks: Uint8Array[][]) => blocks.flat().flatMap(elementsOf) as T[]);
  }

  take(count: number): Promise<T[]> {
    return this.limit(count).collect();
  }

  count(): Promise<number> {
    return this.#run(step('count', 'count'), (counts: number[]) => counts.reduce((a, b) => a + b, 0));
  }

  /** Folds all the elements into one, in order. Undefined if there are none. */
  async reduce<U>(this: Dataset<U>, fn: (a: U, b: U) => U): Promise<U | undefined> {
    const shipment = this.#session.ship(synchronous('reduce', fn));
    const partial = await this.#then<U>(step('reduce', 'fold', shipment, shipment)).collect();
    return partial.length === 0 ? undefined : partial.reduce((a, b) => fn(a, b));
  }

  /** Writes a directory with a part for each partition, a table, or for `-` standard output. */
  save(path: string, options: SaveOptions = {}): Promise<void> {
    const saving = this.source().then(async (source) => {
      const { pipeline, sink } = planSave(source.pipeline, path, { overwrite: this.#session.overwrites, ...options });
      await this.#session.run(pipeline, sink);
    });
    return this.#session.track(saving);
  }

  async #run<R, U>(last: Step, combine: (results: R[]) => U): Promise<U> {
    return combine((await this.#session.run((await this.source()).pipeline.pipe(last))) as R[]);
  }

  #stepOf(name: Parameters<typeof step>[1], fn: unknown): Step {
    if (typeof fn !== 'function') throw new TypeError(`${name} takes a function`);
    const shipment = this.#session.ship(fn);
    return step(name, name, shipment, shipment);
  }

  #derive<U>(change: (source: Source) => Awaitable<Source>): Dataset<U> {
    return new Dataset(this.#session, async () => change(await this.source()));
  }

  #then<U>(next: Step): Dataset<U> {
    return this.#derive(({ pipeline, bytes }) => ({ pipeline: pipeline.pipe(next), bytes }));
  }

  #shuffled<U>(writer: Step, reader: Step, options: ShuffleOptions | undefined, specOf = scattered): Dataset<U> {
    return this.#derive(({ pipeline, bytes }) => {
      const spec = specOf(bytes, partitionsFor(bytes, options?.partitions ?? this.#session.partitions));
      return { pipeline: pipeline.exchange(writer, spec).read(reader), bytes };
    });
  }

  /** Both sides go through shuffles that are alike, and are read as one with each key's right values first. */
  #beside<U>(right: Dataset<unknown>, reader: Step, options: ShuffleOptions | undefined): Dataset<U> {
    return this.#derive(async (leftSource) => {
      const rightSource = await right.source();
      // The greater and not the sum, which would grow with each round of a loop.
      const bytes = Math.max(leftSource.bytes, rightSource.bytes);
      const partitions = partitionsFor(bytes, options?.partitions ?? this.#session.partitions);
      const spec = scattered(bytes, partitions);
      const from = [right.#asSide(RIGHT, rightSource, spec), this.#asSide(LEFT, leftSource, spec)];
      return { pipeline: Pipeline.source({ ...reader, reads: [{ kind: 'partition', from }] }, partitions), bytes };
    });
  }

  #asSide(side: number, { pipeline }: Source, spec: ExchangeSpec): Exchange {
    const name = JSON.stringify([side, spec]);
    const writer = step(`write the ${side === LEFT ? 'left' : 'right'} side`, 'writePairs', {
      side,
    } satisfies PairArgs);
    if (!this.#sides.has(name)) this.#sides.set(name, pipeline.exchange(writer, spec));
    return this.#sides.get(name)!;
  }
}

/** These run while the shuffle's cursor stands still, so they must have finished when they return. */
function synchronous<F>(operator: string, fn: F): F {
  if (typeof fn !== 'function') throw new TypeError(`${operator} takes a function`);
  if (!types.isAsyncFunction(fn) && !types.isGeneratorFunction(fn)) return fn;
  throw new TypeError(`${operator} cannot take an async function or a generator; use one in a map before or after it`);
}

/** A function with a name may have optional parameters, but one written in place expects what arrays give. */
function unary<F>(operator: string, fn: F): F {
  if (typeof fn !== 'function' || fn.length < 2 || fn.name !== '') return fn;
  throw new TypeError(`${operator} gives its function only the element, and no index; write \`(element) => …\``);
}

function checkDataset(operator: string, other: unknown): void {
  if (!(other instanceof Dataset)) throw new TypeError(`${operator} takes a dataset; \`from(array)\` makes one`);
}

const ranged = (_bytes: number, partitions: number): ExchangeSpec => ({ by: 'range', partitions });
