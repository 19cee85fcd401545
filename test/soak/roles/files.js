// Changes the files of one directory, and keeps a snapshot of it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { below, digest, pick } from '../support.js';

export default async function files(store, id) {
  const directory = `/files-${id}`;
  const snapshot = `${directory}/.snapshot/kept`;
  await store.mkdir(directory, { parents: true });
  const anyPath = () => `${directory}/${below(20)}`;
  const anyBytes = () => randomBytes(below(pick([100, 10_000, 700_000])));
  const present = (state) => Object.keys(state).filter((path) => !path.startsWith(snapshot));

  /** An operation on a file that exists, which is first read and checked. */
  const onFile = (plan) => async (state) => {
    const path = pick(present(state));
    if (!path) return undefined;
    const bytes = await store.readFile(path);
    assert.equal(digest(bytes), state[path], path);
    return plan(state, path, bytes);
  };

  return {
    async observe() {
      const state = {};
      for (const each of [directory, snapshot].filter((path) => store.stat(path))) {
        for (const { path } of store.list(each)) state[path] = digest(await store.readFile(path));
      }
      return state;
    },
    operations: {
      write(state) {
        const [path, bytes] = [anyPath(), anyBytes()];
        state[path] = digest(bytes);
        return () => store.writeFile(path, bytes, { overwrite: true });
      },
      'write several'(state) {
        const entries = Array.from({ length: 4 }, () => ({ path: anyPath(), source: anyBytes() }));
        for (const { path, source } of entries) state[path] = digest(source);
        return () => store.writeFiles(entries, { overwrite: true });
      },
      append: onFile((state, path, old) => {
        const bytes = anyBytes();
        state[path] = digest(Buffer.concat([old, bytes]));
        return () => store.append(path, bytes);
      }),
      'write at an offset': onFile((state, path, old) => {
        const [at, bytes] = [below(old.length), anyBytes()];
        state[path] = digest(Buffer.concat([old.subarray(0, at), bytes, old.subarray(at + bytes.length)]));
        return () => store.writeAt(path, at, bytes);
      }),
      truncate: onFile((state, path, old) => {
        const size = below(old.length);
        state[path] = digest(old.subarray(0, size));
        return () => store.truncate(path, size);
      }),
      'copy or rename': onFile((state, path) => {
        const [target, call] = [anyPath(), pick(['copy', 'rename'])];
        if (target === path) return undefined;
        state[target] = state[path];
        if (call === 'rename') delete state[path];
        return () => store[call](path, target, { overwrite: true });
      }),
      remove: onFile((state, path) => {
        delete state[path];
        return () => store.remove(path);
      }),
      snapshot(state) {
        for (const path of Object.keys(state)) if (path.startsWith(snapshot)) delete state[path];
        for (const path of present(state)) state[path.replace(directory, snapshot)] = state[path];
        return () =>
          store.transact((change) => {
            if (change.stat(snapshot)) change.deleteSnapshot(directory, 'kept');
            change.createSnapshot(directory, 'kept');
          });
      },
    },
  };
}
