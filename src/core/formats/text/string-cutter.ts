import { isAscii } from 'node:buffer';
import { viewOf } from '../../base/bytes.js';

/**
 * Makes strings of many short stretches of one buffer of UTF-8. For ASCII, cutting one string of the whole buffer is
 * several times faster than decoding each stretch.
 */
export class StringCutter {
  private readonly bytes: Buffer;
  private readonly latin1: string;
  private readonly view: DataView;
  private readonly isAllAscii: boolean;

  constructor(bytes: Buffer, allAscii = isAscii(bytes)) {
    this.bytes = bytes;
    this.latin1 = bytes.toString('latin1');
    this.view = viewOf(bytes);
    this.isAllAscii = allAscii;
  }

  cut(start: number, end: number): string {
    const isPlain = this.isAllAscii || this.isAscii(start, end);
    return isPlain ? this.latin1.substring(start, end) : this.bytes.toString('utf8', start, end);
  }

  private isAscii(start: number, end: number): boolean {
    const { view } = this;
    let bits = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) bits |= view.getInt32(at, true);
    for (; at < end; at++) bits |= view.getUint8(at);
    return (bits & 0x80808080) === 0;
  }
}
