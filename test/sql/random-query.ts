// Random queries over the tables of `randomTable`, whose answers do not depend on the order of rows.
import type { Random } from '../support/random.js';

const KINDS = ['int', 'dec', 'dbl', 'str', 'day', 'bool'] as const;
type Kind = (typeof KINDS)[number];
type Scope = { sql: string; kind: Kind }[];

const LITERALS: Record<Kind, string[]> = {
  int: ['0', '1', '2', '3', '(-1)', '7'],
  dec: ['0.50', '1.25', '(-2.75)', '3.00'],
  dbl: ['0.5e0', '1e0', '(-2.25e0)', '3e0'],
  str: ["''", "'a'", "'ab'", "'B'", "'é😀'", "'a%b'"],
  day: ["date '2024-02-29'", "date '2023-12-31'", "date '1969-07-20'"],
  bool: ['true', 'false'],
};
const TYPES: Record<Kind, string> = {
  int: 'bigint',
  dec: 'decimal(9,2)',
  dbl: 'double',
  str: 'varchar',
  day: 'date',
  bool: 'boolean',
};
const COLUMNS: Record<string, Kind> = { k: 'int', n: 'int', m: 'dec', x: 'dbl', s: 'str', d: 'day', b: 'bool' };

/** DuckDB's SQL for a table with many NULLs and duplicates. */
export function randomTable(random: Random, rows: number) {
  const cell = (kind: Kind) => `${random.chance(0.2) ? 'null' : random.pick(LITERALS[kind])}::${TYPES[kind]}`;
  const values = Array.from({ length: rows + 1 }, () => `(${Object.values(COLUMNS).map(cell)})`);
  return `select * from (values ${values}) t(${Object.keys(COLUMNS)}) limit ${rows}`;
}

export class QueryMaker {
  private names = 0;
  private subqueries = 0;

  constructor(
    private readonly random: Random,
    private readonly tables: string[],
  ) {}

  statement() {
    this.subqueries = 3;
    const kinds = this.some(1, 3, () => this.random.pick(KINDS));
    const isOrdered = this.random.chance(0.4);
    return { sql: `${this.query(kinds, [], 2)}${isOrdered ? this.totalOrder(kinds) : ''}`, isOrdered };
  }

  private one(...choices: (() => string)[]) {
    return this.random.pick(choices)();
  }

  private some<T>(least: number, most: number, make: () => T) {
    return Array.from({ length: least + this.random.below(most - least + 1) }, make);
  }

  private direction() {
    return this.random.pick(['', ' desc', ' nulls first', ' desc nulls first']);
  }

  private totalOrder(kinds: Kind[]) {
    const limit = this.random.pick(['', ' limit 3', ' limit 2 offset 1', ' limit 1']);
    return ` order by ${kinds.map((_, i) => `${i + 1}${this.direction()}`)}${limit}`;
  }

  /** Its columns are c0, c1… */
  private query(kinds: Kind[], outer: Scope, depth: number): string {
    const { random } = this;
    if (depth > 0 && random.chance(0.15)) {
      const op = random.pick(['union', 'union all', 'intersect', 'except', 'intersect all', 'except all']);
      return `(${this.query(kinds, outer, depth - 1)}) ${op} (${this.query(kinds, outer, depth - 1)})`;
    }
    if (depth > 0 && outer.length === 0 && random.chance(0.1)) {
      const name = `w${this.names++}`;
      const body = `select a.* from ${name} a ${random.pick(['join', 'left join', 'anti join'])} ${name} b on a.c0 ${random.pick(['=', '<'])} b.c0`;
      return `select * from (with ${name} as (${this.query(kinds, [], depth - 1)}) ${body})`;
    }
    const from = this.from(depth);
    const scope = [...from.scope, ...outer];
    const where =
      random.chance(0.6) || outer.length > 0
        ? ` where ${this.some(1, 2, () => this.condition(from.scope, outer)).join(' and ')}`
        : '';
    const list = (item: (kind: Kind) => string) =>
      `select ${random.chance(0.15) ? 'distinct ' : ''}${kinds.map((kind, i) => `(${item(kind)})::${TYPES[kind].replace('9,', '18,')} as c${i}`)}`;
    if (random.chance(0.35)) {
      const keys = [...new Set(this.some(0, 2, () => random.pick(from.scope)))];
      const item = (kind: Kind) =>
        (random.chance(0.3) && keys.find((key) => key.kind === kind)?.sql) || this.aggregate(kind, from.scope, true);
      const form = outer.length === 0 ? random.pick(['', '', 'rollup', 'cube']) : '';
      const groupBy =
        keys.length > 0
          ? ` group by ${form ? `${form} (${keys.map(({ sql }) => sql)})` : keys.map(({ sql }) => sql)}`
          : '';
      return `${list(item)} from ${from.sql}${where}${groupBy}${random.chance(0.25) ? ` having ${this.aggregate('int', from.scope, true)} > 1` : ''}`;
    }
    const hasWindows = random.chance(0.25);
    return `${list((kind) => (hasWindows ? this.window(kind, from.scope) : this.expr(kind, scope, 2)))} from ${from.sql}${where}`;
  }

  private from(depth: number) {
    const { random } = this;
    let { sql, scope } = this.table(depth);
    for (let joins = random.below(depth + 1); joins > 0; joins--) {
      const right = this.table(depth - 1);
      const type = random.pick(['join', 'join', 'left join', 'right join', 'full join', 'semi join', 'anti join']);
      const key = random.pick(right.scope);
      const terms = [
        `${this.leaf(key.kind, scope)} ${random.pick(['=', '=', '=', '<', 'is not distinct from'])} ${key.sql}`,
      ];
      if (random.chance(0.4)) terms.push(this.expr('bool', [...scope, ...right.scope], 1, false));
      sql += ` ${type} ${right.sql} on ${terms.join(' and ')}`;
      if (!/semi|anti/.test(type)) scope = [...scope, ...right.scope];
    }
    return { sql, scope };
  }

  private table(depth: number): { sql: string; scope: Scope } {
    const alias = `t${this.names++}`;
    if (depth <= 0 || this.random.chance(0.75)) {
      return {
        sql: `${this.random.pick(this.tables)} ${alias}`,
        scope: Object.entries(COLUMNS).map(([name, kind]) => ({ sql: `${alias}.${name}`, kind })),
      };
    }
    const kinds = ['int' as const, ...this.some(1, 2, () => this.random.pick(KINDS))];
    const sql = `(${this.query(kinds, [], depth - 1)}${this.random.chance(0.3) ? this.totalOrder(kinds) : ''}) ${alias}`;
    return { sql, scope: kinds.map((kind, i) => ({ sql: `${alias}.c${i}`, kind })) };
  }

  private condition(own: Scope, outer: Scope) {
    if (outer.length === 0 || this.random.chance(0.3)) return this.expr('bool', [...own, ...outer], 2);
    const column = this.random.pick(outer);
    return `${this.leaf(column.kind, own)} ${this.random.pick(['=', '=', '<', '<>'])} ${column.sql}`;
  }

  private leaf(kind: Kind, scope: Scope) {
    const columns = scope.filter((column) => column.kind === kind);
    return columns.length > 0 && this.random.chance(0.85)
      ? this.random.pick(columns).sql
      : this.random.pick(LITERALS[kind]);
  }

  private aggregate(kind: Kind, scope: Scope, mayBeDistinct: boolean) {
    const { random } = this;
    const name = random.pick(
      {
        int: ['count', 'sum', 'max'],
        dec: ['sum', 'min'],
        dbl: ['sum', 'avg', 'max'],
        str: ['min', 'max'],
        day: ['min', 'max'],
        bool: ['bool_and', 'bool_or'],
      }[kind],
    );
    const argument = this.expr(name === 'count' ? random.pick(KINDS) : kind, scope, 1, false);
    const call =
      name === 'count' && random.chance(0.4)
        ? 'count(*)'
        : `${name}(${mayBeDistinct && random.chance(0.25) ? 'distinct ' : ''}${argument})`;
    return random.chance(0.2) ? `${call} filter (where ${this.expr('bool', scope, 1, false)})` : call;
  }

  /** Frames in rows are ordered by every column, so that rows which tie are interchangeable. */
  private window(kind: Kind, scope: Scope) {
    const { random } = this;
    const partition = random.chance(0.6) ? `partition by ${random.pick(scope).sql} ` : '';
    const byOne = `${partition}order by ${scope[0].sql}${this.direction()}`;
    const byAll = `${partition}order by ${scope.map(({ sql }) => sql)}`;
    const frame = () =>
      `between ${random.pick(['unbounded preceding and 1 preceding', '1 preceding and 1 following', '2 preceding and current row', 'current row and unbounded following', '1 following and 3 following', 'unbounded preceding and unbounded following'])}`;
    const [total, value] = [this.aggregate(kind, scope, false), this.leaf(kind, scope)];
    const nulls = random.pick(['', ' ignore nulls']);
    return this.one(
      () => `${total} over (${partition})`,
      () => `${total} over (${byOne})`,
      () => `${total} over (${byOne} ${random.pick(['range', 'groups'])} ${frame()})`,
      () => `${total} over (${byAll} rows ${frame()})`,
      () =>
        `${random.pick(['lag', 'lead'])}(${value}, ${1 + random.below(2)}, ${this.leaf(kind, scope)}${nulls}) over (${byAll})`,
      () =>
        `${random.pick([`first_value(${value}`, `last_value(${value}`, `nth_value(${value}, 2`])}${nulls}) over (${byAll} rows ${frame()})`,
      () =>
        kind === 'int'
          ? this.one(
              () => `${random.pick(['rank', 'dense_rank'])}() over (${byOne})`,
              () => `${random.pick(['row_number()', 'ntile(3)'])} over (${byAll})`,
            )
          : value,
      () => (kind === 'dbl' ? `${random.pick(['percent_rank', 'cume_dist'])}() over (${byOne})` : value),
    );
  }

  private subquery(kind: Kind, scope: Scope) {
    const { random } = this;
    const outer = random.chance(0.7) ? scope : [];
    const other = random.pick(KINDS);
    const rows = (own: Kind) => this.query([own], outer, random.below(2));
    if (kind !== 'bool') {
      return this.one(
        () => `(select max(c0) from (${rows(kind)}))`,
        () => `(${rows(kind)} order by 1${this.direction()} limit 1)`,
      );
    }
    const test = random.pick(['in', 'not in', '> any', '<= all', '<> all']);
    return this.one(
      () => `(${random.pick(['', 'not '])}exists (${rows(other)}))`,
      () => `(${this.leaf(other, scope)} ${test} (${rows(other)}))`,
    );
  }

  private expr(kind: Kind, scope: Scope, depth: number, mayQuery = true): string {
    const { random } = this;
    if (depth === 0 || random.chance(kind === 'bool' ? 0.1 : 0.35)) return this.leaf(kind, scope);
    if (mayQuery && random.chance(0.25) && this.subqueries-- > 0) return this.subquery(kind, scope);
    const e = (own: Kind = kind) => this.expr(own, scope, depth - 1, mayQuery);
    const any = random.pick(KINDS);
    const common = [
      () => `case when ${e('bool')} then ${e()}${random.chance(0.7) ? ` else ${e()}` : ''} end`,
      () => `${random.pick(['coalesce', 'nullif', 'greatest', 'least'])}(${e()}, ${e()})`,
    ];
    const compare = () => `(${e(any)} ${random.pick(['=', '<>', '<', '<=', '>', '>=', 'is distinct from'])} ${e(any)})`;
    const own: Record<Kind, (() => string)[]> = {
      int: [
        () => `(${e()} ${random.pick('+-*')} ${e()})`,
        () => `(${e()} ${random.pick(['%', '//'])} 3)`,
        () => `length(${e('str')})`,
        () => `month(${e('day')})`,
        () => `${e(random.pick(['dec', 'dbl', 'bool']))}::bigint`,
        () => `(${e('day')} - ${e('day')})`,
      ],
      dec: [
        () => `(${e()} ${random.pick('+-')} ${e()})`,
        () => `(${e()} * ${e('int')})::decimal(12,2)`,
        () => `round(${e()}, 1)::decimal(12,2)`,
        () => `abs(${e()})`,
      ],
      dbl: [
        () => `(${e()} ${random.pick('+-')} ${e(random.pick(['dbl', 'int', 'dec']))})`,
        () => `(${e('int')} / 4)`,
        () => `floor(${e()})`,
      ],
      str: [
        () => `(${e()} || ${e()})`,
        () => `upper(${e()})`,
        () => `substring(${e()}, ${e('int')}, 2)`,
        () => `${e(random.pick(['int', 'day', 'bool']))}::varchar`,
        () => `concat(${e()}, ${e('int')})`,
      ],
      day: [
        () => `(${e()} + ${e('int')}::int)`,
        () => `(${e()} + interval 1 year)::date`,
        () => `date_trunc('${random.pick(['week', 'month', 'quarter'])}', ${e()})::date`,
      ],
      bool: [
        compare,
        compare,
        compare,
        () => `(${e('int')} < ${e(random.pick(['dec', 'dbl']))})`,
        () => `(${e()} ${random.pick(['and', 'or'])} ${e()})`,
        () => `(not ${e()})`,
        () => `(${e(any)} is ${random.pick(['', 'not '])}null)`,
        () =>
          `(${e(any)} ${random.pick(['in', 'not in'])} (${this.some(1, 3, () => (random.chance(0.1) ? 'null' : this.leaf(any, scope)))}))`,
        () => `(${e(any)} between ${e(any)} and ${e(any)})`,
        () =>
          `(${e('str')} ${random.pick(['like', 'not like', 'ilike'])} '${random.pick(['a%', '%b', '_', '%_b%', '__'])}')`,
      ],
    };
    return this.one(...common, ...own[kind]);
  }
}
