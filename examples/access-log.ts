// Hits, bytes and errors for each path in web server logs of the Common or Combined format.
// sengi mr run examples/access-log.ts --input ./access.log --output-format csv
import { defineJob } from 'sengi';

type Totals = { hits: number; bytes: number; errors: number };

const REQUEST = /"[A-Z]+ ([^ ?"]+)[^"]*" (\d{3}) (\d+|-)/;

function add(_path: string, all: Iterable<Totals>): Totals {
  const sum = { hits: 0, bytes: 0, errors: 0 };
  for (const { hits, bytes, errors } of all) {
    sum.hits += hits;
    sum.bytes += bytes;
    sum.errors += errors;
  }
  return sum;
}

export default defineJob({
  *map(line, { count }) {
    const [, path, status, bytes] = REQUEST.exec(line) ?? [];
    if (path === undefined) count('Lines that are not requests');
    else yield [path, { hits: 1, bytes: Number(bytes) || 0, errors: Number(status) >= 400 ? 1 : 0 }];
  },
  combine: add,
  *reduce(path, totals) {
    yield { path, ...add(path, totals) };
  },
});
