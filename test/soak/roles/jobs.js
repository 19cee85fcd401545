// Counts the prefixes of the same numbers again and again, each time replacing a directory or a table.
import { writeFileSync } from 'node:fs';
import { below, digest, sengi } from '../support.js';

const NUMBERS = Array.from({ length: 50_000 }, (_, i) => String(1_000_000 + ((i * 7919) % 1_000_003)));
const KEPT = 'counts@kept';
const REDUCER = String.raw`uniq -c | awk '{ print \$2 \"\tf:n=\" \$1 }'`;

/** Lines of a prefix, a tab and a count, for a random length of prefix. */
function counts() {
  const length = 2 + below(5);
  const found = new Map();
  for (const number of NUMBERS) found.set(number.slice(0, length), (found.get(number.slice(0, length)) ?? 0) + 1);
  return { length, lines: [...found].map((pair) => pair.join('\t')) };
}

const digestOf = (lines) => digest(lines.filter(Boolean).sort().join('\n'));

export default async function jobs(store) {
  const { tables } = store;
  const snapshots = async () => (await tables.listSnapshots('counts')).map(({ name }) => name);
  if (!store.stat('/numbers')) await store.writeFile('/numbers', `${NUMBERS.join('\n')}\n`);
  const job = (name, output) => (state) => {
    const { length, lines } = counts();
    state[name] = digestOf(lines);
    const scripts = `--mapper 'cut -c1-${length}' --reducer "${REDUCER}" --reducers 2`;
    return () => sengi(`mr run --quiet --input /numbers --output ${output} --overwrite ${scripts}`);
  };

  return {
    async observe() {
      const state = {};
      if (store.stat('/counts')) {
        const parts = await Promise.all([...store.list('/counts')].map(({ path }) => store.readFile(path)));
        state.directory = digestOf(parts.join('').replaceAll('f:n=', '').split('\n'));
      }
      for (const name of ['counts', ...(await snapshots()).filter((each) => each === KEPT)]) {
        const rows = await (await tables.open(name)).scan().toArray();
        if (rows.length > 0) state[name] = digestOf(rows.map((row) => `${row.keyText}\t${row.text('f:n')}`));
      }
      return state;
    },
    operations: {
      'into a directory': job('directory', '/counts'),
      'into a table': job('counts', 'table:counts'),
      'table snapshot or restore'(state) {
        if (!state.counts) return undefined;
        if (!state[KEPT]) {
          state[KEPT] = state.counts;
          return () => tables.snapshot('counts', 'kept');
        }
        state.counts = state[KEPT];
        return async () => {
          await tables.restore(KEPT);
          for (const name of await snapshots()) if (name !== KEPT) await tables.drop(name);
        };
      },
      'table import'(state) {
        const { lines } = counts();
        state.counts = digestOf(lines);
        writeFileSync('counts.tsv', `row\tf:n\n${lines.join('\n')}\n`);
        return () => sengi('table import counts counts.tsv --overwrite --quiet');
      },
    },
  };
}
