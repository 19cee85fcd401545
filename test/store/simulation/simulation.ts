// Several processes work on one store at once, while its disks fail. After each round, what the store holds must be
// the result of some order of the operations that were acknowledged and some of those that were cut short.
//
// Crashes and failed steps are unlimited. Harm to what is already durable (rot, a disk that leaves or is lost) comes one
// at a time, and is repaired before the next, since that is what three replicas promise to survive.
import assert from 'node:assert';
import { isSystemError, SengiError } from '../../../src/core/base/errors.js';
import { fsck } from '../../../src/core/dfs/admin/fsck.js';
import { addChunkservers, removeChunkservers } from '../../../src/core/dfs/admin/membership.js';
import type { FileReader } from '../../../src/core/dfs/api.js';
import { collectGarbage } from '../../../src/core/dfs/collector.js';
import { Store } from '../../../src/core/dfs/store.js';
import { type Fault, Killed, Machine, type MemoryDisk, type Step } from '../../support/memory-disk.js';
import { Random } from '../../support/random.js';
import { DIRECTORY, type Model, type Operation, observe, randomOperation, writeLog } from './operations.js';

const ROUNDS = 24;
const REFUSALS = ['NO_SUCH_FILE', 'FILE_EXISTS', 'PAST_THE_END', 'INVALID_PATH'];

interface Attempt extends Operation {
  outcome: 'done' | 'refused' | 'unknown';
}

export interface SimulationOptions {
  /** Picks syncs that do nothing, as if the store had left them out. */
  leaveOut?: (step: Step) => boolean;
  /** Counts each kind of fault that is injected. */
  tally?: Record<string, number>;
}

/** Rejects, with the story so far, if the store breaks a promise. A seed always tells the same story. */
export async function simulate(seed: number, options: SimulationOptions = {}) {
  const simulation = new Simulation(new Random(seed), options);
  const real = [Math.random, globalThis.setTimeout] as const;
  const ids = new Random(~seed);
  Math.random = () => ids.below(2 ** 30) / 2 ** 30;
  globalThis.setTimeout = (wake) => setImmediate(wake);
  try {
    await simulation.run();
  } catch (cause) {
    throw new Error(`seed ${seed}: ${cause.message}\n${simulation.story.slice(-100).join('\n')}`, { cause });
  } finally {
    simulation.machine.crash();
    [Math.random, globalThis.setTimeout] = real;
  }
}

class Simulation {
  readonly story: string[] = [];
  readonly machine: Machine;
  private readonly disks: string[];
  private readonly stores: Store[] = [];
  /** Every state that the store may be in. */
  private possible: Model[] = [{ '/a': DIRECTORY, log: '' }];
  private held: { store: Store; reader: FileReader; contents: string }[] = [];
  /** Ends the present harm. */
  private relieve: (() => unknown) | undefined;
  private isFull = false;
  private hasFaulted = false;
  private inject: (step: Step) => Fault | undefined = () => undefined;

  constructor(
    private readonly random: Random,
    private readonly options: SimulationOptions,
  ) {
    this.machine = new Machine(random);
    this.machine.onStep = (step) => (options.leaveOut?.(step) ? 'skip' : this.inject(step));
    this.disks = Array.from({ length: 3 + random.below(3) }, (_, i) => `/disk${i}`);
    for (const disk of this.disks) this.machine.mount(disk);
  }

  async run() {
    await this.create();
    for (let round = 0; round < ROUNDS; round++) {
      if (this.random.chance(0.25)) await (this.relieve ? this.heal() : this.harm());
      await this.work();
      if (this.random.chance(0.15)) {
        this.note('power cut');
        this.machine.crash();
      }
      await this.check(this.random.chance(0.4) || this.possible.length > 8);
    }
    await this.heal();
    this.machine.crash();
    await this.check(true);
    await this.checkNothingLeaks();
  }

  private async create() {
    const options = { chunkservers: this.disks.map((disk) => ({ path: `${disk}/cs` })), chunkBytes: 1024 };
    if (this.random.chance(0.2)) await this.withFaults(() => this.attempt(this.store(0).create(options)));
    const store = this.store(0);
    if (!store.client) await store.create(options);
    const staging = await store.stage();
    const id = await staging.createLog();
    await store.transact((each) => [each.mkdir('/a'), each.addLog(id, 'the test'), each.putRecord('log', id)]);
    staging.release();
    await this.heal();
  }

  /** Starts the process if it is not running. */
  private store(index = this.random.below(3)) {
    if (!this.stores[index] || (this.stores[index].disk as MemoryDisk).isKilled) {
      const checkpointAfterBytes = this.random.pick([100, 600, 4000]);
      this.stores[index] = new Store({
        disk: this.machine.spawn(),
        home: '/home',
        checkpointAfterBytes,
        onWarning() {},
      });
    }
    return this.stores[index];
  }

  private async work() {
    const stores = Array.from({ length: this.random.pick([1, 1, 2, 3]) }, () => this.store());
    const run = async (store: Store): Promise<Attempt> => {
      const operation = randomOperation(this.random, this.possible[0]);
      this.story.push(`${this.stores.indexOf(store)}: ${operation.name}`);
      const outcome = await this.attempt((async () => operation.run(store))());
      // What a dying process thinks it has read is told to nobody.
      return {
        ...operation,
        outcome: outcome === 'refused' && (store.disk as MemoryDisk).isKilled ? 'unknown' : outcome,
      };
    };
    const attempts = await this.withFaults(async () => {
      const attempts = await Promise.all(stores.map(run));
      if (this.random.chance(0.2)) await this.exit(stores[0]);
      return attempts;
    });
    this.story.push(`   ${attempts.map(({ outcome }) => outcome)}`);
    const next = this.possible.flatMap((model) => outcomes(model, attempts));
    this.possible = [...new Map(next.map((model) => [keyOf(model), model])).values()];
    assert(this.possible.length > 0, 'no order of the operations explains which were refused');
  }

  private async exit(store: Store) {
    const disk = store.disk as MemoryDisk;
    await this.attempt(store.close());
    disk.kill();
  }

  private async attempt(work: Promise<unknown>): Promise<Attempt['outcome']> {
    try {
      await work;
      return 'done';
    } catch (error) {
      if (error instanceof SengiError && REFUSALS.includes(error.code)) return 'refused';
      const isExcused = error instanceof Killed || error instanceof SengiError || isSystemError(error);
      if (isExcused && (this.hasFaulted || this.isFull)) return 'unknown';
      throw error;
    }
  }

  /** Picks a kind of step, so that rare ones fail as often as common ones, and fails one or two of them. */
  private async withFaults<T>(work: () => Promise<T>) {
    const { random } = this;
    const plan = Array.from({ length: random.pick([0, 1, 1, 2]) }, () => ({
      op: random.pick(['create', 'write', 'write', 'sync', 'sync', 'syncDirectory', 'rename', 'remove', 'read']),
      fault: random.pick<Fault>(['crash', 'kill', 'EIO', 'ENOSPC']),
      countdown: random.below(random.pick([3, 8, 24])),
    }));
    this.hasFaulted = false;
    this.inject = ({ op, path }) => {
      const due = plan.filter((each) => each.op === op && each.countdown-- === 0)[0];
      if (!due || (due.fault === 'ENOSPC' && (op === 'read' || op === 'remove'))) return undefined;
      this.hasFaulted = true;
      this.note(`${due.fault} at ${op}`, path);
      return due.fault;
    };
    try {
      return await work();
    } finally {
      this.inject = () => undefined;
    }
  }

  private async harm() {
    const { machine, random } = this;
    const disk = random.pick(this.disks);
    const kind = random.pick([
      'chunks',
      'logs',
      'checkpoints',
      'identity',
      'leave',
      'leave',
      'lose',
      'full',
      'replace',
    ]);
    this.relieve = () => {};
    if (kind === 'full') {
      const full = random.chance(0.5) ? this.disks : [disk];
      for (const each of full) machine.setFreeBytes(each, random.below(3000));
      this.isFull = true;
      this.relieve = () => full.map((each) => machine.setFreeBytes(each, 2 ** 30));
    } else if (kind === 'leave') {
      machine.unplug(disk);
      this.relieve = () => {
        assert.deepEqual(machine.files(disk), [], 'a bare mount point was written to');
        machine.mount(disk);
      };
    } else if (kind === 'lose' || kind === 'replace' || kind === 'identity') {
      if (kind === 'lose') machine.unplug(disk);
      if (kind === 'identity') machine.flipBit(`${disk}/cs/chunkserver.json`);
      this.relieve = () => this.replace(disk);
    } else {
      const isVictim = (path: string) => !/lock/.test(path) && machine.spawn().stat(path).size > 0;
      const victim = random.pick(machine.files(`${disk}/cs/${kind}`).filter(isVictim));
      if (!victim) return;
      machine.flipBit(victim);
    }
    this.note(kind, disk);
  }

  /** Each step is tried once among faults, and then again in peace. */
  private async replace(old: string) {
    const disk = `${old}+`;
    this.machine.mount(disk);
    this.disks[this.disks.indexOf(old)] = disk;
    const steps = [
      [`${disk}/cs`, true, () => addChunkservers(this.store().client, [{ path: `${disk}/cs` }])],
      [`${old}/cs`, false, () => removeChunkservers(this.store().client, [`${old}/cs`])],
    ] as const;
    for (const [path, isWanted, step] of steps) {
      this.story.push(`${isWanted ? 'add' : 'remove'} ${path}`);
      await this.withFaults(() => this.attempt((async () => step())()));
      const { cluster } = this.store(3).client;
      if (cluster.servers.some((server) => server.path === path) !== isWanted) await step();
      await this.exit(this.store(3));
    }
    this.machine.unplug(old);
  }

  private async heal() {
    this.story.push('heal');
    this.held = [];
    await this.relieve?.();
    [this.relieve, this.isFull] = [undefined, false];
    const report = await fsck(this.store().client, { repair: true });
    assert(report.whole, `repair left ${JSON.stringify(report)}`);
  }

  /** Until something is written, an operation that was cut short may still come or go. */
  private async check(settles: boolean) {
    const store = this.store();
    const isSettled = settles && !this.isFull;
    if (isSettled) await store.transact(() => {}).then(() => writeLog(store));
    const seen = await observe(store);
    if (!this.possible.some((model) => keyOf(model) === keyOf(seen))) {
      const [expected] = this.possible;
      const paths = Object.keys({ ...seen, ...expected }).filter((path) => seen[path] !== expected[path]);
      assert.fail(`the store holds the wrong contents for ${paths}`);
    }
    if (isSettled) this.possible = [seen];

    this.held = this.held.filter((each) => !(each.store.disk as MemoryDisk).isKilled);
    for (const { reader, contents } of this.held) {
      const bytes = Buffer.alloc(reader.size);
      reader.read(bytes, 0);
      assert(String(bytes) === contents, 'an open file changed');
    }
    const path = this.random.pick(Object.keys(seen));
    if (path !== 'log' && seen[path] !== DIRECTORY && this.held.length < 2) {
      this.held.push({ store, reader: store.openReader(path), contents: seen[path] });
    }
  }

  private async checkNothingLeaks() {
    this.machine.crash();
    const store = this.store();
    await store.transact((each) =>
      ['/a', '/b', '/c'].map((path) => each.stat(path) && each.remove(path, { recursive: true, snapshots: true })),
    );
    await store.client.maintain(() => collectGarbage(store.client));
    await store.close();
    assert.deepEqual(
      this.disks.flatMap((disk) => this.machine.files(`${disk}/cs/chunks`)),
      [],
      'chunks are left',
    );
    assert.equal((store.disk as MemoryDisk).handles.size, 0, 'files are left open');
  }

  private note(fault: string, where = '') {
    const { tally = {} } = this.options;
    tally[fault] = (tally[fault] ?? 0) + 1;
    this.story.push(`   ! ${fault} ${where}`);
  }
}

const keyOf = (model: Model) => JSON.stringify(Object.entries(model).sort(([a], [b]) => (a < b ? -1 : 1)));

/** The states that `attempts` can lead to, in every order. */
function outcomes(model: Model, attempts: Attempt[]): Model[] {
  if (attempts.length === 0) return [model];
  return attempts.flatMap((attempt) => {
    const changed = { ...model };
    const isAllowed = attempt.apply(changed) !== false;
    const next = {
      done: isAllowed ? [changed] : [],
      refused: isAllowed ? [] : [model],
      unknown: isAllowed ? [model, changed] : [model],
    }[attempt.outcome];
    return next.flatMap((each) =>
      outcomes(
        each,
        attempts.filter((other) => other !== attempt),
      ),
    );
  });
}
