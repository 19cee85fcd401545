// Leads from a key to one of some frames that lie end to end. Each frame has a bound: a key after all of its own and
// not after any of the next frame's. Bounds are as short as that allows, so each has one byte more than the keys on
// its two sides share.
//
// 0           4            8
// | count i32 | shared i32 | word f64 × count | position f64 × (count + 1) | bound's end i32 × count | bounds |
//
// Little-endian. The keys that can lead to an index block all have their first `shared` bytes in common. A word is the
// six bytes of a bound after those, times eight, plus how many bytes it has left, up to seven. So words order as their
// bounds do, and a search seldom reads more than the words and positions, for which it waits on memory once.
import { viewOf } from '../base/bytes.js';
import { compareKeys, type Key, sharedBytes, wordAt } from './keys.js';
import type { Handle } from './sstable-format.js';

export const INDEX_FANOUT = 64;
const WORDS_AT = 8;
/** A word with this length does not hold the whole of its key. */
const LONG = 7;

/** What a search reads of a full index block. */
export const SEARCHED_BYTES = WORDS_AT + 8 * (2 * INDEX_FANOUT + 1);

export class IndexBlock {
  readonly count: number;

  constructor(
    private readonly view: DataView,
    private readonly at: number,
  ) {
    this.count = view.getInt32(at, true);
  }

  /** The first frame whose bound is after `key`, which must be within the bounds of the whole block. */
  find(key: Key): number {
    const { view, at } = this;
    const shared = view.getInt32(at + 4, true);
    const word = wordOf(key.view, shared, key.size);
    const isLong = key.size - shared >= LONG;
    let low = 0;
    for (let high = this.count - 1; low < high; ) {
      const middle = (low + high) >> 1;
      const other = view.getFloat64(at + WORDS_AT + 8 * middle, true);
      if (other === word && isLong ? this.compareBound(middle, key) > 0 : other > word) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  handle(number: number): Handle {
    const at = this.at + WORDS_AT + 8 * (this.count + number);
    const position = this.view.getFloat64(at, true);
    return { position, size: this.view.getFloat64(at + 8, true) - position };
  }

  compareBound(number: number, key: Key): number {
    return compareKeys(this.view, this.boundEnd(number - 1), this.boundEnd(number), key.view, 0, key.size);
  }

  bound(number: number): Buffer {
    const start = this.boundEnd(number - 1);
    return Buffer.from(this.view.buffer, this.view.byteOffset + start, this.boundEnd(number) - start);
  }

  private boundEnd(number: number): number {
    const ends = this.at + endsAt(this.count);
    return ends + 4 * this.count + (number < 0 ? 0 : this.view.getInt32(ends + 4 * number, true));
  }
}

/** No key before `lowest` will be looked for. `positions` are where each frame starts, and where the last ends. */
export function encodeIndex(lowest: Buffer, bounds: readonly Buffer[], positions: readonly number[]): Buffer {
  const count = bounds.length;
  const highest = bounds.at(-1)!;
  const shared = sharedBytes(viewOf(lowest), 0, viewOf(highest), 0, Math.min(lowest.length, highest.length));
  const boundsAt = endsAt(count) + 4 * count;
  const bytes = Buffer.concat([Buffer.allocUnsafe(boundsAt), ...bounds]);
  const view = viewOf(bytes);
  view.setInt32(0, count, true);
  view.setInt32(4, shared, true);
  for (let i = 0, start = boundsAt; i < count; i++) {
    const end = start + bounds[i]!.length;
    view.setFloat64(WORDS_AT + 8 * i, wordOf(view, start + shared, end), true);
    view.setInt32(endsAt(count) + 4 * i, end - boundsAt, true);
    start = end;
  }
  for (let i = 0; i <= count; i++) view.setFloat64(WORDS_AT + 8 * (count + i), positions[i]!, true);
  return bytes;
}

function endsAt(count: number): number {
  return WORDS_AT + 8 * (2 * count + 1);
}

function wordOf(view: DataView, start: number, end: number): number {
  return (wordAt(view, start, end) * 0x10000 + (wordAt(view, start + 4, end) >>> 16)) * 8 + Math.min(end - start, LONG);
}
