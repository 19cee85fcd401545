import { isAscii } from 'node:buffer';

/**
 * Makes strings of many short stretches of one buffer of UTF-8. For ASCII, cutting one string of the whole buffer is
 * several times faster than decoding each stretch.
 */
export class StringCutter {
  private readonly bytes: Buffer;
  private readonly latin1: string;
  private readonly isAscii: boolean;

  constructor(bytes: Buffer, allAscii = isAscii(bytes)) {
    this.bytes = bytes;
    this.latin1 = bytes.toString('latin1');
    this.isAscii = allAscii;
  }

  cut(start: number, end: number): string {
    let bits = 0;
    if (!this.isAscii) for (let at = start; at < end; at++) bits |= this.bytes[at]!;
    return bits < 0x80 ? this.latin1.substring(start, end) : this.bytes.toString('utf8', start, end);
  }
}
