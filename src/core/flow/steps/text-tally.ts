// Counts short keys before they become records. Each has one place in a table that stays in the processor's cache, and
// is sent on with its count when another key takes that place, so frequent keys are sent seldom.
import { viewOf } from '../../base/bytes.js';
import { LEADING_BYTES, mixWord } from '../../shuffle/partitioner.js';
import { allocate } from '../../shuffle/wide-bytes.js';

export const MAX_TALLIED_BYTES = 15;

// A place is | the key, padded with zeros | its length u8 |, as four integers. Its count is kept apart.
const PLACES = 16_384;

/** Up to this, a count is sent as so many ones: the shuffle keeps equal pairs for nothing, and others at a cost. */
const MAX_ONES = 4;
const MAX_COUNT = 0x3fffffff;

export class TextTally {
  private readonly bytes = allocate(16 * PLACES).fill(0);
  private readonly view = viewOf(this.bytes);
  private readonly counts = new Int32Array(PLACES);
  /** For each length, what keeps a key's bytes in each of the four integers. */
  private readonly masks = Int32Array.from(
    { length: 64 },
    (_, i) => LEADING_BYTES[Math.max(0, Math.min(4, (i >> 2) - 4 * (i & 3)))]!,
  );

  constructor(
    private readonly send: (bytes: Buffer, view: DataView, start: number, end: number, count: number) => void,
  ) {}

  /** `source` has 16 bytes to read from `start`. */
  add(source: DataView, start: number, length: number): void {
    const { view, counts, masks } = this;
    const a = source.getInt32(start, true) & masks[4 * length]!;
    const b = source.getInt32(start + 4, true) & masks[4 * length + 1]!;
    const c = source.getInt32(start + 8, true) & masks[4 * length + 2]!;
    const d = (source.getInt32(start + 12, true) & masks[4 * length + 3]!) | (length << 24);
    const place = mixWord(mixWord(a, d), b ^ Math.imul(c, 0x85ebca6b)) & (PLACES - 1);
    const at = 16 * place;
    const count = counts[place]!;
    const difference =
      (view.getInt32(at, true) ^ a) |
      (view.getInt32(at + 4, true) ^ b) |
      (view.getInt32(at + 8, true) ^ c) |
      (view.getInt32(at + 12, true) ^ d);
    if (difference === 0 && count < MAX_COUNT) {
      counts[place] = count + 1;
      return;
    }
    this.empty(place);
    view.setInt32(at, a, true);
    view.setInt32(at + 4, b, true);
    view.setInt32(at + 8, c, true);
    view.setInt32(at + 12, d, true);
    counts[place] = 1;
  }

  flush(): void {
    for (let place = 0; place < PLACES; place++) this.empty(place);
    this.counts.fill(0);
  }

  private empty(place: number): void {
    const count = this.counts[place]!;
    const each = count > MAX_ONES ? count : 1;
    for (let left = count; left > 0; left -= each)
      this.send(this.bytes, this.view, 16 * place, 16 * place + this.view.getUint8(16 * place + 15), each);
  }
}
