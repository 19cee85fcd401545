// CREATE, DROP and RENAME, as changes to the catalog.
import { randomUUID } from 'node:crypto';
import { posix, resolve } from 'node:path';
import type { FileStore, NamespaceReader, Transaction } from '../../dfs/api.js';
import { type FileLocation, parseFileLocation } from '../../io/location.js';
import { sameName } from '../bind/scope.js';
import { QueryError, unknownName, unsupported } from '../errors.js';
import { textFormat } from '../run/delimited.js';
import type * as ast from '../syntax/ast.js';
import { type Field, STRING, typeNamed } from '../types.js';
import {
  deleteEntry,
  type Entry,
  findEntry,
  putEntry,
  requireEntry,
  STORAGE_FORMATS,
  type TableEntry,
} from './catalog.js';

const WAREHOUSE = '/warehouse';
const SKIP_LINES = 'skip.header.line.count';

const managedLocation = (name: string): FileLocation => ({ kind: 'store', path: `${WAREHOUSE}/${name}`, prefix: '' });

export function checkedName({ text, at }: ast.Name): string {
  if (!/^[a-z0-9]\w{0,127}$/i.test(text))
    throw new QueryError('this name must be letters, digits and underscores, and cannot start with an underscore', at);
  return text.toLowerCase();
}

export function storageOf({ storedAs, rowFormat }: ast.Storage): Pick<TableEntry, 'format' | 'text'> {
  const name = storedAs?.text.toLowerCase().replace(/^json(file)?$/, 'jsonl') ?? 'textfile';
  const format = STORAGE_FORMATS.find((each) => each === name);
  if (/^(orc|sequencefile|rcfile|inputformat)$/.test(name))
    throw unsupported(`STORED AS ${name.toUpperCase()}`, storedAs!.at);
  if (!format) throw unknownName('format', storedAs!, STORAGE_FORMATS);
  if (rowFormat && format !== 'textfile' && format !== 'csv')
    throw new QueryError(`ROW FORMAT does not apply to ${name.toUpperCase()}`, rowFormat.at);
  return { format, text: textFormat(rowFormat, format === 'csv' ? { separator: ',' } : {}) };
}

/** `selected` is what the query of a CREATE TABLE AS gives. */
export function defineTable(
  statement: ast.CreateTable,
  selected: readonly Field[] | undefined,
  store: FileStore,
  directory: string,
): TableEntry {
  const { name, columns: declared, partitionedBy = [], location, properties = [], propertiesAt } = statement;
  if (!declared && !selected) throw new QueryError('a table needs columns, or AS and a query', name.at);
  const defined = ({ name: own, type }: ast.ColumnDefinition, otherwise?: Field): Field => {
    if (!type && !otherwise) throw new QueryError(`the column "${own.text}" has no type`, own.at);
    return { name: own.text, type: type ? typeNamed(type) : otherwise!.type };
  };
  const storable = selected?.map((field) => ({
    name: field.name,
    type: field.type.kind === 'null' ? STRING : field.type,
  }));
  const all = declared?.map((column, i) => defined(column, storable?.[i])) ?? storable!;
  const partitionColumns = partitionedBy.map((column) => ({
    ...defined(
      column,
      all.find((field) => sameName(field.name, column.name.text)),
    ),
    name: checkedName(column.name),
  }));
  const columns = all.filter((field) => !partitionColumns.some((column) => sameName(column.name, field.name)));
  const twice = [all, partitionColumns].flatMap((list) =>
    list.filter((field, i) => list.slice(0, i).some((other) => sameName(other.name, field.name))),
  )[0];
  if (twice) throw new QueryError(`the table would have two columns called "${twice.name}"`, name.at);
  if (columns.length === 0) throw new QueryError('a table needs a column that is not a partition column', name.at);
  if (partitionColumns.some(({ type }) => ['array', 'json', 'binary'].includes(type.kind)))
    throw new QueryError('a partition column must have a simple type', partitionedBy[0]!.name.at);

  const { format, text } = storageOf(statement);
  for (const [key, value] of properties) {
    if (key === SKIP_LINES && format === 'textfile' && /^\d{1,3}$/.test(value)) text.skipLines = Number(value);
    else if (key === 'serialization.null.format') text.nullText = value;
    else if (key !== 'comment') throw unsupported(`the property ${key} = ${value}`, propertiesAt!);
  }
  const own = location === undefined ? managedLocation(checkedName(name)) : parseFileLocation(location);
  const path = own.kind === 'local' ? resolve(directory, own.path) : posix.resolve(store.userDirectory, own.path);
  return {
    kind: 'table',
    name: checkedName(name),
    id: randomUUID(),
    version: '',
    columns,
    partitionColumns,
    format,
    text,
    location:
      own.kind === 'local' || own.kind === 'store'
        ? { kind: own.kind, path, prefix: own.kind === 'local' ? 'file:' : '' }
        : own,
    isExternal: statement.external || location !== undefined,
  };
}

/** False if there is nothing to do. Throws if the name is taken. */
export function shouldCreate(reader: NamespaceReader, statement: ast.CreateTable | ast.CreateView): boolean {
  const { name, ifNotExists, replace, kind } = statement;
  const known = findEntry(reader, name.text);
  if (known && ifNotExists) return false;
  if (known && !replace)
    throw new QueryError(
      `the ${known.kind} "${known.name}" already exists`,
      name.at,
      'Use CREATE OR REPLACE, or IF NOT EXISTS.',
    );
  if (known) requireEntry(reader, name, kind === 'createTable' ? 'table' : 'view');
  return true;
}

export function create(transaction: Transaction, entry: Entry, { at }: ast.Name): void {
  const known = findEntry(transaction, entry.name);
  if (known) drop(transaction, known);
  if (entry.kind === 'table' && entry.location.kind === 'store' && !/[*?[{]/.test(entry.location.path)) {
    if (!entry.isExternal) checkIsFree(transaction, entry.location.path, at);
    if (!transaction.stat(entry.location.path)) transaction.mkdir(entry.location.path, { parents: true });
  }
  putEntry(transaction, entry);
}

/** Dropping the table would delete whatever is there. */
function checkIsFree(reader: NamespaceReader, path: string, at: number): void {
  if (reader.stat(path))
    throw new QueryError(
      `${path} already exists`,
      at,
      `Remove it, or read it with CREATE EXTERNAL TABLE … LOCATION '${path}'.`,
    );
}

export function drop(transaction: Transaction, entry: Entry): void {
  deleteEntry(transaction, entry.name);
  if (entry.kind === 'table' && !entry.isExternal && transaction.stat(entry.location.path))
    transaction.remove(entry.location.path, { recursive: true });
}

export function rename(transaction: Transaction, from: ast.Name, to: ast.Name): void {
  const table = requireEntry(transaction, from, 'table');
  const name = checkedName(to);
  if (findEntry(transaction, name)) throw new QueryError(`"${name}" already exists`, to.at);
  const location = table.isExternal ? table.location : managedLocation(name);
  if (!table.isExternal) {
    checkIsFree(transaction, location.path, to.at);
    transaction.rename(table.location.path, location.path);
  }
  deleteEntry(transaction, table.name);
  putEntry(transaction, { ...table, name, location });
}
