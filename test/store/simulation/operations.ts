// What the simulation does to a store, each beside what it should do to a plain map.
import { balance } from '../../../src/core/dfs/admin/balance.js';
import { fsck } from '../../../src/core/dfs/admin/fsck.js';
import { collectGarbage } from '../../../src/core/dfs/collector.js';
import type { Store } from '../../../src/core/dfs/store.js';
import type { Random } from '../../support/random.js';

/** Contents by path. A directory is `/`, and the tablet log's records are under `log`. */
export type Model = Record<string, string>;

export interface Operation {
  name: string;
  run(store: Store): Promise<unknown>;
  /** Changes a copy of the model. False if the store should refuse. */
  apply(model: Model): unknown;
}

export const DIRECTORY = '/';
const SNAPSHOT = '/a/.snapshot/s';

const isWithin = (path: string, root: string) => `${path}/`.startsWith(`${root}/`);
const below = (model: Model, root: string) => Object.keys(model).filter((path) => isWithin(path, root));
const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/'));

function copyTree(model: Model, from: string, to: string) {
  for (const path of below(model, from)) {
    if (!isWithin(path, `${from}/.snapshot`)) model[to + path.slice(from.length)] = model[path];
  }
}

function removeTree(model: Model, root: string) {
  for (const path of below(model, root)) delete model[path];
}

const put = (model: Model, path: string, contents: string) =>
  Object.assign(model, { [parentOf(path)]: DIRECTORY, [path]: contents });

export function randomOperation(random: Random, model: Model): Operation {
  const anyPath = () => `/${random.pick('aabc')}/${random.pick('xyz')}`;
  const files = Object.keys(model).filter((path) => /^\/.\/.$/.test(path));
  const [path, other] = [files.length > 0 && random.chance(0.7) ? random.pick(files) : anyPath(), anyPath()];
  const text = () => random.bytes(random.below(random.pick([6, 200, 1200]))).toString('hex');
  const [data, more] = [text(), text()];
  const offset = random.below((model[path]?.length ?? 0) + 1);
  const [from, to] = random.pick([
    ['/b', '/c'],
    ['/c', '/b'],
  ]);
  const replication = 3 + random.below(2);
  const canMove = (m: Model) => path in m && parentOf(other) in m;
  const operations: [weight: number, name: string, run: Operation['run'], apply?: Operation['apply']][] = [
    [5, `put ${other}`, (s) => s.writeFile(other, data, { overwrite: true }), (m) => put(m, other, data)],
    [5, `append ${path}`, (s) => s.append(path, data), (m) => put(m, path, (m[path] ?? '') + data)],
    [
      2,
      `put ${path} and ${other}`,
      (s) =>
        s.writeFiles(
          [
            { path, source: data },
            { path: other, source: more },
          ],
          { overwrite: true },
        ),
      (m) => put(put(m, path, data), other, more),
    ],
    [
      2,
      `write ${path} at ${offset}`,
      (s) => s.writeAt(path, offset, data),
      (m) =>
        m[path]?.length >= offset &&
        put(m, path, m[path].slice(0, offset) + data + m[path].slice(offset + data.length)),
    ],
    [
      1,
      `truncate ${path} to ${offset}`,
      (s) => s.truncate(path, offset),
      (m) => m[path]?.length >= offset && put(m, path, m[path].slice(0, offset)),
    ],
    [2, `remove ${path}`, (s) => s.remove(path), (m) => path in m && delete m[path]],
    [
      2,
      `copy ${path} to ${other}`,
      (s) => s.copy(path, other, { overwrite: true }),
      (m) => canMove(m) && path !== other && put(m, other, m[path]),
    ],
    [
      1,
      `rename ${path} to ${other}`,
      (s) => s.rename(path, other, { overwrite: true }),
      (m) => canMove(m) && (path === other || delete put(m, other, m[path])[path]),
    ],
    [
      1,
      `rename ${from} to ${to}`,
      (s) => s.rename(from, to),
      (m) => from in m && !(to in m) && [copyTree(m, from, to), removeTree(m, from)],
    ],
    [1, `remove ${from}`, (s) => s.remove(from, { recursive: true }), (m) => from in m && removeTree(m, from)],
    [1, 'snapshot', (s) => s.createSnapshot('/a', 's'), (m) => !(SNAPSHOT in m) && copyTree(m, '/a', SNAPSHOT)],
    [1, 'delete the snapshot', (s) => s.deleteSnapshot('/a', 's'), (m) => SNAPSHOT in m && removeTree(m, SNAPSHOT)],
    [
      1,
      'restore the snapshot',
      (s) => s.restoreSnapshot('/a', 's'),
      (m) => SNAPSHOT in m && [[...'xyz'].map((name) => delete m[`/a/${name}`]), copyTree(m, SNAPSHOT, '/a')],
    ],
    [
      2,
      'log',
      (s) => writeLog(s, `${data.slice(0, 9)},`),
      (m) => Object.assign(m, { log: `${m.log}${data.slice(0, 9)},` }),
    ],
    [1, `setrep ${replication}`, (s) => s.setReplication('/a', replication)],
    [2, 'gc', ({ client }) => client.maintain(() => collectGarbage(client))],
    [1, 'repair', (s) => fsck(s.client, { repair: true })],
    [1, 'balance', (s) => balance(s.client)],
  ];
  const [, name, run, apply = () => true] = random.pick(operations.flatMap((each) => Array(each[0]).fill(each)));
  return { name, run, apply };
}

/** All that the store holds, read as its users would. */
export async function observe(store: Store) {
  const model: Model = {};
  const snapshots = store.listSnapshots('/a');
  for (const { path, kind } of [...store.walk('/'), ...snapshots.flatMap((each) => [each, ...store.walk(each.path)])]) {
    if (!path.startsWith('/user')) model[path] = kind === 'file' ? String(await store.readFile(path)) : DIRECTORY;
  }
  const log = store.openLog(store.getRecord('log'), {
    reset: () => Object.assign(model, { log: '' }),
    apply: (record) => Object.assign(model, { log: model.log + record }),
  });
  try {
    log.catchUp();
  } finally {
    log.close();
  }
  return model;
}

/** Without a record, this only makes what the log holds durable. */
export async function writeLog(store: Store, record?: string) {
  const log = store.openLog(store.getRecord('log'), { reset() {}, apply() {} });
  await log.write((writer) => record && writer.append(Buffer.from(record))).finally(() => log.close());
}
