// Changes to a table's files. Each is part of one transaction, so it happens whole or not at all.
import { posix } from 'node:path';
import { SengiError } from '../../base/errors.js';
import type { FileStore, NamespaceReader, StagedFile, Transaction } from '../../dfs/api.js';
import { isWithin } from '../../io/place.js';
import { QueryError } from '../errors.js';
import { findEntry, listEntries, putEntry, type TableEntry } from './catalog.js';

export interface NewFile {
  /** Within the table, ending in a slash, or empty. */
  directory: string;
  name: string;
  /** Written for the occasion, or a path in the store to move it from. */
  source: StagedFile | string;
}

export function checkWritable({ name, location }: TableEntry, store: FileStore, at: number): void {
  const { kind, path, prefix } = location;
  if (kind !== 'store') {
    throw new QueryError(
      `the files of "${name}" are outside the store, where a change cannot be atomic`,
      at,
      `Use INSERT OVERWRITE DIRECTORY '${prefix}${path}'.`,
    );
  }
  if (/[*?[{]/.test(path) || store.stat(path)?.kind === 'file' || isWithin(store.userDirectory, path)) {
    throw new QueryError(`"${name}" cannot be changed, since ${path} is not a directory of its own`, at);
  }
  checkHoldsNoTable(store, path, at);
}

/** Replacing what is in the directory would delete the table. */
export function checkHoldsNoTable(reader: NamespaceReader, directory: string, at: number): void {
  for (const entry of listEntries(reader)) {
    if (entry.kind !== 'table' || entry.location.kind !== 'store') continue;
    const { path } = entry.location;
    if (entry.isExternal || path === directory || !isWithin(path, directory)) continue;
    throw new QueryError(`${directory} holds the table "${entry.name}"`, at, 'Write to another directory.');
  }
}

/** Empties the `replaced` directories, and adds the files. */
export function changeFiles(
  transaction: Transaction,
  table: TableEntry,
  replaced: Iterable<string>,
  files: readonly NewFile[],
): void {
  const current = findEntry(transaction, table.name);
  if (current?.kind !== 'table' || current.id !== table.id) {
    throw new SengiError(
      'TABLE_CHANGED',
      `the table "${table.name}" was dropped while the statement ran, so nothing was written`,
    );
  }
  const pathOf = (directory: string): string => posix.resolve(table.location.path, directory);
  const added = new Set<string>();
  for (const { directory, name, source } of files) {
    const path = `${pathOf(directory)}/${name}`;
    transaction.mkdir(pathOf(directory), { parents: true });
    if (typeof source === 'string') transaction.rename(source, path);
    else transaction.addFile(path, source);
    added.add(path);
  }
  for (const directory of new Set(replaced)) {
    transaction.mkdir(pathOf(directory), { parents: true });
    for (const { path } of [...transaction.list(pathOf(directory))])
      if (!added.has(path)) transaction.remove(path, { recursive: true });
  }
  putEntry(transaction, current);
}

/** As `a=1/b=2`, in order. */
export function partitionsOf(reader: NamespaceReader, { location, partitionColumns }: TableEntry): string[] {
  const below = (parent: string, column: string): string[] =>
    [...reader.list(posix.resolve(location.path, parent))].flatMap(({ kind, name }) =>
      kind === 'directory' && name.toLowerCase().startsWith(`${column}=`) ? [posix.join(parent, name)] : [],
    );
  return partitionColumns.reduce((parents, { name }) => parents.flatMap((parent) => below(parent, name)), ['']);
}
