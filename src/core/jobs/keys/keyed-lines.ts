// Lines whose order is not that of their leading bytes. Each travels whole, as the value of a key that is made from it:
//
// key: as a KeyWriter writes it     value: | the length of the line's own key, u32, if that is kept | the line |
import { viewOf } from '../../base/bytes.js';
import { RecordCursor } from '../../shuffle/cursor.js';
import { RecordBuilder, type RecordSink, type Records } from '../../shuffle/records.js';
import { allocate, compareKeys, copyBytes } from '../../shuffle/wide-bytes.js';
import { skipFields } from './sort-fields.js';

const LENGTH_BYTES = 4;

export interface KeyWriter {
  write(view: DataView, start: number, end: number, builder: RecordBuilder): void;
}

/** Takes lines as records. It makes keys from their own keys, and then keeps the length of those, or from whole lines. */
export class KeyedLineSink implements RecordSink {
  private readonly builder: RecordBuilder;

  constructor(
    next: RecordSink,
    private readonly keys: KeyWriter,
    private readonly from: 'key' | 'line',
  ) {
    this.builder = new RecordBuilder(next);
  }

  add({ view, bounds, count }: Records): void {
    const { builder, keys } = this;
    const isFromKey = this.from === 'key';
    for (let i = 0; i < 3 * count; i += 3) {
      const start = bounds[i]!;
      const keyEnd = bounds[i + 1]!;
      const end = bounds[i + 2]!;
      keys.write(view, start, isFromKey ? keyEnd : end - 1, builder);
      builder.endKey();
      if (isFromKey) {
        builder.reserve(LENGTH_BYTES);
        builder.view.setInt32(builder.position, keyEnd - start, true);
        builder.position += LENGTH_BYTES;
      }
      builder.append(view, start, end);
      builder.endRecord();
    }
    builder.flush();
  }
}

/**
 * Gives the lines back. With `groupTerminators`, the keys were made from whole lines, and two count as the same if
 * their leading sort fields are. Without, the lines' own keys are compared.
 */
export class KeyedLineCursor extends RecordCursor {
  private last = viewOf(allocate(0));
  private lastLength = -1;
  private lastCapacity = 0;

  constructor(
    private readonly keyed: RecordCursor,
    private readonly groupTerminators?: Uint8Array,
  ) {
    super();
  }

  advance(): boolean {
    const { keyed, groupTerminators } = this;
    if (!keyed.advance()) return false;
    this.pointAt(keyed);
    const { view, keyStart, keyEnd, valueStart } = keyed;
    if (groupTerminators) {
      this.keyStart = this.keyEnd = valueStart;
      this.sameKey ||= this.isRepeated(view, keyStart, skipFields(groupTerminators, view, keyStart, keyEnd));
    } else {
      this.keyStart = valueStart + LENGTH_BYTES;
      this.keyEnd = this.valueStart = this.keyStart + view.getInt32(valueStart, true);
      this.sameKey = this.isRepeated(view, this.keyStart, this.keyEnd);
    }
    return true;
  }

  private isRepeated(view: DataView, start: number, end: number): boolean {
    const length = end - start;
    if (length === this.lastLength && compareKeys(view, start, end, this.last, 0, length) === 0) return true;
    if (length > this.lastCapacity) {
      this.lastCapacity = 2 * length;
      this.last = viewOf(allocate(this.lastCapacity));
    }
    copyBytes(view, start, length, this.last, 0);
    this.lastLength = length;
    return false;
  }
}
