import { expect } from 'vitest';
import { Store } from '../../src/core/dfs/store.js';
import { MirroredLog } from '../../src/core/lsm/mirrored-log.js';
import { StoreTables } from '../../src/core/table/tables.js';
import { Machine } from '../support/memory-disk.js';
import { damaged, fuzz, unlessRefused } from './fuzz.js';

const MIRRORS = ['a', 'b', 'c'];

function openLog(disk) {
  const seen: string[] = [];
  const sites = () => MIRRORS.map((id) => ({ id, directory: `/logs/${id}`, makeRoom() {} }));
  const log = new MirroredLog(
    { disk, name: 'the log', sites, warn() {} },
    { reset: () => seen.splice(0), apply: (record) => seen.push(record.toString('hex')) },
  );
  const read = () => {
    log.catchUp();
    return seen;
  };
  return { log, read, append: (record) => log.write((writer) => writer.append(record)) };
}

/** Some records hold a copy of the log itself, whose frames must not be taken for real ones. */
async function writeLog(random) {
  const machine = new Machine(random);
  const disk = machine.spawn();
  disk.makeDirectory('/logs');
  const { log, read, append } = openLog(disk);
  await log.create(MIRRORS, random.bytes(random.below(50)));
  for (let i = random.below(8); i > 0; i--) {
    await append(random.chance(0.2) ? disk.readFile('/logs/a/log') : random.bytes(1 + random.below(200)));
  }
  const harm = (id) => disk.writeFile(`/logs/${id}/log`, damaged(random, disk.readFile(`/logs/${id}/log`)));
  return { written: read(), harm, reopen: () => openLog(machine.spawn()) };
}

fuzz('a log with one damaged mirror is read in full, and the next write mends it', async (random) => {
  const { written, harm, reopen } = await writeLog(random);
  harm(random.pick(MIRRORS));
  expect(reopen().read()).toEqual(written);
  await reopen().append(Buffer.of(1));
  expect(reopen().log.soundMirrors(true)).toEqual(MIRRORS);
  expect(reopen().read()).toEqual([...written, '01']);
});

fuzz('a log damaged in every mirror is refused, or gives no record that was not written', async (random) => {
  const { written, harm, reopen } = await writeLog(random);
  MIRRORS.forEach(harm);
  const records = unlessRefused(reopen().read) ?? [];
  expect(records).toEqual(written.slice(0, records.length));
});

fuzz('a damaged SSTable is read from another replica or refused, and never gives a wrong row', async (random) => {
  const machine = new Machine(random);
  const disk = machine.spawn();
  const connect = () => new StoreTables(new Store({ disk: machine.spawn(), home: '/home', onWarning() {} }));
  const replication = random.pick([1, 2]);
  const tables = connect();
  const table = await tables.create('t', { families: ['f'], blockBytes: random.pick([1, 300]), replication });
  const rows = Array.from({ length: 1 + random.below(150) }, (_, i) => [
    String(1000 + i),
    random.bytes(random.below(9)).toString('hex').repeat(random.below(20)),
  ]);
  await table.batch(rows.map(([row, value]) => ({ row, put: { 'f:v': value } })));
  await table.compact();
  const { chunks } = tables.host.store.client;
  const [{ file }] = table.set.tablets[0].record.sstables;
  const path = chunks.pathOf(chunks.holders(file)[0], file);
  disk.writeFile(path, damaged(random, disk.readFile(path)));

  const reader = await connect().open('t');
  const pairOf = (row) => [row.keyText, row.text('f:v')];
  const reads = [
    () => [...reader.scan()].map(pairOf),
    () => [...reader.scan({ reverse: true })].map(pairOf).reverse(),
    () => rows.map(([row]) => pairOf(reader.getSync(row))),
  ];
  for (const read of reads) expect(replication > 1 ? read() : (unlessRefused(read) ?? rows)).toEqual(rows);
});
