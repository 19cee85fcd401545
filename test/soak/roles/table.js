// Changes its own rows, which lie among other writers' in one table. All of them append their letter to one shared cell.
import { randomBytes } from 'node:crypto';
import { below, digest, pick } from '../support.js';

const SHARED_ROW = '5/shared';

export default async function tableWriter({ tables }, id) {
  const table = await tables.open('shared');
  const snapshot = `shared@${id}`;
  await table.alter({}); // Takes every tablet's lock, which decides the fate of half-written records.
  const anyPrefix = () => `${below(10)}/${id}/`;
  const anyRow = () => anyPrefix() + below(60);
  const digestOf = (cells) => digest(JSON.stringify(cells));
  const digestOfAll = ({ [snapshot]: _, ...state }) => digestOf(Object.entries(state).sort());

  function read(source) {
    const state = {};
    for (const row of source.scan()) {
      if (row.keyText.includes(`/${id}/`)) state[row.keyText] = digestOf(row.toObject());
      const letters = row.keyText === SHARED_ROW && row.text('f:letters').split(id).length - 1;
      if (letters) state[SHARED_ROW] = letters;
    }
    return state;
  }

  return {
    isAtomicByName: true,
    async observe() {
      const isKept = (await tables.listSnapshots()).some(({ name }) => name === snapshot);
      return { ...read(table), ...(isKept && { [snapshot]: digestOfAll(read(await tables.open(snapshot))) }) };
    },
    operations: {
      batch(state) {
        const value = () => randomBytes(below(1500)).toString('base64');
        const rows = new Set(Array.from({ length: pick([1, 10, 60]) }, anyRow));
        const mutations = [...rows].map((row) => ({ row, put: { 'f:a': value(), 'f:b': value() } }));
        for (const { row, put } of mutations) state[row] = digestOf(put);
        return () => table.batch(mutations);
      },
      append(state) {
        state[SHARED_ROW] = (state[SHARED_ROW] ?? 0) + 1;
        return () => table.append(SHARED_ROW, 'f:letters', id);
      },
      delete(state) {
        const row = anyRow();
        delete state[row];
        return () => table.delete(row);
      },
      'delete a range'(state) {
        const prefix = anyPrefix() + pick(['', ...'12345']);
        for (const row of Object.keys(state)) if (row.startsWith(prefix)) delete state[row];
        return () => table.deleteRows({ prefix });
      },
      compact: () => below(30) === 0 && (() => table.compact()),
      'snapshot, or drop one'(state) {
        if (below(10) > 0) return undefined;
        if (state[snapshot]) {
          delete state[snapshot];
          return () => tables.drop(snapshot);
        }
        state[snapshot] = digestOfAll(state);
        return () => tables.snapshot('shared', id);
      },
    },
  };
}
