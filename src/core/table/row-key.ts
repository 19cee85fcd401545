import { viewOf } from '../base/bytes.js';
import { MAX_KEY_BYTES } from '../lsm/entry.js';
import { copyWords, type Key } from '../lsm/keys.js';
import type { Bytes } from './api.js';
import { checkRowSize, fieldEnd, MAX_ROW_BYTES, toBuffer, writeField } from './cell-key.js';

/** The range of one row's keys, in buffers that are used again for the next row. */
export class RowKey {
  private readonly bytes = Buffer.alloc(MAX_KEY_BYTES);
  readonly start: Key = { view: viewOf(this.bytes), size: 0 };
  private readonly after: Key = { view: viewOf(Buffer.alloc(this.bytes.length)), size: 0 };

  set(row: Bytes): this {
    const surelyFits = typeof row === 'string' && row.length > 0 && 3 * row.length <= MAX_ROW_BYTES;
    if (!surelyFits) checkRowSize((row instanceof Uint8Array ? row : toBuffer(row)).length);
    this.start.size = writeField(row, 0, this.bytes, 0);
    return this;
  }

  /** To the row of the key that starts there. */
  setEncoded(view: DataView, keyStart: number): this {
    this.start.size = fieldEnd(view, keyStart) - keyStart;
    copyWords(view, keyStart, this.start.view, 0, this.start.size);
    return this;
  }

  /** Narrows the range to a family or column, as `encodeColumn` gives it. */
  narrow(column: Key): void {
    const { start } = this;
    const size = Math.min(column.size, MAX_KEY_BYTES - start.size); // No stored key is nearly as long.
    copyWords(column.view, 0, start.view, start.size, size);
    start.size += size;
  }

  get end(): Key {
    const { start, after } = this;
    copyWords(start.view, 0, after.view, 0, start.size);
    after.view.setUint8(start.size - 1, 1);
    after.size = start.size;
    return after;
  }
}
