// Sorts a few bytes of key at a time. Each pass packs four bytes with the entry's offset into a 64-bit number and leaves
// the sorting to the engine's native code, which is fast even in a process too young to have compiled anything. A range
// that is long enough to pay for compiling is radix sorted by eight bytes instead.
import { ENTRY_HEADER_BYTES, keyEndOf } from './entry.js';
import { compareKeys, sharedBytes, wordAt } from './keys.js';

/** So few are faster sorted by comparing them. */
const FEW = 8;
const MANY = 32_768;
const REPLACED = 0xffffffff;

/** Orders entries, given by rising offset, by their keys. Of those with one key it keeps the last. */
export function sortEntries(view: DataView, offsets: ArrayLike<number>): Uint32Array {
  const entries = Uint32Array.from(offsets);
  if (entries.length <= FEW)
    return entries.subarray(0, entries.length - insertionSort(view, entries, 0, entries.length));
  const packed = new BigUint64Array(entries.length);
  const halves = new Uint32Array(packed.buffer);
  // Ranges of `entries` whose keys, padded with zeros, agree before `depth`.
  const ties = [0, entries.length, 0];
  let replaced = 0;
  while (ties.length > 0) {
    const agreed = ties.pop()!;
    const end = ties.pop()!;
    const start = ties.pop()!;
    const depth = end - start > FEW ? firstDifference(view, entries, start, end, agreed) : -1;
    if (depth < 0) {
      replaced += insertionSort(view, entries, start, end);
      continue;
    }
    if (end - start >= MANY) {
      radixSort(view, entries.subarray(start, end), depth, (from, to) =>
        ties.push(start + from, start + to, depth + 8),
      );
      continue;
    }
    pack(view, entries, start, end, depth, halves);
    packed.subarray(start, end).sort();
    for (let i = start, tie = start; i < end; i++) {
      entries[i] = halves[2 * i]!;
      if (i + 1 < end && halves[2 * i + 3] === halves[2 * i + 1]) continue;
      if (i > tie) ties.push(tie, i + 1, depth + 4);
      tie = i + 1;
    }
  }
  return replaced > 0 ? entries.filter((entry) => entry !== REPLACED) : entries;
}

/** Stable. `onTie` is told of each range that agrees on the eight bytes from `depth`. */
function radixSort(view: DataView, entries: Uint32Array, depth: number, onTie: (from: number, to: number) => void) {
  // Three numbers for each: the entry, and the high and low words of its key.
  let items = loadItems(view, entries, depth);
  let spare: Int32Array = new Int32Array(items.length);
  for (let digit = 0; digit < 4; digit++) {
    if (distribute(items, spare, 2 - (digit >> 1), 16 * (digit & 1))) [items, spare] = [spare, items];
  }
  storeItems(items, entries, onTie);
}

function loadItems(view: DataView, entries: Uint32Array, depth: number): Int32Array {
  const items = new Int32Array(3 * entries.length);
  for (let i = 0; i < entries.length; i++) {
    const entry = entries[i]!;
    const keyEnd = keyEndOf(view, entry);
    items[3 * i] = entry;
    items[3 * i + 1] = wordAt(view, entry + ENTRY_HEADER_BYTES + depth, keyEnd);
    items[3 * i + 2] = wordAt(view, entry + ENTRY_HEADER_BYTES + depth + 4, keyEnd);
  }
  return items;
}

/** Orders the items into `target` by 16 bits of one word, unless all have the same. */
function distribute(items: Int32Array, target: Int32Array, word: number, shift: number): boolean {
  const starts = new Int32Array(0x10001);
  for (let i = word; i < items.length; i += 3) starts[((items[i]! >>> shift) & 0xffff) + 1]! += 3;
  if (starts[((items[word]! >>> shift) & 0xffff) + 1] === items.length) return false;
  for (let digit = 1; digit < starts.length; digit++) starts[digit]! += starts[digit - 1]!;
  for (let i = 0; i < items.length; i += 3) {
    const digit = (items[i + word]! >>> shift) & 0xffff;
    const at = starts[digit]!;
    starts[digit] = at + 3;
    target[at] = items[i]!;
    target[at + 1] = items[i + 1]!;
    target[at + 2] = items[i + 2]!;
  }
  return true;
}

function storeItems(items: Int32Array, entries: Uint32Array, onTie: (from: number, to: number) => void): void {
  for (let i = 0, tie = 0; i < entries.length; i++) {
    entries[i] = items[3 * i]!;
    if (i + 1 < entries.length && items[3 * i + 4] === items[3 * i + 1] && items[3 * i + 5] === items[3 * i + 2])
      continue;
    if (i > tie) onTie(tie, i + 1);
    tie = i + 1;
  }
}

function pack(view: DataView, entries: Uint32Array, start: number, end: number, depth: number, halves: Uint32Array) {
  for (let i = start; i < end; i++) {
    const entry = entries[i]!;
    halves[2 * i] = entry;
    halves[2 * i + 1] = wordAt(view, entry + ENTRY_HEADER_BYTES + depth, keyEndOf(view, entry));
  }
}

/** A depth from `agreed` on before which the keys are all alike, or -1 if every key has ended by then. */
function firstDifference(view: DataView, entries: Uint32Array, start: number, end: number, agreed: number): number {
  const skip = ENTRY_HEADER_BYTES + agreed;
  const first = entries[start]!;
  let shared = Math.max(0, keyEndOf(view, first) - first - skip);
  let longest = shared;
  for (let i = start + 1; i < end && (shared > 0 || longest <= 0); i++) {
    const entry = entries[i]!;
    const rest = keyEndOf(view, entry) - entry - skip;
    longest = Math.max(longest, rest);
    shared = sharedBytes(view, first + skip, view, entry + skip, Math.min(shared, rest));
  }
  return longest > 0 ? agreed + shared : -1;
}

/** Marks each entry that a later one replaces, and returns how many it marked. */
function insertionSort(view: DataView, entries: Uint32Array, start: number, end: number): number {
  let sorted = start + 1;
  for (let i = sorted; i < end; i++) {
    const entry = entries[i]!;
    const keyEnd = keyEndOf(view, entry);
    let at = sorted;
    let order = -1;
    for (; at > start && order < 0; at--) {
      const other = entries[at - 1]!;
      order = compareKeys(
        view,
        entry + ENTRY_HEADER_BYTES,
        keyEnd,
        view,
        other + ENTRY_HEADER_BYTES,
        keyEndOf(view, other),
      );
    }
    if (order > 0) at++;
    if (order !== 0) for (let j = sorted++; j > at; j--) entries[j] = entries[j - 1]!;
    entries[at] = entry;
  }
  if (sorted < end) entries.fill(REPLACED, sorted, end);
  return Math.max(0, end - sorted);
}
