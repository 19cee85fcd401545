// Joins. Through a shuffle, each key's right values come first and are held, on disk if they are many, while its left
// values go by. A broadcast join looks each left key up in a table of the whole right side.
// A value that is in several results is copied for each, since a later function may change it.
import { SengiError } from '../../base/errors.js';
import { formatSize } from '../../base/units.js';
import { RecordBuilder } from '../../shuffle/records.js';
import type { Spool } from '../../shuffle/spool.js';
import { checkPair } from '../codec/bad-value.js';
import { identityOf } from '../codec/keys.js';
import { ValueReader, writeValue } from '../codec/values.js';
import type { StepContext } from '../graph/step.js';
import { decodeBlock } from './elements.js';
import { GroupReader } from './group-reader.js';
import { RIGHT, sideOf } from './groups.js';
import { BATCH_BYTES, BATCH_ELEMENTS, type Batches } from './user-code.js';

export type JoinKind = 'inner' | 'left' | 'right' | 'full';

/** Roughly how much more memory values take as objects than as stored. */
const EXPANSION = 8;
const UNMATCHED = [undefined];

export function* join(_: unknown, kind: JoinKind, context: StepContext): Generator<unknown[]> {
  const groups = new GroupReader(context.read(), context, 0, 1);
  const [keepsLeft, keepsRight] = [kind === 'left' || kind === 'full', kind === 'right' || kind === 'full'];
  let batch: unknown[] = [];
  let batchStart = bytesCopied;
  while (groups.nextGroup()) {
    const key = groups.key();
    let rights: unknown[] = [];
    const heldEnd = groups.bytesRead + context.memoryBytes / EXPANSION;
    while (groups.hasValue() && sideOf(groups) === RIGHT && groups.bytesRead < heldEnd) {
      rights.push(groups.value());
    }
    const spool = groups.hasValue() && sideOf(groups) === RIGHT ? spoolRights(groups, context) : undefined;
    if (!groups.hasValue() && !keepsRight) continue;
    if (rights.length === 0 && !spool) {
      if (!keepsLeft) continue;
      rights = UNMATCHED;
    }
    do {
      const left = groups.hasValue() ? groups.value() : undefined;
      const isLastLeft = !groups.hasValue();
      const hasOneRight = !spool && rights.length === 1;
      for (const right of spool ? allOf(rights, spool) : rights) {
        const values = [hasOneRight ? left : copyOfValue(left), isLastLeft ? right : copyOfValue(right)];
        batch.push([hasOneRight && isLastLeft ? key : copyOfValue(key), values]);
        if (batch.length < BATCH_ELEMENTS && groups.bytesRead + bytesCopied - batchStart < BATCH_BYTES) continue;
        yield batch;
        batch = [];
        batchStart = groups.bytesRead + bytesCopied;
      }
    } while (groups.hasValue());
  }
  yield batch;
}

function spoolRights(groups: GroupReader, { task }: StepContext): Spool {
  const spool = task.spool();
  const out = new RecordBuilder(spool);
  for (const { cursor } = groups; groups.hasValue() && sideOf(groups) === RIGHT; groups.skipValue()) {
    out.endKey();
    out.append(cursor.view, cursor.valueStart + 1, cursor.valueEnd);
    out.endRecord();
  }
  out.flush();
  return spool;
}

function* allOf(held: unknown[], spool: Spool): Generator<unknown> {
  yield* held;
  const values = new ValueReader();
  for (const cursor = spool.replay(); cursor.next(); ) yield values.readAt(cursor, cursor.valueStart);
}

export interface BroadcastArgs {
  /** Names the right side within the job. */
  id: number;
  keepsLeft: boolean;
}

/** The next task on this worker is likely to want the same. */
let lastTable: { id: number; rights: Map<unknown, unknown[]> } | undefined;

export async function* broadcastJoin(input: Batches, { id, keepsLeft }: BroadcastArgs, context: StepContext): Batches {
  if (lastTable?.id !== id) lastTable = { id, rights: buildTable(context) };
  const { rights } = lastTable;
  for await (const batch of input) {
    let joined: unknown[] = [];
    let batchStart = bytesCopied;
    for (const pair of batch) {
      checkPair(pair);
      const matches = rights.get(identityOf(pair[0])) ?? (keepsLeft ? UNMATCHED : []);
      for (const right of matches) {
        const [key, left] = matches.length > 1 ? (copyOfValue(pair) as unknown[]) : pair;
        if (joined.push([key, [left, copyOfValue(right)]]) < BATCH_ELEMENTS && bytesCopied - batchStart < BATCH_BYTES)
          continue;
        yield joined;
        joined = [];
        batchStart = bytesCopied;
      }
    }
    yield joined;
  }
}

function buildTable(context: StepContext): Map<unknown, unknown[]> {
  lastTable = undefined;
  if (context.inputBytes() > context.memoryBytes / 2) {
    const message = `the side to broadcast holds ${formatSize(context.inputBytes())}, too much for a worker's memory`;
    throw new SengiError('TOO_LARGE', message, { remedy: 'Join without `broadcast`, or raise --memory.' });
  }
  const table = new Map<unknown, unknown[]>();
  for (const cursor = context.read(); cursor.next(); ) {
    for (const pair of decodeBlock(cursor)) {
      checkPair(pair);
      const key = identityOf(pair[0]);
      if (!table.get(key)?.push(pair[1])) table.set(key, [pair[1]]);
    }
  }
  return table;
}

/** Roughly, and ever rising. It bounds batches, since one large value may be copied for each of many matches. */
let bytesCopied = 0;

function copyOfValue(value: unknown): unknown {
  bytesCopied++;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOfValue);
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    scratch.position = 0;
    writeValue(scratch, value);
    bytesCopied += scratch.position;
    return copies.readAt(scratch, 0);
  }
  const copy: Record<string, unknown> = { ...value };
  for (const name in copy) if (typeof copy[name] === 'object') copy[name] = copyOfValue(copy[name]);
  return copy;
}

const scratch = new RecordBuilder({ add: () => {} });
const copies = new ValueReader();
