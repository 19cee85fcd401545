// sengi mr run examples/wordcount/wordcount.ts --input ./book.txt
import { defineJob } from 'sengi';

export default defineJob({
  *map(line) {
    for (const word of line.split(/[ \t\v\f\r]+/)) if (word) yield [word, 1];
  },
  reduce(_word, counts) {
    let total = 0;
    for (const count of counts) total += count;
    return total;
  },
});
