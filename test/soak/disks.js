// Harms one chunkserver at a time, and repairs the store before it harms another: that is what three replicas promise.
import {
  closeSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { below, pick, sengi } from './support.js';

const DISKS = ['disk1', 'disk2', 'disk3', 'disk4'];
/** Writes that began before a repair may still fall short after it. */
const REPAIRS = 10;

export class Disks {
  static async create(tally) {
    const racks = DISKS.map((disk) => `--rack ${disk}`).join(' ');
    await sengi(`cluster init --chunk-size 256K ${racks} --chunkserver ${DISKS.join(' ')}`);
    return new Disks(tally);
  }

  constructor(tally) {
    this.tally = tally;
  }

  async harmAndMend() {
    const [what, harm] = pick(Object.entries(HARMS));
    await sleep(below(4000));
    await harm(pick(DISKS));
    this.tally[what] = (this.tally[what] ?? 0) + 1;
    await this.mend();
  }

  async mend() {
    for (let attempt = 1; ; attempt++) {
      const report = await sengi('cluster fsck --repair', attempt < REPAIRS ? [0, 1] : [0]);
      if (report.includes('The store is whole.')) return;
    }
  }
}

const HARMS = {
  async 'disks whose replicas and logs were damaged'(disk) {
    const logs = readdirSync(join(disk, 'logs')).map((id) => join(disk, 'logs', id, 'log'));
    const [chunks, checkpoints] = ['chunks', 'checkpoints'].map((folder) =>
      readdirSync(join(disk, folder)).map((name) => join(disk, folder, name)),
    );
    for (const path of [...logs, ...chunks, ...checkpoints]) if (below(3) === 0) damage(path);
    await sleep(below(5000));
  },

  async 'disks taken away and brought back'(disk) {
    renameSync(disk, 'away');
    await sleep(below(10_000));
    renameSync('away', disk);
  },

  async 'disks lost and replaced'(disk) {
    renameSync(disk, 'lost');
    await sleep(below(5000));
    await sengi(`cluster remove ${disk}`);
    await sengi(`cluster add ${disk} --rack ${disk}`);
    rmSync('lost', { recursive: true });
  },
};

function damage(path) {
  let fd;
  try {
    fd = openSync(path, 'r+');
  } catch (error) {
    if (error.code === 'ENOENT') return;
    throw error;
  }
  const [at, byte] = [below(fstatSync(fd).size), Buffer.alloc(1)];
  if (below(4) === 0) ftruncateSync(fd, at);
  else if (readSync(fd, byte, 0, 1, at) === 1) writeSync(fd, Buffer.of(byte[0] ^ (1 << below(8))), 0, 1, at);
  closeSync(fd);
}
