import { expect, test } from 'vitest';
import { MergeTree } from '../../src/core/base/merge-tree.js';
import { Random, seeds } from '../support/random.js';

test('merges any number of sources stably', () => {
  for (const seed of seeds(200)) {
    const random = new Random(seed);
    const sources = Array.from({ length: random.below(12) }, (_, source) =>
      Array.from({ length: random.below(6) }, () => ({ key: random.below(8), source })).sort((a, b) => a.key - b.key),
    );
    const expected = sources.flat().sort((a, b) => a.key - b.key);
    const merged = [];
    const tree = new MergeTree(
      sources.map((records) => records.length > 0),
      (a, b) => sources[a][0].key - sources[b][0].key,
    );
    for (let i = tree.winner; i >= 0; i = tree.replay(sources[i].length > 0)) merged.push(sources[i].shift());
    expect(merged, `seed ${seed}`).toEqual(expected);
  }
});
