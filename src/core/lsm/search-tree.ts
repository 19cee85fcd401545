// A crit-bit tree over sorted entries. A binary search waits for memory at every key that it compares, and this finds
// the one key worth comparing by testing single bits. Node n stands for entry n, and for the first bit in which that
// key differs from the one before:
//
// 0                4         8          12
// | entry's offset | bit i32 | left i32 | right i32 |
// A child is a node's number, or ~n for entry n. Node 0 divides nothing, and its right child is the root.
//
// A byte counts as nine bits, of which the first says that the key has not ended. Bit b of byte i is number 16 i + b.
import { ENTRY_HEADER_BYTES, keyEndOf } from './entry.js';
import { type Key, sharedBytes } from './keys.js';

const NODE_BYTES = 16;
const BIT = 4;
const LEFT = 8;
const RIGHT = 12;

export function buildTree(view: DataView, entries: ArrayLike<number>): DataView {
  const tree = new DataView(new ArrayBuffer(entries.length * NODE_BYTES));
  tree.setInt32(0, entries[0]!, true);
  tree.setInt32(BIT, -1, true);
  tree.setInt32(RIGHT, ~0, true);
  const rightEdge = [0];
  for (let n = 1; n < entries.length; n++) {
    const before = entries[n - 1]!;
    const entry = entries[n]!;
    const bit = firstDifference(view, before, view, entry + ENTRY_HEADER_BYTES, keyEndOf(view, entry));
    let parent = rightEdge.pop()!;
    while (tree.getInt32(parent + BIT, true) > bit) parent = rightEdge.pop()!;
    const node = n * NODE_BYTES;
    tree.setInt32(node, entry, true);
    tree.setInt32(node + BIT, bit, true);
    tree.setInt32(node + LEFT, tree.getInt32(parent + RIGHT, true), true);
    tree.setInt32(node + RIGHT, ~n, true);
    tree.setInt32(parent + RIGHT, n, true);
    rightEdge.push(parent, node);
  }
  return tree;
}

export function entryInTree(tree: DataView, number: number): number {
  return tree.getInt32(number * NODE_BYTES, true);
}

/** The number of an entry whose key has the longest beginning in common with `key`. */
export function closestInTree(tree: DataView, { view, size }: Key): number {
  let child = tree.getInt32(RIGHT, true);
  while (child > 0) {
    const node = child * NODE_BYTES;
    child = tree.getInt32(node + LEFT + 4 * bitOf(view, size, tree.getInt32(node + BIT, true)), true);
  }
  return ~child;
}

/** The number of the first of `count` entries whose key is not before `key`, given the closest. */
export function lowerBoundInTree(tree: DataView, count: number, view: DataView, closest: number, key: Key) {
  const differing = firstDifference(view, entryInTree(tree, closest), key.view, 0, key.size);
  if (differing >> 4 === key.size) return closest;
  // All the entries below the first node that tests a later bit differ from `key` in the same way.
  let low = 0;
  let high = count;
  for (let child = tree.getInt32(RIGHT, true); child > 0; ) {
    const node = child * NODE_BYTES;
    const bit = tree.getInt32(node + BIT, true);
    if (bit > differing) break;
    const side = bitOf(key.view, key.size, bit);
    low += side * (child - low);
    high += (1 - side) * (child - high);
    child = tree.getInt32(node + LEFT + 4 * side, true);
  }
  return bitOf(key.view, key.size, differing) === 0 ? low : high;
}

function bitOf(key: DataView, size: number, bit: number): number {
  return (symbolAt(key, bit >> 4, size) >> (8 - (bit & 15))) & 1;
}

function symbolAt(view: DataView, at: number, end: number): number {
  return at < end ? 0x100 | view.getUint8(at) : 0;
}

/** Between an entry's key and another. For equal keys, a bit of the byte after their last. */
function firstDifference(view: DataView, entry: number, other: DataView, start: number, end: number): number {
  const keyStart = entry + ENTRY_HEADER_BYTES;
  const keyEnd = keyEndOf(view, entry);
  const shared = sharedBytes(view, keyStart, other, start, Math.min(keyEnd - keyStart, end - start));
  return (
    16 * shared + Math.clz32(symbolAt(view, keyStart + shared, keyEnd) ^ symbolAt(other, start + shared, end)) - 23
  );
}
