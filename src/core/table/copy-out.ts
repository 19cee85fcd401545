import { KIB } from '../base/units.js';
import { copyWords } from '../lsm/keys.js';

const POOL_BYTES = 32 * KIB;

let pool = new ArrayBuffer(0);
let poolView = new DataView(pool);
let usedBytes = POOL_BYTES;

/** A Buffer of the caller's own. Small ones share a pool as Node's do, but one that can be filled a word at a time. */
export function copyOut(source: DataView, start: number, size: number): Buffer {
  if (size > POOL_BYTES / 8)
    return Buffer.copyBytesFrom(new Uint8Array(source.buffer, source.byteOffset + start, size));
  if (usedBytes + size >= POOL_BYTES) {
    pool = Buffer.allocUnsafeSlow(POOL_BYTES).buffer;
    poolView = new DataView(pool);
    usedBytes = 0;
  }
  const at = usedBytes;
  copyWords(source, start, poolView, at, size);
  usedBytes += (size + 7) & ~7;
  return Buffer.from(pool, at, size);
}
