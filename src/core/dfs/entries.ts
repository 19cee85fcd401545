// What the master keeps for a name, as MessagePack arrays:
//
//   directory   [mode, modified ms, id]
//   file        [mode, modified ms, replication, [[chunk id, chunk bytes, block bytes, offset, length], …]]
import type { Extent } from './api.js';
import { BOOKS, type Records, ROOTS } from './records.js';

export interface DirectoryEntry {
  kind: 'directory';
  mode: number;
  modifiedMs: number;
  id: number;
}

export interface FileEntry {
  kind: 'file';
  mode: number;
  modifiedMs: number;
  replication: number;
  extents: readonly Extent[];
}

export type Entry = DirectoryEntry | FileEntry;

type StoredExtent = [id: string, bytes: number, blockBytes: number, offset: number, length: number];
type StoredEntry = [mode: number, modifiedMs: number, idOrReplication: number, extents?: StoredExtent[]];

export const FILE_MODE = 0o644;
export const DIRECTORY_MODE = 0o755;
export const USER_ROOT_ID = ROOTS + 1;
export const SYSTEM_ROOT_ID = ROOTS + 2;

export function encodeEntry(entry: Entry): StoredEntry {
  if (entry.kind === 'directory') return [entry.mode, entry.modifiedMs, entry.id];
  const extents = entry.extents.map(
    ({ chunk, offset, length }): StoredExtent => [chunk.id, chunk.bytes, chunk.blockBytes, offset, length],
  );
  return [entry.mode, entry.modifiedMs, entry.replication, extents];
}

export function decodeEntry(value: unknown): Entry {
  const [mode, modifiedMs, number, stored] = value as StoredEntry;
  if (!stored) return { kind: 'directory', mode, modifiedMs, id: number };
  const extents = stored.map(([id, bytes, blockBytes, offset, length]) => ({
    chunk: { id, bytes, blockBytes },
    offset,
    length,
  }));
  return { kind: 'file', mode, modifiedMs, replication: number, extents };
}

/** The master's running totals. */
export interface Ledger {
  nextDirectoryId: number;
  entries: number;
  /** An estimate of the bytes that have lost a name since the last collection. */
  garbage: number;
  /** What the last collection had to leave to a reader, and the largest chunk of it. */
  deferred?: { bytes: number; chunk: string };
}

const LEDGER = 'ledger';

export function readLedger(records: Records): Ledger {
  return (records.get(BOOKS, LEDGER) as Ledger) ?? { nextDirectoryId: SYSTEM_ROOT_ID + 1, entries: 0, garbage: 0 };
}

export function writeLedger(records: Records, ledger: Ledger): void {
  records.set(BOOKS, LEDGER, ledger);
}
