import { expect, test } from 'vitest';
import { ByteWindow } from '../../src/core/formats/parquet/byte-window.js';
import { loadDecompressor } from '../../src/core/formats/parquet/page-codecs.js';
import { bigEndian, INT64, INT96, MILLIS, NANOS, WholeNumbers } from '../../src/core/formats/parquet/whole-numbers.js';
import { integerOfBytes, microsOfNanos, toInteger } from '../../src/core/formats/values.js';
import { Random } from '../support/random.js';

test('Snappy in parts may have a long literal, and a copy from far back', async () => {
  const literal = Buffer.from(Array.from({ length: 2 ** 20 }, (_, i) => i % 251));
  const size = [0x84, 0x80, 0x40];
  const stored = Buffer.concat([Buffer.of(...size, 62 << 2, 255, 255, 15), literal, Buffer.of(15, 0, 0, 16, 0)]);
  const body = await (await loadDecompressor('SNAPPY', 'a'))(ByteWindow.of(stored), 2 ** 20 + 4, true);
  expect(Buffer.compare(await body.take(body.left), Buffer.concat([literal, Buffer.of(0, 1, 2, 3)]))).toBe(0);
});

test('whole numbers are what bigints give, or are left to them', () => {
  const [random, numbers] = [new Random(1), new WholeNumbers()];
  let quick = 0;
  for (let round = 0; round < 3000; round++) {
    const size = (1n << BigInt(random.below(63))) + BigInt(random.below(2001) - 1000);
    const [value, day] = [random.chance(0.5) ? size : -size, 2_440_588 + random.below(300_000) - 150_000];
    const bytes = Buffer.alloc(12);
    bytes.writeInt32LE(day, bytes.writeBigInt64LE(value));
    const [little, big] = [bytes.subarray(0, 8), Buffer.from(bytes.subarray(0, 8)).reverse()];
    for (const [whole, stored, expected] of [
      [INT64, little, toInteger(value)],
      [MILLIS, little, toInteger(value * 1000n)],
      [NANOS, little, microsOfNanos(value)],
      [INT96, bytes, microsOfNanos(BigInt(day - 2_440_588) * 86_400_000_000_000n + BigInt.asUintN(64, value))],
      [bigEndian(8), big, integerOfBytes(big)],
    ] as const) {
      const read = numbers.read(stored, whole);
      if (read) expect(read[0]).toBe(expected);
      quick += Number(read !== undefined);
    }
  }
  expect(quick).toBeGreaterThan(10_000);
});
