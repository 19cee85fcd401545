// How often each word occurs. Words are parted by ASCII white space, and are otherwise any bytes.
import { defineJob } from '../api.js';

const IN_WORD = Uint8Array.from({ length: 256 }, (_, byte) => Number(byte !== 0x20 && (byte < 0x09 || byte > 0x0d)));

/** Notes where each word starts and ends, and returns how many such places there are. It has no branch to mispredict. */
function findEdges(block: Buffer, edges: Int32Array): number {
  const inWord = IN_WORD;
  const { length } = block;
  let count = 0;
  let before = 0;
  for (let i = 0; i < length; i++) {
    const now = inWord[block[i]!]!;
    edges[count] = i;
    count = (count + (now ^ before)) | 0;
    before = now;
  }
  edges[count] = length;
  return count + before;
}

export default defineJob({
  input: 'blocks',
  map(block: Buffer, { emitText }) {
    const edges = new Int32Array(Buffer.allocUnsafeSlow(4 * block.length + 4).buffer);
    for (let i = 0, count = findEdges(block, edges); i < count; i += 2) emitText(block, edges[i]!, edges[i + 1]!, 1);
  },
  // No `combine`: the shuffle already stores equal pairs once, with their count.
  reduce(_word, ones) {
    let count = 0;
    for (const _ of ones) count++;
    return count;
  },
});
