import { expect, test } from 'vitest';
import { listEntries } from '../../src/core/lsm/block.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf, WriteBatch } from '../../src/core/lsm/entry.js';
import { sortEntries } from '../../src/core/lsm/sort-entries.js';
import { Random } from '../support/random.js';

test.for([0, 1, 8, 9, 500, 80_000])('sorts %i entries, and keeps the last of each key', (count) => {
  const random = new Random(count);
  const batch = new WriteBatch();
  const last = new Map();
  for (let i = 0; i < count; i++) {
    const tail = Array.from({ length: random.below(14) }, () => random.pick('\0a\xff')).join('');
    const key = random.pick(['', 'a long shared stem']) + tail;
    batch.put(Buffer.from(key, 'latin1'), Buffer.from(String(i)));
    last.set(key, String(i));
  }
  const { view, buffer, size } = batch;
  const sorted = Array.from(sortEntries(view, listEntries(view, size)), (entry) => [
    buffer.toString('latin1', entry + ENTRY_HEADER_BYTES, keyEndOf(view, entry)),
    buffer.toString('latin1', keyEndOf(view, entry), entryEndOf(view, entry)),
  ]);
  expect(JSON.stringify(sorted)).toBe(JSON.stringify([...last].sort(([a], [b]) => (a < b ? -1 : 1))));
});
