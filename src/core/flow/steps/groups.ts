// Steps on both sides of a shuffle by key.
import { PreCombiner } from '../../shuffle/pre-combiner.js';
import { RecordBuilder, type Records } from '../../shuffle/records.js';
import type { Shipment } from '../closures/shipment.js';
import { BadValueError, checkPair, MAX_DEPTH } from '../codec/bad-value.js';
import { identityOf, TUPLE, writeKey } from '../codec/keys.js';
import { writeValue } from '../codec/values.js';
import type { StepContext } from '../graph/step.js';
import { combining, GroupReader } from './group-reader.js';
import { isIterator } from './narrow.js';
import { PairWriter } from './pair-writer.js';
import { BATCH_BYTES, BATCH_ELEMENTS, lastStep, restore } from './user-code.js';

export interface PairArgs {
  /** For a join, the byte ahead of each value that says which side it is from. */
  side?: number;
}

type Reduce = (a: unknown, b: unknown) => unknown;

export const LEFT = 0;
export const RIGHT = 1;

export const writePairs = lastStep(async (input, { side }: PairArgs, context) => {
  const out = new RecordBuilder(context.shuffle());
  for await (const batch of input) {
    for (let i = 0; i < batch.length; i++) {
      const pair = batch[i];
      checkPair(pair);
      writeKey(out, pair[0]);
      out.endKey();
      if (side !== undefined) writeValue(out, side);
      writeValue(out, pair[1]);
      out.endRecord();
    }
  }
  out.flush();
});

/** Reduces each key's values as far as that is cheap before the shuffle. */
export const combinePairs = lastStep(async (input, shipment: Shipment, context) => {
  const reduce = restore<Reduce>(shipment, context);
  const shuffle = context.shuffle();
  const combiner = new PreCombiner(shuffle, combining(folding(reduce)));
  const totals = new RecordBuilder(shuffle);
  const writer = new PairWriter(combiner, { add: (counts) => reduceOnes(counts, reduce, totals) });
  for await (const batch of input) writeBatch(batch, writer);
  writer.finish();
  combiner.flush();
});

function writeBatch(pairs: unknown[], writer: PairWriter): void {
  for (let i = 0; i < pairs.length; i++) {
    const pair = pairs[i];
    checkPair(pair);
    writer.write(pair[0], pair[1]);
  }
}

function reduceOnes({ view, bounds, repeats, count }: Records, reduce: Reduce, out: RecordBuilder): void {
  for (let i = 0; i < count; i++) {
    let total: unknown = 1;
    for (let left = repeats[i]!; left > 0; left--) total = reduce(total, 1);
    out.append(view, bounds[3 * i]!, bounds[3 * i + 1]!);
    out.endKey();
    writeValue(out, total);
    out.endRecord();
  }
  out.flush();
}

/** Each element is a key. One that cannot be, such as a row, is stored beside a key that stands for it. */
export const writeKeys = lastStep(async (input, _: unknown, context) => {
  const shuffle = context.shuffle();
  const combiner = new PreCombiner(
    shuffle,
    combining((group) => group.value()),
  );
  const writer = new PairWriter(combiner, shuffle);
  for await (const batch of input) writeAsKeys(batch, writer);
  writer.finish();
  combiner.flush();
});

function writeAsKeys(elements: unknown[], writer: PairWriter): void {
  for (let i = 0; i < elements.length; i++) {
    const element = elements[i];
    const key = keyOf(element);
    writer.write(key, key === element ? 1 : element);
  }
}

/** The names of the last object, which the next is likely to have too: their sorted order, and their text in that. */
let lastNames = { given: [] as string[], order: [] as number[], text: '[]' };

/** What two elements share only if they are equal. A tuple's first member says what kind of element it stands for. */
function keyOf(element: unknown, depth = 0): unknown {
  if (element === undefined) return [];
  if (typeof element !== 'object' || element === null || element instanceof Date) return element;
  if (depth > MAX_DEPTH) throw new BadValueError(element, `a value may be nested ${MAX_DEPTH} deep at most`);
  if (Symbol.iterator in element) {
    const members = Array.from(element as unknown[], (member) => keyOf(member, depth + 1));
    const isUnordered = element instanceof Set || element instanceof Map;
    return [
      element.constructor.name,
      ...(isUnordered ? members.map((member) => identityOf([member])).sort() : members),
    ];
  }
  const names = Object.keys(element);
  if (names.length !== lastNames.given.length || names.some((name, i) => name !== lastNames.given[i])) {
    const order = [...names.keys()].sort((a, b) => (names[a]! < names[b]! ? -1 : 1));
    lastNames = { given: names, order, text: JSON.stringify(order.map((i) => names[i])) };
  }
  const { order, text } = lastNames;
  const values = Object.values(element);
  // The names go last, since the sort would have to pass over them in every key.
  const key: unknown[] = [null];
  for (const i of order) key.push(keyOf(values[i], depth + 1));
  key.push(text);
  return key;
}

export function readKeys(_: unknown, __: unknown, context: StepContext): Iterable<unknown[]> {
  return eachGroup(new GroupReader(context.read(), context), (group) =>
    group.cursor.bytes[group.cursor.keyStart] === TUPLE ? group.value() : group.key(),
  );
}

export function reduceByKey(_: unknown, reduce: Shipment, context: StepContext): Iterable<unknown[]> {
  const fold = folding(restore<Reduce>(reduce, context));
  return eachGroup(new GroupReader(context.read(), context), (group) => [group.key(), fold(group)]);
}

export function groupByKey(_: unknown, shipment: Shipment | undefined, context: StepContext): Iterable<unknown[]> {
  const fn = shipment ? restore<(values: Iterable<unknown>, key: unknown) => unknown>(shipment, context) : arrayOf;
  return eachGroup(new GroupReader(context.read(), context), (group) => {
    const key = group.key();
    const result = fn(group, key);
    // These would go on to read the values of later keys.
    if (result instanceof Promise || isIterator(result))
      throw new BadValueError(result, 'the function must use the values before it returns');
    return [key, result];
  });
}

export function cogroup(_: unknown, __: unknown, context: StepContext): Iterable<unknown[]> {
  return eachGroup(new GroupReader(context.read(), context, 0, 1), (group) => {
    const key = group.key();
    const sides: unknown[][] = [[], []];
    while (group.hasValue()) sides[sideOf(group)]!.push(group.value());
    return [key, sides];
  });
}

export const sideOf = ({ cursor }: GroupReader): number => cursor.bytes[cursor.valueStart]!;

function arrayOf(values: Iterable<unknown>): unknown[] {
  const array: unknown[] = [];
  for (const value of values) array.push(value);
  return array;
}

function folding(reduce: Reduce): (group: GroupReader) => unknown {
  return (group) => {
    let total = group.value();
    while (group.hasValue()) total = reduce(total, group.value());
    return total;
  };
}

function* eachGroup(groups: GroupReader, elementOf: (group: GroupReader) => unknown): Generator<unknown[]> {
  let batch: unknown[] = [];
  while (groups.nextGroup()) {
    if (batch.push(elementOf(groups)) < BATCH_ELEMENTS && groups.bytesRead < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    groups.bytesRead = 0;
  }
  yield batch;
}
