// Writes many files as one stream of chunks, of which each file is a slice, and commits them a group at a time. So
// small files share their chunks, their syncs and their log records.
import { SengiError } from '../base/errors.js';
import { MIB } from '../base/units.js';
import type { NewEntry, StagedFile, Transaction, WriteFilesOptions } from './api.js';
import { sliceExtents } from './extents.js';
import type { ChunkingWriter } from './file-writer.js';
import { pour } from './pour.js';
import type { LeasedStaging } from './staging.js';

const GROUP_ENTRIES = 8192;
const GROUP_BYTES = 1024 * MIB;
/** A file of this size ends its chunk, so that removing it frees the chunk outright. */
const UNSHARED_BYTES = 4 * MIB;

interface Target {
  stage(): Promise<LeasedStaging>;
  transact<T>(change: (transaction: Transaction) => T): Promise<T>;
}

export async function writeFiles(
  store: Target,
  entries: Iterable<NewEntry> | AsyncIterable<NewEntry>,
  options: WriteFilesOptions,
): Promise<void> {
  let group: Group | undefined;
  try {
    for await (const entry of entries) {
      group ??= new Group(await store.stage(), options);
      await group.add(entry);
      if (!group.isFull) continue;
      await group.commit(store);
      group = undefined;
    }
    await group?.commit(store);
  } finally {
    group?.staging.release();
  }
}

class Group {
  private writer: ChunkingWriter | undefined;
  private readonly members: { entry: NewEntry; start: number; end: number }[] = [];

  constructor(
    readonly staging: LeasedStaging,
    private readonly options: WriteFilesOptions,
  ) {}

  get isFull(): boolean {
    return this.members.length >= GROUP_ENTRIES || (this.writer?.size ?? 0) >= GROUP_BYTES;
  }

  async add(entry: NewEntry): Promise<void> {
    this.writer ??= this.staging.createWriter(this.options);
    const { writer } = this;
    const start = writer.size;
    try {
      if (entry.source !== undefined) await pour(entry.source, writer, this.options);
      this.members.push({ entry, start, end: writer.size });
    } catch (error) {
      if (writer.failure || !this.options.onError) throw error;
      this.options.onError(entry, error);
    }
    if (writer.size - start >= UNSHARED_BYTES) writer.endChunk();
  }

  async commit(store: Target): Promise<void> {
    const all = await this.writer!.finish();
    const refusals = await store.transact((transaction) => this.name(transaction, all));
    this.staging.release();
    for (const { entry } of this.members) {
      if (refusals.has(entry)) this.options.onError!(entry, refusals.get(entry));
      else this.options.onCommit?.(entry);
    }
  }

  private name(transaction: Transaction, { replication, extents }: StagedFile): Map<NewEntry, unknown> {
    const { overwrite = false, onError } = this.options;
    const refusals = new Map<NewEntry, unknown>();
    for (const { entry, start, end } of this.members) {
      const { path, mode, modifiedMs } = entry;
      const file = { size: end - start, replication, extents: sliceExtents(extents, start, end) };
      try {
        if (entry.source === undefined) transaction.mkdir(path, { mode, modifiedMs, parents: true });
        else transaction.addFile(path, file, { mode, modifiedMs, overwrite });
      } catch (error) {
        if (!onError || !(error instanceof SengiError)) throw error;
        refusals.set(entry, error);
      }
    }
    return refusals;
  }
}
