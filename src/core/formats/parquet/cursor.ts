import { deferred, listed, type Vector } from '../column-batch.js';
import type { Value } from '../values.js';
import type { Page } from './pages.js';
import { countOf } from './run-lengths.js';

/** One column of a row group. Pages of different columns end at different rows, and a batch ends with the first of them. */
export interface Cursor {
  /** How many rows can be taken at once, which is at least one. */
  available(): Promise<number>;
  take(count: number): Vector;
}

export const endsEarly = (name: string): Error => new Error(`the column "${name}" ends early`);

/** For a column that is not nested. */
export class FlatCursor implements Cursor {
  private page: Page | undefined;
  private left = 0;
  private nullable: { dictionary: ArrayLike<Value>; values: Value[] } | undefined;

  constructor(
    private readonly name: string,
    private readonly pages: AsyncIterator<Page>,
  ) {}

  async available(): Promise<number> {
    while (this.left === 0) {
      this.page = (await this.pages.next()).value;
      if (!this.page) throw endsEarly(this.name);
      this.left = this.page.length;
    }
    return Math.min(this.left, await this.page!.values.ready());
  }

  take(count: number): Vector {
    const { definitions } = this.page!;
    this.left -= count;
    const levels = definitions?.read(count);
    const known = levels ? countOf(1, levels) : count;
    const present = this.page!.values.take(known);
    if (known === count) return present;
    const { values, indexes, valueAt } = present;
    if (valueAt) {
      const places = spread(undefined, levels!, -1);
      return deferred((row) => (places[row]! < 0 ? null : valueAt(places[row]!)));
    }
    if (!indexes) return listed(withNulls(values, levels!));
    if (this.nullable?.dictionary !== values)
      this.nullable = { dictionary: values, values: [...Array.from(values), null] };
    return listed(this.nullable.values, spread(indexes, levels!, values.length));
  }
}

function withNulls(present: ArrayLike<Value>, levels: Int32Array): Value[] {
  const values = new Array<Value>(levels.length);
  for (let i = 0, next = 0; i < values.length; i++) values[i] = levels[i] === 1 ? present[next++]! : null;
  return values;
}

/** In the place of the levels. */
function spread(indexes: Int32Array | undefined, levels: Int32Array, nullIndex: number): Int32Array {
  for (let i = 0, next = 0; i < levels.length; i++)
    levels[i] = levels[i] === 1 ? (indexes ? indexes[next++]! : next++) : nullIndex;
  return levels;
}
