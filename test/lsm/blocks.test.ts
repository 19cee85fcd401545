import { expect, test } from 'vitest';
import { viewOf } from '../../src/core/base/bytes.js';
import { compressBlock, decompressInto, LZ4_SLACK_BYTES } from '../../src/core/formats/lz4.js';
import { Block } from '../../src/core/lsm/block.js';
import { WriteBatch } from '../../src/core/lsm/entry.js';
import { keyOf } from '../../src/core/lsm/keys.js';
import { Random, seeds } from '../support/random.js';

test.for(seeds(3))('a block decompresses in place to what was compressed, seed %i', (seed) => {
  const random = new Random(seed);
  const signallingNaN = Buffer.from('010000000000f07f', 'hex');
  for (let i = 0; i < 300; i++) {
    const piece = () => (random.chance(0.2) ? signallingNaN : random.bytes(1 + random.below(random.pick([9, 600]))));
    const repeated = () => Buffer.alloc(random.below(random.pick([30, 1000])), piece());
    const raw = Buffer.concat(Array.from({ length: 1 + random.below(12) }, repeated));
    const packed = compressBlock(raw);
    const target = Buffer.alloc(raw.length + LZ4_SLACK_BYTES);
    decompressInto(viewOf(Buffer.concat([packed], packed.length + LZ4_SLACK_BYTES)), 0, packed.length, viewOf(target));
    expect(target.compare(raw, 0, raw.length, 0, raw.length)).toBe(0);
  }
});

test.for(seeds(3))('a search finds the first key that is not before its own, seed %i', (seed) => {
  const random = new Random(seed);
  const randomKey = () => Array.from({ length: random.below(7) }, () => random.pick('\0\x01ac\x80\xff')).join('');
  for (let i = 0; i < 30; i++) {
    const keys = [...new Set(Array.from({ length: 1 + random.below(random.pick([4, 400])) }, randomKey))].sort();
    const batch = new WriteBatch();
    for (const key of keys) batch.put(Buffer.from(key, 'latin1'), Buffer.of(1));
    const block = new Block(batch.bytes());
    const wanted = Array.from({ length: 200 }, randomKey);
    expect(wanted.map((key) => block.lowerBound(keyOf(Buffer.from(key, 'latin1'))))).toEqual(
      wanted.map((key) => keys.filter((each) => each < key).length),
    );
  }
});
