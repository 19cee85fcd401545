// For each word, in lower case, the files that hold it.
import { defineJob } from '../api.js';

export default defineJob({
  input: 'text',
  map(line, context) {
    for (const word of line.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []) context.emit(word, context.file);
  },
  reduce: (_word, files) => [...new Set(files)].join(','),
});
