// Sorts four bytes of key at a time. Each pass packs those bytes with the entry's offset into a 64-bit number and
// leaves the sorting to the engine's native code, which is fast even in a process too young to have compiled anything.
import { ENTRY_HEADER_BYTES, keyEndOf } from './entry.js';
import { compareKeys, sharedBytes, wordAt } from './keys.js';

/** So few are faster sorted by comparing them. */
const FEW = 8;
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
