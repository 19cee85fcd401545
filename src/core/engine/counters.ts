import { SengiError } from '../base/errors.js';
import { formatCount } from '../base/units.js';

/** The group of the counters that sengi keeps itself. */
export const ENGINE_GROUP = 'sengi';

const MAX_COUNTERS = 10_000;

export interface Counter {
  group: string;
  name: string;
  value: number;
}

export class Counters {
  private readonly counters = new Map<string, Counter>();

  add(group: string, name: string, amount: number): void {
    const id = `${group.length}:${group}${name}`;
    const counter = this.counters.get(id);
    if (counter) counter.value += amount;
    else this.counters.set(id, { group, name, value: amount });
    if (this.counters.size > MAX_COUNTERS) {
      throw new SengiError('TOO_MANY_COUNTERS', `the job has more than ${formatCount(MAX_COUNTERS)} counters`, {
        remedy: `Emit "${name}" and the like as keys, and count them in a reducer.`,
      });
    }
  }

  addAll(counters: Iterable<Counter>): void {
    for (const { group, name, value } of counters) this.add(group, name, value);
  }

  /** In the order of their first use. */
  list(): Counter[] {
    return [...this.counters.values()];
  }
}
