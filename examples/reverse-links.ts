// For each page, the pages that link to it. A line of input is a page and then its links, with spaces or tabs between.
// sengi mr run examples/reverse-links.ts --input ./examples/data/links.txt
import { defineJob } from 'sengi';

export default defineJob({
  *map(line) {
    const [source = '', ...targets] = line.trim().split(/\s+/);
    for (const target of targets) yield [target, source];
  },
  reduce: (_target, sources) => [...new Set(sources)].join(' '),
});
