// Keys and values as Hadoop Streaming passes them on. A pair is a record that is a whole line: its key, and then as its
// value a separator, the value proper and a newline. A line that was cut and had no separator lacks that too.
import { viewOf } from '../../base/bytes.js';
import { KIB } from '../../base/units.js';
import { CARRIAGE_RETURN, dropCarriageReturns, type Lines, NEWLINE } from '../../formats/lines.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import { BATCH_RECORDS, Records } from '../../shuffle/records.js';
import { allocate, copyBytes, SLACK_BYTES } from '../../shuffle/wide-bytes.js';
import { Separator } from '../keys/fields.js';
import { parseLines } from '../streaming/line-records.js';

const BATCH_BYTES = 128 * KIB;

/** Each batch lies end to end in its buffer, and is good until the next is asked for. */
export interface Pairs {
  batches: AsyncIterable<Records> | Iterable<Records>;
  separator: Buffer;
}

/** Each key ends at its line's `fields`th separator. */
export function cutLines(blocks: AsyncIterable<Lines>, separator: Buffer, fields: number): Pairs {
  const finder = new Separator(separator);
  const isSimple = fields <= 1 && separator.length === 1;
  async function* batches(): AsyncGenerator<Records> {
    const batch = new Records();
    for await (const block of blocks) {
      const { bytes, end } = dropCarriageReturns(block);
      batch.use(bytes);
      for (let position = 0; position < end; ) {
        position = parseLines(batch, position, end, separator[0]!);
        if (!isSimple) moveKeyEnds(batch, finder, fields);
        yield batch;
      }
    }
  }
  return { batches: batches(), separator };
}

function moveKeyEnds({ view, bounds, count }: Records, finder: Separator, fields: number): void {
  for (let i = 0; i < 3 * count; i += 3) bounds[i + 1] = finder.findNth(view, bounds[i]!, bounds[i + 2]! - 1, fields);
}

/** The pairs, every one with `separator`. Those that have it already are not copied. */
export async function* respell(pairs: Pairs, separator: Buffer, { dropKeys = false } = {}): AsyncGenerator<Records> {
  const isSame = !dropKeys && pairs.separator.equals(separator);
  const writer = new PairWriter(separator);
  for await (const batch of pairs.batches) {
    if (isSame && hasEverySeparator(batch)) yield batch;
    else yield writer.copy(batch, pairs.separator.length, dropKeys);
  }
}

function hasEverySeparator({ bounds, count }: Records): boolean {
  for (let i = 0; i < 3 * count; i += 3) if (bounds[i + 1]! + 1 === bounds[i + 2]) return false;
  return true;
}

export const bytesOfBatch = ({ bytes, bounds, count }: Records): Buffer =>
  bytes.subarray(bounds[0], bounds[3 * count - 1]);

/** A key and a value as Java's classes see them, and how many times they come. */
export type TextPair = [key: string, value: string, count?: number];

export function* textsOfBatch({ bytes, bounds, count }: Records, separator: Buffer): Generator<TextPair> {
  for (let i = 0; i < 3 * count; i += 3) {
    const keyEnd = bounds[i + 1]!;
    yield [
      bytes.toString('utf8', bounds[i], keyEnd),
      bytes.toString('utf8', keyEnd + separator.length, bounds[i + 2]! - 1),
    ];
  }
}

export function* textsOfCursor(cursor: RecordCursor, separator: Buffer): Generator<TextPair> {
  for (let key = ''; cursor.advance(); ) {
    const { bytes, keyStart, keyEnd, valueStart, valueEnd, repeats } = cursor;
    if (!cursor.sameKey) key = bytes.toString('utf8', keyStart, keyEnd);
    yield [key, bytes.toString('utf8', valueStart + separator.length, valueEnd - 1), repeats + 1];
  }
}

/** Gathers pairs into batches. */
export class PairWriter {
  private readonly batch = new Records();
  private readonly separatorView: DataView;
  private position = 0;

  constructor(private readonly separator: Buffer) {
    this.batch.use(allocate(2 * BATCH_BYTES));
    this.separatorView = viewOf(Buffer.concat([separator, allocate(0)]));
  }

  copy({ view, bounds, count }: Records, separatorBytes: number, dropKeys: boolean): Records {
    this.clear();
    for (let i = 0; i < 3 * count; i += 3) {
      const keyEnd = bounds[i + 1]!;
      const end = bounds[i + 2]! - 1;
      this.add(view, dropKeys ? keyEnd : bounds[i]!, keyEnd, Math.min(end, keyEnd + separatorBytes), end);
    }
    return this.batch;
  }

  *fromTexts(texts: Iterable<TextPair>): Generator<Records> {
    for (const [key, value, count = 1] of texts) {
      for (let i = 0; i < count; i++) {
        this.reserve(3 * (key.length + value.length));
        this.endKey(this.batch.bytes.write(key, this.position));
        this.endValue(this.batch.bytes.write(value, this.position));
        if (this.isFull) yield* this.flush();
      }
    }
    yield* this.flush();
  }

  *fromCursor(cursor: RecordCursor, separatorBytes: number): Generator<Records> {
    while (cursor.next()) {
      this.add(cursor.view, cursor.keyStart, cursor.keyEnd, cursor.valueStart + separatorBytes, cursor.valueEnd - 1);
      if (this.isFull) yield* this.flush();
    }
    yield* this.flush();
  }

  /** Each line's key is where it starts. The block is at `offset`, and its first `skipped` bytes are in no value. */
  *fromLines({ bytes, end }: Lines, offset: number, skipped: number): Generator<Records> {
    const view = viewOf(bytes);
    for (let position = skipped; position < end; ) {
      const newline = bytes.indexOf(NEWLINE, position);
      const length = newline - position - Number(newline > position && bytes[newline - 1] === CARRIAGE_RETURN);
      const key = String(position === skipped ? offset : offset + position);
      this.reserve(key.length + length);
      this.endKey(this.batch.bytes.write(key, this.position, 'latin1'));
      copyBytes(view, position, length, this.batch.view, this.position);
      this.endValue(length);
      if (this.isFull) yield* this.flush();
      position = newline + 1;
    }
    yield* this.flush();
  }

  private get isFull(): boolean {
    return this.batch.count === BATCH_RECORDS || this.position >= BATCH_BYTES;
  }

  private *flush(): Generator<Records> {
    if (this.batch.count > 0) yield this.batch;
    this.clear();
  }

  private clear(): void {
    this.batch.count = this.position = 0;
  }

  private add(view: DataView, keyStart: number, keyEnd: number, valueStart: number, valueEnd: number): void {
    this.reserve(keyEnd - keyStart + valueEnd - valueStart);
    copyBytes(view, keyStart, keyEnd - keyStart, this.batch.view, this.position);
    this.endKey(keyEnd - keyStart);
    copyBytes(view, valueStart, valueEnd - valueStart, this.batch.view, this.position);
    this.endValue(valueEnd - valueStart);
  }

  private reserve(length: number): void {
    const needed = this.position + length + this.separator.length + 1;
    const old = this.batch.bytes;
    if (needed + SLACK_BYTES <= old.length) return;
    this.batch.use(allocate(Math.max(needed, 2 * this.position)));
    old.copy(this.batch.bytes, 0, 0, this.position);
  }

  private endKey(length: number): void {
    const { batch, separator } = this;
    batch.bounds[3 * batch.count] = this.position;
    this.position += length;
    batch.bounds[3 * batch.count + 1] = this.position;
    copyBytes(this.separatorView, 0, separator.length, batch.view, this.position);
    this.position += separator.length;
  }

  private endValue(length: number): void {
    const { batch } = this;
    this.position += length;
    batch.bytes[this.position++] = NEWLINE;
    batch.bounds[3 * batch.count++ + 2] = this.position;
  }
}
