// Finds a key's place among sorted bounds without comparing it to any of them in full. The bounds form a trie whose
// edges are key words; in each node a table over the span of its words narrows the search to one or two steps.
import { viewOf } from '../base/bytes.js';
import type { Partitioner } from './partitioner.js';
import { allocate, compareKeys, keyWord, WORD_BYTES } from './wide-bytes.js';

const CELLS_PER_WORD = 8;

/** Bucket `b` takes the keys from bound `b - 1` up to but not including bound `b`. */
export class RangePartitioner implements Partitioner {
  readonly buckets: number;
  private readonly view: DataView;
  private readonly root: TrieNode | undefined;

  /** `bounds` are in order. Repeats are allowed, and leave empty buckets. */
  constructor(bounds: readonly Uint8Array[]) {
    this.buckets = bounds.length + 1;
    const starts = [0];
    for (const bound of bounds) starts.push(starts.at(-1)! + bound.length);
    const bytes = allocate(starts.at(-1)!);
    for (const [i, bound] of bounds.entries()) bytes.set(bound, starts[i]);
    this.view = viewOf(bytes);
    this.root = bounds.length === 0 ? undefined : new TrieNode(this.view, starts, 0, bounds.length, 0);
  }

  bucketOf(view: DataView, keyStart: number, keyEnd: number): number {
    let position = keyStart;
    for (let node = this.root; node !== undefined; position += WORD_BYTES) {
      const { sharedStart, sharedEnd, words, firstBounds } = node;
      if (sharedEnd > sharedStart) {
        const end = position + sharedEnd - sharedStart;
        const order = compareKeys(view, position, Math.min(end, keyEnd), this.view, sharedStart, sharedEnd);
        if (order !== 0) return firstBounds[order < 0 ? 0 : words.length - 1]!;
        position = end;
      }
      const word = keyWord(view, position, keyEnd - position);
      const cell = Math.min(Math.max((word - words[0]!) * node.scale, 0), node.cells.length - 2) | 0;
      let low = node.cells[cell]!;
      // Two steps without a branch to mispredict settle nearly all.
      low += Number(words[low]! < word);
      low += Number(words[low]! < word);
      if (words[low]! < word) {
        for (let high = node.cells[cell + 1]!; low < high; ) {
          const middle = (low + high) >> 1;
          if (words[middle]! < word) low = middle + 1;
          else high = middle;
        }
      }
      if (words[low] !== word) return firstBounds[low]!;
      if (keyEnd - position <= WORD_BYTES) return firstBounds[low + 1]!;
      node = node.children[low];
    }
    return 0;
  }
}

/** The bounds from `from` up to `to`, which agree on their first `depth` bytes. */
class TrieNode {
  /** Further bytes that they all share. */
  readonly sharedStart: number;
  readonly sharedEnd: number;
  /** The distinct words that follow those, and then infinity. */
  readonly words: Float64Array;
  /** For each word the number of its first bound, and then `to`. */
  readonly firstBounds: Int32Array;
  /** For each word after which more follows. */
  readonly children: (TrieNode | undefined)[];
  /** For each cell the first word that falls in it or later. */
  readonly cells: Int32Array;
  readonly scale: number;

  constructor(view: DataView, starts: readonly number[], from: number, to: number, depth: number) {
    const lengthOf = (bound: number): number => starts[bound + 1]! - starts[bound]!;
    const byteOf = (bound: number, index: number): number => view.getUint8(starts[bound]! + index);
    let shared = depth;
    const limit = Math.min(lengthOf(from), lengthOf(to - 1));
    while (shared < limit && byteOf(from, shared) === byteOf(to - 1, shared)) shared++;
    this.sharedStart = starts[from]! + depth;
    this.sharedEnd = starts[from]! + shared;

    const words: number[] = [];
    const firstBounds: number[] = [];
    for (let bound = from; bound < to; bound++) {
      const word = keyWord(view, starts[bound]! + shared, lengthOf(bound) - shared);
      if (word === words.at(-1)) continue;
      words.push(word);
      firstBounds.push(bound);
    }
    this.words = Float64Array.from([...words, Infinity]);
    this.firstBounds = Int32Array.from([...firstBounds, to]);
    this.children = firstBounds.map((bound, i) =>
      lengthOf(bound) > shared + WORD_BYTES
        ? new TrieNode(view, starts, bound, this.firstBounds[i + 1]!, shared + WORD_BYTES)
        : undefined,
    );

    const cellCount = CELLS_PER_WORD * (words.length - 1) + 1;
    this.scale = (cellCount - 1) / (words.at(-1)! - words[0]! + 0.5);
    this.cells = new Int32Array(cellCount + 1).fill(words.length);
    for (let i = 0, cell = 0; i < words.length; i++) {
      const ownCell = Math.floor((words[i]! - words[0]!) * this.scale);
      while (cell <= ownCell) this.cells[cell++] = i;
    }
  }
}
