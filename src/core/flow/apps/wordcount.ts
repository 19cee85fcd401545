// How often each word occurs. Words are parted by ASCII white space, and are otherwise any bytes.
import { defineJob } from '../api.js';

const isSpace = (byte: number): boolean => byte === 0x20 || (byte >= 0x09 && byte <= 0x0d);

export default defineJob({
  input: 'blocks',
  map(block: Buffer, { emitText }) {
    const { length } = block;
    for (let end = 0; end < length; end++) {
      const start = end;
      while (end < length && !isSpace(block[end]!)) end++;
      if (end > start) emitText(block, start, end, 1);
    }
  },
  // No `combine`: the shuffle already stores equal pairs once, with their count.
  reduce(_word, ones) {
    let count = 0;
    for (const _ of ones) count++;
    return count;
  },
});
