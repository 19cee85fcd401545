// Counts short keys before they become records. Each key has one slot, and takes it from whichever key held it, whose
// count then leaves as one record with repeats. Keys are looked up a batch at a time, and nothing branches on what a
// slot holds, so the processor overlaps the look-ups.
//
// A slot is four integers: | the key, padded with zeros: 11 bytes | its length u8 | count |
import { HEAD_MASKS } from './partitioner.js';
import { BATCH_RECORDS, type RecordSink, Records } from './records.js';
import { allocate } from './wide-bytes.js';
import { hardlyRepeats } from './writer.js';

const KEY_BYTES = 11;
const SLOT_BITS = 16;
const BATCH_INTS = 4 * BATCH_RECORDS;

/** A count that reaches this bit leaves its slot, and starts again. */
const COUNT_BITS = 28;

export class CountCache {
  private isOpen = true;
  private readonly slots = new Int32Array(4 << SLOT_BITS);
  /** Its bytes are first the keys that wait, as slots; then the slots that they took; then those as records. */
  private readonly batch = new Records();
  private readonly bytes = allocate(4 * BATCH_INTS);
  private readonly ints = new Int32Array(this.bytes.buffer);
  private end = 0;
  private keys = 0;
  private misses = 0;

  /** Every record that `sink` is given has the one byte `value`. */
  constructor(
    private readonly sink: RecordSink,
    private readonly value: number,
  ) {
    this.batch.use(this.bytes);
    this.batch.isCounted = true;
  }

  /** False if the key is too long or the cache is closed. `view` ends in slack. */
  addBytes(view: DataView, start: number, length: number): boolean {
    if (length > KEY_BYTES || !this.isOpen) return false;
    const { ints, end } = this;
    ints[end] = view.getInt32(start, true) & HEAD_MASKS[4 * length]!;
    ints[end + 1] = view.getInt32(start + 4, true) & HEAD_MASKS[4 * length + 1]!;
    ints[end + 2] = (view.getInt32(start + 8, true) & HEAD_MASKS[4 * length + 2]!) | (length << 24);
    this.end = end + 4;
    if (end + 4 === BATCH_INTS) this.countBatch();
    return true;
  }

  /** Also false if the key is not ASCII. */
  addAscii(key: string): boolean {
    const { length } = key;
    if (length > KEY_BYTES || !this.isOpen) return false;
    const { ints, bytes, end } = this;
    ints[end] = ints[end + 1] = 0;
    ints[end + 2] = length << 24;
    let bits = 0;
    for (let i = 0; i < length; i++) {
      const unit = key.charCodeAt(i);
      bits |= unit;
      bytes[4 * end + i] = unit;
    }
    if (bits > 0x7f) return false;
    this.end = end + 4;
    if (end + 4 === BATCH_INTS) this.countBatch();
    return true;
  }

  /** Hands on every count. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.countBatch();
    if (this.keys === 0) return;
    for (let start = 0; start < this.slots.length; start += BATCH_INTS) {
      this.ints.set(this.slots.subarray(start, start + BATCH_INTS));
      this.handOn(BATCH_INTS);
    }
  }

  private countBatch(): void {
    const takenEnd = count(this.ints, this.end, this.slots);
    this.keys += this.end >> 2;
    this.misses += takenEnd >> 2;
    this.end = 0;
    this.handOn(takenEnd);
    if (hardlyRepeats(this.misses, this.keys)) this.close();
  }

  private handOn(end: number): void {
    this.batch.count = makeRecords(this.ints, end, this.value, this.batch);
    if (this.batch.count > 0) this.sink.add(this.batch);
  }
}

/** Counts the keys, and puts in their place the slots that they took, free ones too. Returns where those end. */
function count(keys: Int32Array, end: number, slots: Int32Array): number {
  let taken = 0;
  for (let key = 0; key < end; key += 4) {
    const a = keys[key]!;
    const b = keys[key + 1]!;
    const c = keys[key + 2]!;
    const hash = (Math.imul(a, 0x9e3779b1) + Math.imul(b, 0x85ebca6b) + Math.imul(c, 0xc2b2ae35)) | 0;
    const slot = (hash >>> (32 - SLOT_BITS)) << 2;
    const oldA = slots[slot]!;
    const oldB = slots[slot + 1]!;
    const oldC = slots[slot + 2]!;
    const oldCount = slots[slot + 3]!;
    const difference = (oldA ^ a) | (oldB ^ b) | (oldC ^ c) | (oldCount >> COUNT_BITS);
    const missMask = (difference | (0 - difference)) >> 31;
    keys[taken] = oldA;
    keys[taken + 1] = oldB;
    keys[taken + 2] = oldC;
    keys[taken + 3] = oldCount;
    taken += 4 & missMask;
    slots[slot] = a;
    slots[slot + 1] = b;
    slots[slot + 2] = c;
    slots[slot + 3] = (oldCount & ~missMask) + 1;
  }
  return taken;
}

/** Makes each slot in use a record where it lies, and returns how many those are. */
function makeRecords(slots: Int32Array, end: number, value: number, { bytes, bounds, repeats }: Records): number {
  let record = 0;
  for (let slot = 0; slot < end; slot += 4) {
    const slotCount = slots[slot + 3]!;
    const keyEnd = 4 * slot + (slots[slot + 2]! >> 24);
    bytes[keyEnd] = value;
    bounds[3 * record] = 4 * slot;
    bounds[3 * record + 1] = keyEnd;
    bounds[3 * record + 2] = keyEnd + 1;
    repeats[record] = slotCount - 1;
    record += (0 - slotCount) >>> 31;
  }
  return record;
}
