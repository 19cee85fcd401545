// SENGI_SEEDS=10000 runs more seeds, and SENGI_FIRST_SEED=N starts from another, or replays one that failed.
import { test } from 'vitest';
import { SengiError } from '../../src/core/base/errors.js';
import { Random } from '../support/random.js';

const SEEDS = Number(process.env.SENGI_SEEDS ?? 100);
const FIRST_SEED = Number(process.env.SENGI_FIRST_SEED ?? 1);

export function fuzz(name: string, run: (random: Random) => unknown) {
  test(name, { timeout: 120_000 + 1000 * SEEDS }, async () => {
    for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
      try {
        await run(new Random(seed));
      } catch (error) {
        error.message = `seed ${seed}: ${error.message}`;
        throw error;
      }
    }
  });
}

/** What `parse` gives, or undefined if it refuses in a way that a user is shown without a stack trace. */
export function unlessRefused<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SengiError) return undefined;
    throw error;
  }
}

export function textOf(random: Random, pieces: readonly string[], most = 8) {
  return Array.from({ length: random.below(most + 1) }, () => random.pick(pieces)).join('');
}

/** A copy with a flipped bit, a hole, noise, a stretch from elsewhere, or a different length. */
export function damaged(random: Random, sound: Buffer): Buffer {
  const bytes = Buffer.from(sound);
  const at = random.below(bytes.length);
  const end = Math.min(bytes.length, at + 1 + random.below(random.pick([8, 600])));
  const stretch = bytes.subarray(at, end);
  const harms = [
    () => bytes.fill(bytes[at] ^ (1 << random.below(8)), at, at + 1),
    () => bytes.fill(random.pick([0, 0xff]), at, end),
    () => bytes.fill(random.bytes(end - at), at, end),
    () => bytes.fill(sound.subarray(random.below(sound.length)), at, end),
    () => bytes.subarray(0, at),
    () => Buffer.concat([bytes.subarray(0, at), bytes.subarray(end)]),
    () => Buffer.concat([bytes.subarray(0, end), stretch, bytes.subarray(end)]),
    () => Buffer.concat([bytes, stretch]),
  ];
  return random.pick(harms)();
}
