import { viewOf } from '../../base/bytes.js';
import { RecordBuilder } from '../../shuffle/records.js';
import { compareKeys } from '../../shuffle/wide-bytes.js';
import type { Shipment } from '../closures/shipment.js';
import { writeKey, writeReversedKey } from '../codec/keys.js';
import { ValueReader, writeValue } from '../codec/values.js';
import type { StepContext } from '../graph/step.js';
import { copyOf } from './elements.js';
import { BATCH_BYTES, BATCH_ELEMENTS, lastStep, restore } from './user-code.js';

export interface SortArgs {
  keyOf: Shipment;
  descending: boolean;
  /** Set if only so many of the first are wanted. */
  wanted?: number | undefined;
}

export const writeSorted = lastStep(async (input, { keyOf, descending, wanted }: SortArgs, context) => {
  const fn = restore<(element: unknown) => unknown>(keyOf, context);
  const write = descending ? writeReversedKey : writeKey;
  const leaders = wanted === undefined ? undefined : new Leaders(wanted);
  const out = new RecordBuilder(context.shuffle());
  for await (const batch of input) {
    for (let i = 0; i < batch.length; i++) {
      write(out, fn(batch[i]));
      if (leaders?.admits(out) === false) {
        out.position = out.start;
        continue;
      }
      out.endKey();
      writeValue(out, batch[i]);
      out.endRecord();
    }
  }
  out.flush();
});

/** The least keys so far, which show that most records cannot be among the first. */
class Leaders {
  private readonly keys: string[] = [];
  private bar: DataView | undefined;
  private barLength = 0;

  constructor(private readonly wanted: number) {}

  /** For the key that `out` has just written. */
  admits({ bytes, view, start, position }: RecordBuilder): boolean {
    if (this.bar && compareKeys(view, start, position, this.bar, 0, this.barLength) >= 0) return false;
    if (this.keys.push(bytes.toString('latin1', start, position)) > 2 * this.wanted) {
      this.keys.sort().length = this.wanted;
      const last = Buffer.from(this.keys.at(-1) ?? '', 'latin1');
      this.bar = viewOf(copyOf(last, 0, last.length));
      this.barLength = last.length;
    }
    return true;
  }
}

export function* readSorted(_: unknown, __: unknown, context: StepContext): Generator<unknown[]> {
  const values = new ValueReader();
  let batch: unknown[] = [];
  let bytes = 0;
  for (const cursor = context.read(); cursor.next(); ) {
    bytes += cursor.valueEnd - cursor.valueStart;
    if (batch.push(values.readAt(cursor, cursor.valueStart)) < BATCH_ELEMENTS && bytes < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  yield batch;
}
