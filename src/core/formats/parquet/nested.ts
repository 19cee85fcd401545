// Lists, maps and records, which hyparquet puts together from their leaves. Within them values take their plain form.
import type { SchemaTree } from 'hyparquet';
import { assembleLists, assembleNested } from 'hyparquet/src/assemble.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel } from 'hyparquet/src/schema.js';
import { toInteger, toPlain, type Value } from '../values.js';
import type { Page } from './pages.js';
import { readingOf } from './parquet-types.js';

export interface Leaf {
  /** From the schema's root. */
  path: SchemaTree[];
  pages: Iterable<Page>;
}

/** A value for each row of a row group. */
export function assemble(field: SchemaTree, leaves: readonly Leaf[]): Value[] {
  const columns = new Map<string, unknown[]>();
  for (const { path, pages } of leaves) {
    const { column } = readingOf(path.at(-1)!, { asLeaf: true });
    const rows: unknown[] = [];
    for (const { length, count, take, definitions, repetitions } of pages) {
      const plain = Array.from(take(count) as Value[], (value) => toPlain(value, column));
      assembleLists(
        rows,
        Array.from(definitions ?? Array(length).fill(getMaxDefinitionLevel(path))),
        Array.from(repetitions ?? Array(length).fill(0)),
        plain,
        path,
      );
    }
    columns.set(path.at(-1)!.path.join('.'), rows);
  }
  assembleNested(columns, field, DEFAULT_PARSERS);
  return columns.get(field.element.name)!.map(normalize);
}

function normalize(value: unknown): Value {
  if (typeof value === 'bigint') return toInteger(value);
  if (typeof value !== 'object' || value === null) return (value ?? null) as Value;
  if (value instanceof Uint8Array || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map(normalize);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, normalize(member)]));
}
