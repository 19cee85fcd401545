// What names mean at one place in a query. Case does not matter, unless it is all that tells two names apart.
import type { Value } from '../../formats/values.js';
import { QueryError, unknownName } from '../errors.js';
import type { Expr } from '../plan/expr.js';
import type { Node } from '../plan/node.js';
import type { Source } from '../sources/source.js';
import type * as ast from '../syntax/ast.js';

export interface Entry {
  table?: string | undefined;
  name: string;
  expr: Expr;
  /** The two columns that USING merges are reached only through their tables. */
  isHidden?: boolean;
}

/** A plan, with the names of what it gives. */
export interface Bound {
  node: Node;
  entries: Entry[];
}

export interface Scope {
  entries: readonly Entry[];
  outer?: Scope | undefined;
}

/** What a table's name or a path stands for. */
export type Stored = { source: Source } | { view: ast.Query; columns: string[] };

/** What a query can see, other than its own FROM. */
export interface Environment {
  stored: ReadonlyMap<ast.Relation, Stored>;
  /** Each gives the CTE's rows under new ids. The innermost comes first. */
  ctes: readonly { name: string; read(): Bound }[];
  outer: Scope | undefined;
  parameters: readonly Value[];
  /** When the statement began, in microseconds. */
  now: number;
  scriptDirectory(): string;
}

export const sameName = (a: string | undefined, b: string): boolean => a?.toLowerCase() === b.toLowerCase();

const indexes = new WeakMap<readonly Entry[], Map<string, Entry[]>>();

/** By lower-case name. A table's column, `family:qualifier`, also goes by its qualifier. */
function indexOf(entries: readonly Entry[]): Map<string, Entry[]> {
  if (indexes.has(entries)) return indexes.get(entries)!;
  const index = new Map<string, Entry[]>();
  for (const entry of entries) {
    const name = entry.name.toLowerCase();
    for (const key of new Set([name, name.replace(/^[\w.-]+:/, '')]))
      if (!index.get(key)?.push(entry)) index.set(key, [entry]);
  }
  indexes.set(entries, index);
  return index;
}

export function findEntry(entries: readonly Entry[], name: ast.Name, table?: ast.Name): Entry | undefined {
  const candidates = indexOf(entries).get(name.text.toLowerCase()) ?? [];
  const visible = candidates.filter((entry) => (table ? sameName(entry.table, table.text) : !entry.isHidden));
  const named = visible.filter((entry) => sameName(entry.name, name.text));
  const found = named.length > 0 ? named : visible;
  const exact = found.filter((entry) => entry.name === name.text);
  if (found.length <= 1 || (exact.length === 1 && found.every((entry) => entry.table === exact[0]!.table)))
    return exact[0] ?? found[0];
  const tables = new Set(found.flatMap((entry) => entry.table ?? []));
  const remedy =
    tables.size > 1
      ? `Write ${[...tables].map((each) => `${each}.${name.text}`).join(' or ')}.`
      : 'Give the tables or the columns aliases.';
  throw new QueryError(`"${name.text}" could mean more than one column`, name.at, remedy);
}

export function requireEntry(entries: readonly Entry[], name: ast.Name): Entry {
  const entry = findEntry(entries, name);
  if (!entry)
    throw unknownName(
      'column',
      name,
      entries.map((each) => each.name),
    );
  return entry;
}

/** The innermost first. */
export const scopesFrom = (scope: Scope | undefined): Scope[] => (scope ? [scope, ...scopesFrom(scope.outer)] : []);

export function missingName(
  scope: Scope,
  [first, second]: readonly ast.Name[],
  aliases: readonly string[],
): QueryError {
  const entries = scopesFrom(scope).flatMap((each) => each.entries);
  if (!second) return unknownName('column', first!, [...entries.map(({ name }) => name), ...aliases]);
  const own = entries.filter(({ table }) => sameName(table, first!.text));
  if (own.length > 0)
    return unknownName(
      `column of ${first!.text} called`,
      second,
      own.map(({ name }) => name),
    );
  return unknownName(
    'table in FROM called',
    first!,
    entries.flatMap(({ table }) => table ?? []),
  );
}

/** Gives the first columns new names. */
export function withNames(entries: readonly Entry[], names: readonly ast.Name[] | null | undefined): Entry[] {
  const extra = names?.[entries.length];
  if (extra) throw new QueryError(`there are ${names!.length} names for ${entries.length} columns`, extra.at);
  return entries.map((entry, i) => ({ ...entry, name: names?.[i]?.text ?? entry.name }));
}
