// One actor, which may be killed at any moment. It writes down what an operation will do before it starts, and again
// once it is acknowledged. So the store must hold the state before that operation or the state after it, and no other.
//
// A role gives `observe`, which reads its part of the store as a map from names to digests, and `operations`. Each of
// those changes a copy of that map and returns the work that does the same to the store, or nothing if it cannot apply.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { openStore } from '../../dist/index.js';
import { below, noteWarning, pick, readRecord, writeRecord } from './support.js';

const [name, mode] = process.argv.slice(2);
const [kind, id] = name.split('-');
const store = await openStore({ onWarning: noteWarning });
const role = await (await import(`./roles/${kind}.js`)).default(store, id);
const record = readRecord(name);

await store.transact(() => {}); // A write decides the fate of a record that a killed writer left on some mirrors.
await check();
while (mode === 'work') {
  const [operation, plan] = pick(Object.entries(role.operations));
  const pending = { ...record.state };
  const work = await plan(pending);
  if (!work) continue;
  writeRecord(name, { ...record, pending });
  await work();
  Object.assign(record, { state: pending, atMs: Date.now() });
  count(`${kind}: ${operation}`);
  if (below(50) === 0) await check();
  await sleep(below(100));
}
await store.close();

async function check() {
  const { state, pending = state } = record;
  const seen = await role.observe();
  let expected = isDeepStrictEqual(seen, pending) ? pending : state;
  if (role.isAtomicByName) {
    const names = Object.keys({ ...state, ...pending });
    const either = names.map((each) => [each, seen[each] === pending[each] ? pending[each] : state[each]]);
    expected = Object.fromEntries(either.filter(([, value]) => value !== undefined));
  }
  assert.deepEqual(seen, expected);
  Object.assign(record, { state: seen, pending: undefined });
  count('checks against the record');
}

function count(what) {
  record.done[what] = (record.done[what] ?? 0) + 1;
  writeRecord(name, record);
}
