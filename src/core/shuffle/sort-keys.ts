// The one sort. It is stable, and it moves numbers, never records: each key is stood in for by a word made of its next
// six bytes. A range is spread over buckets in proportion to where each word lies between the range's least and
// greatest, which adapts to any alphabet; small buckets are finished by insertion. Keys whose words tie are sorted
// again by their next word, after skipping whatever prefix they all share.
import { compareKeys, keyWord, WORD_BYTES } from './wide-bytes.js';

/** Working space that the sort needs for each key. */
export const SORT_BYTES_PER_KEY = 24;

const INSERTION_KEYS = 12;
const MAX_BUCKETS = 8192;

// Of the range being spread: each bucket's size, then start, then end; the large buckets; and the least word, the
// greatest, and the buckets per unit between them.
const bucketEnds = new Int32Array(MAX_BUCKETS);
const largeBuckets = new Int32Array(MAX_BUCKETS);
const span = new Float64Array(3);

export class KeySorter {
  /** Key numbers, filled in by the caller. Key `k` is the bytes from `bounds[k]` to `bounds[k + 1]`. */
  readonly order: Int32Array;
  /** Free for the caller to use between sorts. */
  readonly spareOrder: Int32Array;
  private readonly words: Float64Array;
  private readonly spareWords: Float64Array;
  /** Ranges still to sort, as (start, end, depth). A depth `d` whose words are already loaded is held as `~d`. */
  private readonly pending: number[] = [];

  /** `space` starts at a multiple of eight, and holds SORT_BYTES_PER_KEY for each of `count` keys. */
  constructor(
    private readonly view: DataView,
    private readonly bounds: Int32Array,
    count: number,
    space: Uint8Array,
  ) {
    const { buffer, byteOffset } = space;
    this.words = new Float64Array(buffer, byteOffset, count);
    this.spareWords = new Float64Array(buffer, byteOffset + 8 * count, count);
    this.order = new Int32Array(buffer, byteOffset + 16 * count, count);
    this.spareOrder = new Int32Array(buffer, byteOffset + 20 * count, count);
  }

  /** Sorts `order` from `from` up to `to`. A key `k` that equals the one before it is left as `~k`. */
  sort(from: number, to: number): void {
    const pending = this.pending;
    if (to - from > 1 && !this.markIfInOrder(from, to)) pending.push(from, to, 0);
    while (pending.length > 0) {
      let depth = pending.pop()!;
      const end = pending.pop()!;
      const start = pending.pop()!;
      if (depth < 0) {
        depth = ~depth;
      } else {
        depth += this.sharedLength(start, end, depth);
        this.loadWords(start, end, depth);
      }
      if (end - start <= INSERTION_KEYS) this.finish(start, end, depth);
      else this.spread(start, end, depth);
    }
  }

  /** Input often comes sorted. Keys that are not are usually found out within the first few. */
  private markIfInOrder(start: number, end: number): boolean {
    const { view, bounds, order, spareOrder } = this;
    for (let i = start + 1; i < end; i++) {
      const before = order[i - 1]!;
      const key = order[i]!;
      const sign = compareKeys(view, bounds[before]!, bounds[before + 1]!, view, bounds[key]!, bounds[key + 1]!);
      if (sign > 0) return false;
      spareOrder[i] = sign === 0 ? ~key : key;
    }
    order.set(spareOrder.subarray(start + 1, end), start + 1);
    return true;
  }

  /** How many bytes past `depth` all keys of the range share, rounded down to a multiple of four. */
  private sharedLength(start: number, end: number, depth: number): number {
    const { view, bounds, order } = this;
    const first = bounds[order[start]!]! + depth;
    let shared = (bounds[order[start]! + 1]! - first) & ~3;
    for (let i = end - 1; i > start && shared > 0; i--) {
      const other = bounds[order[i]!]! + depth;
      const limit = Math.min(shared, (bounds[order[i]! + 1]! - other) & ~3);
      shared = 0;
      while (shared < limit && view.getInt32(first + shared, true) === view.getInt32(other + shared, true)) shared += 4;
    }
    return shared;
  }

  private loadWords(start: number, end: number, depth: number): void {
    const { view, bounds, order, words } = this;
    for (let i = start; i < end; i++) {
      const key = order[i]!;
      const position = bounds[key]! + depth;
      words[i] = keyWord(view, position, bounds[key + 1]! - position);
    }
  }

  // From here on each loop has a function to itself. V8 compiles a long loop while it runs, and would throw that code
  // out again on every call if it went on to statements that had not run yet.

  private spread(start: number, end: number, depth: number): void {
    this.findSpan(start, end);
    if (span[0] === span[1]) {
      this.breakTie(start, end, depth);
      return;
    }
    const buckets = Math.min(MAX_BUCKETS, end - start);
    span[2] = (buckets - 1) / (span[1]! - span[0]!);
    bucketEnds.fill(0, 0, buckets);
    this.countBuckets(start, end);
    const largeCount = placeBuckets(start, buckets);
    this.moveToBuckets(start, end);
    this.visitBuckets(start, end, largeCount, depth);
  }

  private findSpan(start: number, end: number): void {
    const words = this.words;
    span[0] = span[1] = words[start]!;
    for (let i = start + 1; i < end; i++) {
      const word = words[i]!;
      if (word < span[0]!) span[0] = word;
      if (word > span[1]!) span[1] = word;
    }
  }

  private countBuckets(start: number, end: number): void {
    const { order, words, spareOrder, spareWords } = this;
    const least = span[0]!;
    const scale = span[2]!;
    for (let i = start; i < end; i++) {
      const word = words[i]!;
      spareWords[i] = word;
      spareOrder[i] = order[i]!;
      bucketEnds[((word - least) * scale) | 0]!++;
    }
  }

  private moveToBuckets(start: number, end: number): void {
    const { order, words, spareOrder, spareWords } = this;
    const least = span[0]!;
    const scale = span[2]!;
    for (let i = start; i < end; i++) {
      const word = spareWords[i]!;
      const place = bucketEnds[((word - least) * scale) | 0]!++;
      words[place] = word;
      order[place] = spareOrder[i]!;
    }
  }

  /** Queues the large buckets, and finishes each stretch of small ones between them in one pass. */
  private visitBuckets(start: number, end: number, largeCount: number, depth: number): void {
    for (let i = 0, stretchStart = start; i <= largeCount; i++) {
      const bucket = i < largeCount ? largeBuckets[i]! : -1;
      const stretchEnd = bucket < 0 ? end : bucket === 0 ? start : bucketEnds[bucket - 1]!;
      if (stretchEnd - stretchStart > 1) this.finish(stretchStart, stretchEnd, depth);
      if (bucket < 0) return;
      stretchStart = bucketEnds[bucket]!;
      this.pending.push(stretchEnd, stretchStart, ~depth);
    }
  }

  /** Sorts a range in which no word is far from its place. */
  private finish(start: number, end: number, depth: number): void {
    this.insert(start, end);
    this.breakTies(start, end, depth);
  }

  private insert(start: number, end: number): void {
    const { order, words } = this;
    for (let i = start + 1; i < end; i++) {
      const word = words[i]!;
      if (word >= words[i - 1]!) continue;
      const key = order[i]!;
      let place = i;
      do {
        words[place] = words[place - 1]!;
        order[place] = order[place - 1]!;
        place--;
      } while (place > start && words[place - 1]! > word);
      words[place] = word;
      order[place] = key;
    }
  }

  private breakTies(start: number, end: number, depth: number): void {
    const words = this.words;
    for (let i = start + 1; i < end; i++) {
      if (words[i] !== words[i - 1]) continue;
      const tieStart = i - 1;
      while (i < end && words[i] === words[tieStart]) i++;
      this.breakTie(tieStart, i, depth);
    }
  }

  private breakTie(start: number, end: number, depth: number): void {
    const { order, bounds } = this;
    const moreFollows = bounds[order[start]! + 1]! - bounds[order[start]!]! > depth + WORD_BYTES;
    if (moreFollows) this.pending.push(start, end, depth + WORD_BYTES);
    else for (let i = start + 1; i < end; i++) order[i] = ~order[i]!;
  }
}

/** Turns the buckets' sizes into their starts, lists the large ones, and returns how many those are. */
function placeBuckets(start: number, buckets: number): number {
  let largeCount = 0;
  for (let bucket = 0, position = start; bucket < buckets; bucket++) {
    const size = bucketEnds[bucket]!;
    if (size > INSERTION_KEYS) largeBuckets[largeCount++] = bucket;
    bucketEnds[bucket] = position;
    position += size;
  }
  return largeCount;
}
