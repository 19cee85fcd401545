// For each word, in lower case, the files that hold it.
import { defineJob } from '../api.js';

export default defineJob({
  input: 'blocks',
  map(block: Buffer, { emit, file }) {
    const words = block
      .toString()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu);
    for (const word of new Set(words)) emit(word, file);
  },
  reduce: (_word, files) => [...new Set(files)].join(','),
});
