// A Bloom filter in pages, so that one look-up in a new process reads one page however large the SSTable is. A key's
// hash picks a page, then a 64-byte line of it, then six bits of that line: one miss of the processor's cache.

const BITS_PER_KEY = 10;
const PROBES = 6;
const LINE_BYTES = 64;
const PAGE_LINES = 64;

/** MurmurHash3 (x86, 32 bits, seed 0). Stored filters depend on it. */
export function hashKey(view: DataView, start: number, end: number): number {
  let hash = 0;
  let i = start;
  for (; i + 4 <= end; i += 4) {
    hash ^= scramble(view.getInt32(i, true));
    hash = (Math.imul((hash << 13) | (hash >>> 19), 5) + 0xe6546b64) | 0;
  }
  let tail = 0;
  for (let shift = 0; i < end; i++, shift += 8) tail |= view.getUint8(i) << shift;
  hash ^= scramble(tail) ^ (end - start);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

function scramble(word: number): number {
  const mixed = Math.imul(word, 0xcc9e2d51);
  return Math.imul((mixed << 15) | (mixed >>> 17), 0x1b873593);
}

export const FILTER_PAGE_BYTES = PAGE_LINES * LINE_BYTES;

export function buildFilter(hashes: Int32Array): Buffer[] {
  const pageCount = Math.ceil((hashes.length * BITS_PER_KEY) / (8 * FILTER_PAGE_BYTES));
  const pages = Array.from({ length: pageCount }, () => Buffer.alloc(FILTER_PAGE_BYTES));
  for (let i = 0; i < hashes.length; i++) {
    let hash = hashes[i]!;
    const page = pages[filterPageOf(hash, pageCount)]!;
    const line = lineOf(hash);
    for (let probe = 0; probe < PROBES; probe++) {
      hash = nextProbe(hash);
      page[line + (hash >>> 26)]! |= 1 << ((hash >>> 23) & 7);
    }
  }
  return pages;
}

export function filterPageOf(hash: number, pageCount: number): number {
  return (hash >>> 6) % pageCount;
}

export function pageMayHold(page: Uint8Array, keyHash: number): boolean {
  const line = lineOf(keyHash);
  let found = 1;
  // Leaving at the first clear bit would cost more in mispredicted branches than it saves.
  for (let probe = 0, hash = keyHash; probe < PROBES; probe++) {
    hash = nextProbe(hash);
    found &= page[line + (hash >>> 26)]! >> ((hash >>> 23) & 7);
  }
  return found === 1;
}

function lineOf(hash: number): number {
  return (hash & (PAGE_LINES - 1)) * LINE_BYTES;
}

function nextProbe(hash: number): number {
  return Math.imul(hash, 0x9e3779b9);
}
