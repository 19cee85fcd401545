import { setImmediate } from 'node:timers/promises';
import type { ByteSource } from '../file-system.js';

const LONGEST_TURN_MS = 50;

/**
 * Counts the bytes of a transfer. Reads and writes are synchronous for speed, so it also lets the event loop run now
 * and then: without that, no progress would be drawn and no signal handled.
 */
export class Meter {
  bytes = 0;
  private turnEndsMs = Date.now() + LONGEST_TURN_MS;

  async *watch(source: ByteSource): AsyncGenerator<Uint8Array> {
    for await (const piece of source) {
      yield piece;
      this.bytes += piece.length;
      if (Date.now() < this.turnEndsMs) continue;
      await setImmediate();
      this.turnEndsMs = Date.now() + LONGEST_TURN_MS;
    }
  }
}
