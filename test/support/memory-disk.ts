// A machine whose disks are in memory and keep only the promises that POSIX makes. A power cut leaves any subset of
// the unsynced writes, some of them torn, and any subset of a directory's unsynced changes. A failed sync loses its
// writes for good, though they can still be read until the power goes, as on Linux.
//
//   const machine = new Machine(random);
//   const disk = machine.spawn();       // One process's Disk. Its locks exclude those of the others.
//   machine.onStep = ({ op, path }) => (op === 'sync' && path.includes('/logs/') ? 'EIO' : undefined);
//   machine.crash();                    // Every Disk now throws Killed. Spawn another to see what survived.
import { basename, dirname } from 'node:path';
import type { Disk, DiskFile, DiskStat, LockMode, OpenMode } from '../../src/core/disk/disk.js';
import type { Random } from './random.js';

export interface Step {
  op: 'create' | 'write' | 'sync' | 'syncDirectory' | 'rename' | 'remove' | 'read';
  path: string;
}

/** `kill` ends one process, and `crash` cuts the power. `skip` makes a sync do nothing. Any fault tears a write. */
export type Fault = 'crash' | 'kill' | 'EIO' | 'ENOSPC' | 'skip';

export class Killed extends Error {}

interface Volume {
  /** Changes with each unplugging, which ends every open handle. */
  device: number;
  /** Bytes. */
  capacity: number;
}

const EMPTY: Buffer = Buffer.alloc(0);

class Inode {
  modifiedMs = 0;
  mode = 0o700;
  constructor(
    readonly inode: number,
    readonly volume: Volume,
  ) {}
}

class File extends Inode {
  data = EMPTY;
  durable = EMPTY;
  /** Without `bytes`, a truncation. */
  pending: { position: number; bytes?: Buffer }[] = [];
  readonly locks = new Map<object, LockMode>();
}

class Directory extends Inode {
  entries = new Map<string, Node>();
  durable = new Map<string, Node>();
  /** Each is atomic. */
  pending: [name: string, node: Node | undefined][][] = [];
}

type Node = File | Directory;

export class Machine {
  /** Asked before each step whether it goes wrong. */
  onStep: (step: Step) => Fault | undefined = () => undefined;
  private count = 0;
  private readonly root = new Directory(this.tick(), { device: 0, capacity: 2 ** 40 });
  private readonly mounts = new Map<string, { root: Directory; bare: Directory }>();
  private processes: MemoryDisk[] = [];

  constructor(readonly random: Random) {}

  spawn() {
    this.processes.push(new MemoryDisk(this));
    return this.processes.at(-1)!;
  }

  crash() {
    for (const process of this.processes.splice(0)) process.kill();
    for (const root of new Set([this.root, ...[...this.mounts.values()].map((mount) => mount.root)])) this.decay(root);
  }

  /** Plugs a disk in at `/NAME`: the one that was last there, or else a new one. */
  mount(path: string) {
    const root = new Directory(this.tick(), { device: this.tick(), capacity: 2 ** 30 });
    if (!this.mounts.has(path)) this.mounts.set(path, { root, bare: new Directory(this.tick(), this.root.volume) });
    this.attach(path, this.mounts.get(path)!.root);
  }

  /** Pulls a disk out without warning, which leaves its bare mount point. */
  unplug(path: string) {
    const { root, bare } = this.mounts.get(path)!;
    root.volume.device = this.tick();
    this.decay(root);
    this.attach(path, bare);
  }

  /** Leaves the disk that holds `path` with this much room. */
  setFreeBytes(path: string, bytes: number) {
    const { volume } = this.find(path)!;
    volume.capacity = this.usedBytes(volume) + bytes;
  }

  /** Of every file below a directory. */
  files(path: string): string[] {
    const node = this.find(path);
    if (!(node instanceof Directory)) return node ? [path] : [];
    return [...node.entries.keys()].flatMap((name) => this.files(`${path}/${name}`));
  }

  flipBit(path: string, offset?: number) {
    const file = this.find(path) as File;
    const [at, bit] = [offset ?? this.random.below(file.data.length), 1 << this.random.below(8)];
    [file.data, file.durable] = [file.data, file.durable].map((bytes) => {
      const flipped = Buffer.from(bytes);
      flipped[at] ^= bit;
      return flipped;
    });
  }

  tick() {
    return ++this.count;
  }

  find(path: string) {
    let node: Node | undefined = this.root;
    for (const name of path.split('/')) if (name) node = node instanceof Directory ? node.entries.get(name) : undefined;
    return node;
  }

  usedBytes(volume: Volume, node: Node = this.root): number {
    if (node instanceof File) return node.volume === volume ? node.data.length : 0;
    let bytes = 0;
    for (const child of node.entries.values()) {
      if (node === this.root || child.volume === volume) bytes += this.usedBytes(volume, child);
    }
    return bytes;
  }

  private attach(path: string, directory: Directory) {
    this.root.entries.set(basename(path), directory);
    this.root.durable.set(basename(path), directory);
  }

  private decay(node: Node) {
    const { random } = this;
    const survival = node.pending.length > 0 ? random.pick([0, 0, 0.5, 1]) : 0;
    if (node instanceof File) {
      for (const { position, bytes } of node.pending.splice(0)) {
        if (!random.chance(survival)) continue;
        const kept = bytes && random.chance(0.3) ? bytes.subarray(0, random.below(bytes.length)) : bytes;
        // The file's new size may have reached the disk without its data.
        if (bytes && random.chance(0.3)) node.durable = patched(node.durable, position + bytes.length, EMPTY);
        node.durable = patched(node.durable, position, kept);
      }
      node.data = node.durable;
      return;
    }
    for (const change of node.pending.splice(0)) if (random.chance(survival)) applyChange(node.durable, change);
    node.entries = new Map(node.durable);
    for (const child of node.entries.values()) if (child.volume === node.volume) this.decay(child);
  }
}

export class MemoryDisk implements Disk {
  isKilled = false;
  /** The handles that are open. */
  readonly handles = new Map<DiskFile, File>();

  constructor(private readonly machine: Machine) {}

  kill() {
    this.isKilled = true;
    for (const [handle, file] of this.handles) file.locks.delete(handle);
  }

  open(path: string, mode: OpenMode): DiskFile {
    let node = this.find(path);
    if (node && mode === 'create') throw systemError('EEXIST', path);
    if (!node && (mode === 'create' || mode === 'ensure')) node = this.create(path, File);
    if (!(node instanceof File)) throw systemError(node ? 'EISDIR' : 'ENOENT', path);
    const file = node;
    const { device } = file.volume;
    const usable = () => {
      this.checkAlive();
      if (!this.handles.has(handle)) throw new Error(`${path} was used after it was closed`);
      if (file.volume.device !== device) throw systemError('EIO', path);
      return file;
    };
    const change = (position: number, bytes?: Buffer) => {
      file.data = patched(file.data, position, bytes);
      file.pending.push({ position, bytes });
      file.modifiedMs = this.machine.tick();
    };
    const handle: DiskFile = {
      read: (target, position) => {
        this.step('read', path);
        return position < usable().data.length ? file.data.copy(target, 0, position) : 0;
      },
      write: (data, position) => {
        const room = usable().data.length - position + this.freeBytes(file.volume, data.length);
        const put = (length: number) => length > 0 && change(position, Buffer.from(data.subarray(0, length)));
        this.step('write', path, () => put(Math.min(room, this.machine.random.below(data.length))));
        put(Math.min(room, data.length));
        if (room < data.length) throw systemError('ENOSPC', path);
      },
      writeInBackground: async (data, position) => {
        await this.delay();
        if (this.handles.has(handle)) handle.write(data, position);
      },
      size: () => usable().data.length,
      stat: () => statOf(usable()),
      truncate: (size) => usable() && change(size),
      sync: async () => {
        const covered = new Set(usable().pending);
        const take = () => file.pending.splice(0, file.pending.filter((write) => covered.has(write)).length);
        await this.delay();
        usable();
        if (this.step('sync', path, (fault) => fault.startsWith('E') && take())) return;
        for (const { position, bytes } of take()) file.durable = patched(file.durable, position, bytes);
      },
      tryLock: (wanted) => {
        this.checkAlive();
        const isTaken = [...file.locks].some(
          ([owner, held]) => owner !== handle && [held, wanted].includes('exclusive'),
        );
        if (!isTaken) file.locks.set(handle, wanted);
        return !isTaken;
      },
      unlock: () => void file.locks.delete(handle),
      close: () => {
        if (!this.handles.delete(handle)) throw new Error(`${path} was closed twice`);
        file.locks.delete(handle);
      },
      closeInBackground: () => handle.close(),
    };
    this.handles.set(handle, file);
    return handle;
  }

  stat(path: string) {
    const node = this.find(path);
    return node && statOf(node);
  }

  list(path: string) {
    return [...this.directory(path).entries].map(([name, node]) => ({ name, kind: statOf(node).kind }));
  }

  readFile(path: string) {
    const file = this.open(path, 'read');
    try {
      const bytes = Buffer.allocUnsafe(file.size());
      file.read(bytes, 0);
      return bytes;
    } finally {
      file.close();
    }
  }

  writeFile(path: string, data: Uint8Array | string) {
    const file = this.open(path, 'ensure');
    try {
      file.truncate(0);
      file.write(typeof data === 'string' ? Buffer.from(data) : data, 0);
    } finally {
      file.close();
    }
  }

  makeDirectory(path: string, { parents = false } = {}) {
    if (parents && this.find(path) instanceof Directory) return;
    if (this.find(path)) throw systemError('EEXIST', path);
    if (parents) this.makeDirectory(dirname(path), { parents });
    this.create(path, Directory);
  }

  makeTemporaryDirectory(prefix: string) {
    const path = prefix + this.machine.tick();
    this.makeDirectory(path);
    return path;
  }

  rename(from: string, to: string) {
    const [node, source, target] = [this.existing(from), this.directory(dirname(from)), this.directory(dirname(to))];
    this.step('rename', to);
    const [unlink, link]: Directory['pending'][0] = [
      [basename(from), undefined],
      [basename(to), node],
    ];
    if (source !== target) changeDirectory(source, [unlink]);
    changeDirectory(target, source === target ? [unlink, link] : [link]);
  }

  remove(path: string) {
    if (!this.find(path)) return;
    this.step('remove', path);
    changeDirectory(this.directory(dirname(path)), [[basename(path), undefined]]);
  }

  async syncDirectory(path: string) {
    const directory = this.directory(path);
    const [covered, { device }] = [new Set(directory.pending), directory.volume];
    await this.delay();
    if (this.step('syncDirectory', path)) return;
    if (directory.volume.device !== device) throw systemError('EIO', path);
    while (covered.has(directory.pending[0])) applyChange(directory.durable, directory.pending.shift()!);
  }

  setMode(path: string, mode: number) {
    this.existing(path).mode = mode;
  }

  realPath(path: string) {
    return this.existing(path) && path;
  }

  space(path: string) {
    const { volume } = this.existing(path);
    return { totalBytes: volume.capacity, freeBytes: this.freeBytes(volume, 0), type: 0 };
  }

  /** A large disk is taken to be empty, which spares adding up its files. */
  private freeBytes(volume: Volume, wanted: number) {
    if (volume.capacity > 2 ** 29 + wanted) return volume.capacity;
    return Math.max(0, volume.capacity - this.machine.usedBytes(volume));
  }

  private checkAlive() {
    if (this.isKilled) throw new Killed();
  }

  private find(path: string) {
    this.checkAlive();
    return this.machine.find(path);
  }

  private existing(path: string) {
    const node = this.find(path);
    if (!node) throw systemError('ENOENT', path);
    return node;
  }

  private directory(path: string) {
    const node = this.existing(path);
    if (node instanceof File) throw systemError('ENOTDIR', path);
    return node;
  }

  private create(path: string, Kind: typeof File | typeof Directory) {
    const parent = this.directory(dirname(path));
    this.step('create', path);
    const node = new Kind(this.machine.tick(), parent.volume);
    changeDirectory(parent, [[basename(path), node]]);
    return node;
  }

  /** Throws if the step is to fail, after `before` has done the damage. True if it is to be skipped. */
  private step(op: Step['op'], path: string, before?: (fault: Fault) => unknown) {
    this.checkAlive();
    const fault = this.machine.onStep({ op, path });
    if (fault === undefined || fault === 'skip') return fault === 'skip';
    before?.(fault);
    if (fault === 'crash') this.machine.crash();
    if (fault === 'kill') this.kill();
    throw this.isKilled ? new Killed() : systemError(fault, path);
  }

  /** So that syncs end in any order, and other processes run meanwhile. */
  private async delay() {
    for (let turns = this.machine.random.below(3); turns >= 0; turns--) await new Promise(setImmediate);
  }
}

/** Buffers are never changed in place, so they can be shared. Without `bytes`, cuts the file at `position`. */
function patched(data: Buffer, position: number, bytes: Buffer | undefined) {
  if (bytes && position === 0 && bytes.length >= data.length) return bytes;
  const result = Buffer.allocUnsafe(bytes ? Math.max(data.length, position + bytes.length) : position);
  result.fill(0, data.copy(result));
  bytes?.copy(result, position);
  return result;
}

function changeDirectory(directory: Directory, change: Directory['pending'][0]) {
  applyChange(directory.entries, change);
  directory.pending.push(change);
}

function applyChange(entries: Map<string, Node>, change: Directory['pending'][0]) {
  for (const [name, node] of change) {
    if (node) entries.set(name, node);
    else entries.delete(name);
  }
}

function statOf(node: Node): DiskStat {
  const { inode, modifiedMs, mode, volume } = node;
  const [kind, size] = node instanceof File ? (['file', node.data.length] as const) : (['directory', 0] as const);
  return { kind, size, modifiedMs, mode, ownerId: process.getuid!(), device: volume.device, inode };
}

function systemError(code: string, path: string) {
  return Object.assign(new Error(`${code}: simulated, '${path}'`), { code, syscall: 'simulated' });
}
