// Lists, maps and records, which hyparquet puts together from their leaves. Within them values take their plain form.
import type { SchemaTree } from 'hyparquet';
import { assembleLists, assembleNested } from 'hyparquet/src/assemble.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { expand, listed, type Vector } from '../column-batch.js';
import { type Column, type Row, toInteger, toPlain, type Value } from '../values.js';
import { type Cursor, endsEarly } from './cursor.js';
import type { Page, PageReader } from './pages.js';
import { readingOf } from './parquet-types.js';
import { countOf } from './run-lengths.js';

/** A leaf decodes about so many values and nulls ahead, or one row's if that has more. */
const AHEAD_LEVELS = 4096;

export class NestedCursor implements Cursor {
  private readonly leaves: Leaf[];

  constructor(
    private readonly field: SchemaTree,
    leaves: readonly { reader: PageReader; pages: AsyncIterator<Page> }[],
  ) {
    this.leaves = leaves.map(({ reader, pages }) => new Leaf(reader, pages));
  }

  async available(): Promise<number> {
    let rows = Infinity;
    for (const leaf of this.leaves) rows = Math.min(rows, await leaf.available());
    return rows;
  }

  take(count: number): Vector {
    const columns = new Map(this.leaves.map((leaf) => [leaf.reader.path.at(-1)!.path.join('.'), leaf.take(count)]));
    assembleNested(columns, this.field, DEFAULT_PARSERS);
    const values = columns.get(this.field.element.name)!.map(normalize);
    if (values.length !== count) throw endsEarly(this.field.element.name);
    return listed(values);
  }
}

/** A row may go on from one page into the next, so it is known to be whole only when another starts. */
class Leaf {
  private readonly column: Column;
  private page: Page | undefined;
  private left = 0;
  private hasEnded = false;
  // What has been decoded and not yet taken.
  private readonly definitions: number[] = [];
  private readonly repetitions: number[] = [];
  private readonly values: Value[] = [];
  private rowStarts = 0;

  constructor(
    readonly reader: PageReader,
    private readonly pages: AsyncIterator<Page>,
  ) {
    this.column = readingOf(reader.path.at(-1)!, { asLeaf: true }).column;
  }

  async available(): Promise<number> {
    while (!this.hasEnded && (this.rowStarts < 2 || this.definitions.length < AHEAD_LEVELS)) {
      if (this.left > 0) this.decode(Math.min(this.left, AHEAD_LEVELS, await this.page!.values.ready()));
      else {
        this.page = (await this.pages.next()).value;
        this.left = this.page?.length ?? 0;
        this.hasEnded = !this.page;
      }
    }
    if (this.rowStarts === 0) throw endsEarly(this.reader.name);
    return this.hasEnded ? this.rowStarts : this.rowStarts - 1;
  }

  take(rows: number): unknown[] {
    const { definitions, repetitions, reader } = this;
    let [levels, values] = [0, 0];
    for (let started = 0; levels < repetitions.length; levels++) {
      if (repetitions[levels] === 0 && started++ === rows) break;
      if (definitions[levels] === reader.maxDefinition) values++;
    }
    this.rowStarts -= rows;
    const [present, depths] = [this.values.splice(0, values), repetitions.splice(0, levels)];
    return assembleLists([], definitions.splice(0, levels), depths, present, reader.path) as unknown[];
  }

  private decode(count: number): void {
    const { maxDefinition } = this.reader;
    const definitions = this.page!.definitions?.read(count) ?? new Int32Array(count).fill(maxDefinition);
    const repetitions = this.page!.repetitions?.read(count) ?? new Int32Array(count);
    this.left -= count;
    this.rowStarts += countOf(0, repetitions);
    for (let i = 0; i < count; i++) {
      this.definitions.push(definitions[i]!);
      this.repetitions.push(repetitions[i]!);
    }
    const known = countOf(maxDefinition, definitions);
    for (const value of expand(this.page!.values.take(known), known)) this.values.push(toPlain(value, this.column));
  }
}

/** In place, where it can. */
function normalize(value: unknown): Value {
  if (typeof value === 'bigint') return toInteger(value);
  if (typeof value !== 'object' || value === null) return (value ?? null) as Value;
  if (value instanceof Uint8Array || value instanceof Date) return value;
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) value[i] = normalize(value[i]);
    return value;
  }
  // A map's key `__proto__` may have set the prototype.
  const members = (Object.getPrototypeOf(value) === Object.prototype ? value : { ...value }) as Row;
  for (const key in members) members[key] = normalize(members[key]);
  return members;
}
