// CREATE, DROP and ALTER, as changes to the catalog.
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
  checkKind,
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
): TableEntry {
  const { name, like, location, storedAs, rowFormat, partitionedBy, properties = [], propertiesAt } = statement;
  const model = like && requireEntry(store, like, 'table');
  if (model && partitionedBy) throw unsupported('PARTITIONED BY with LIKE', partitionedBy[0]!.name.at);
  const { columns, partitionColumns } = model ?? columnsOf(statement, selected);
  // As in Hive, LIKE copies the format and none of the properties.
  const { format, text } =
    model && !storedAs && !rowFormat
      ? { ...model, text: { ...model.text, skipLines: undefined, footer: undefined } }
      : storageOf(statement);
  for (const [key, value] of properties) {
    if (key === SKIP_LINES && (format === 'textfile' || format === 'csv') && /^\d{1,3}$/.test(value))
      text.skipLines = Number(value);
    else if (key === 'skip.footer.line.count' && value === '0') text.footer = false;
    else if (key === 'serialization.null.format' && format === 'textfile') text.nullText = value;
    else if (key !== 'comment') throw unsupported(`the property ${key} = ${value}`, propertiesAt!);
  }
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
      location === undefined ? managedLocation(checkedName(name)) : absolute(parseFileLocation(location), store),
    isExternal: statement.external || location !== undefined,
  };
}

function absolute(location: FileLocation, { userDirectory }: FileStore): FileLocation {
  const { kind, path } = location;
  if (kind === 'local') return { kind, path: resolve(path), prefix: 'file:' };
  return kind === 'store' ? { kind, path: posix.resolve(userDirectory, path), prefix: '' } : location;
}

function columnsOf(
  { name, columns: declared, partitionedBy = [] }: ast.CreateTable,
  selected: readonly Field[] | undefined,
): Pick<TableEntry, 'columns' | 'partitionColumns'> {
  if (!declared && !selected) throw new QueryError('a table needs columns, LIKE, or AS and a query', name.at);
  const storable = selected?.map((field) => (field.type.kind === 'null' ? { ...field, type: STRING } : field));
  const all = declared?.map((column, i) => fieldOf(column, storable?.[i])) ?? storable!;
  const partitionColumns = partitionedBy.map((column) => ({
    ...fieldOf(
      column,
      all.find((field) => sameName(field.name, column.name.text)),
    ),
    name: checkedName(column.name),
  }));
  checkDistinct(all, name.at);
  checkDistinct(partitionColumns, name.at);
  const columns = all.filter((field) => !partitionColumns.some((column) => sameName(column.name, field.name)));
  if (columns.length === 0) throw new QueryError('a table needs a column that is not a partition column', name.at);
  if (partitionColumns.some(({ type }) => ['array', 'json', 'binary'].includes(type.kind)))
    throw new QueryError('a partition column must have a simple type', partitionedBy[0]!.name.at);
  return { columns, partitionColumns };
}

function fieldOf({ name, type }: ast.ColumnDefinition, otherwise?: Field): Field {
  if (!type && !otherwise) throw new QueryError(`the column "${name.text}" has no type`, name.at);
  return { name: name.text, type: type ? typeNamed(type) : otherwise!.type };
}

function checkDistinct(fields: readonly Field[], at: number): void {
  const twice = fields.find((field, i) => fields.findIndex((other) => sameName(other.name, field.name)) < i);
  if (twice) throw new QueryError(`the table would have two columns called "${twice.name}"`, at);
}

/** No file changes: those that lack a column give NULL for it. */
export function addColumns(transaction: Transaction, name: ast.Name, added: readonly ast.ColumnDefinition[]): void {
  const table = requireEntry(transaction, name, 'table');
  const columns = [...table.columns, ...added.map((column) => fieldOf(column))];
  checkDistinct([...table.partitionColumns, ...columns], added[0]!.name.at);
  putEntry(transaction, { ...table, columns });
}

/** False if there is nothing to do. Throws if the name is taken. */
export function shouldCreate(known: Entry | undefined, statement: ast.CreateTable | ast.CreateView): boolean {
  const { name, ifNotExists, replace, kind } = statement;
  if (known && ifNotExists) return false;
  if (known && !replace)
    throw new QueryError(
      `the ${known.kind} "${known.name}" already exists`,
      name.at,
      'Use CREATE OR REPLACE, or IF NOT EXISTS.',
    );
  if (known) checkKind(known, name, kind === 'createTable' ? 'table' : 'view');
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
