// GROUP BY and aggregates. Grouping sets and DISTINCT aggregates both repeat each row with a number, and become plain
// aggregations of that.
import { QueryError, unsupported } from '../errors.js';
import { AGGREGATES } from '../functions/aggregates.js';
import { call, cannotTake, cast } from '../plan/build.js';
import {
  type Assignment,
  assign,
  type Column,
  columnsIn,
  type Expr,
  idsOf,
  joinTerms,
  keep,
  literal,
  newColumn,
  rewrite,
  sameExpr,
  sameExprs,
  showExprs,
  test,
} from '../plan/expr.js';
import {
  type AggregateCall,
  aggregate,
  columnsOf,
  exprsOfCall,
  filter,
  join,
  mapCall,
  type Node,
  project,
  unnest,
} from '../plan/node.js';
import type * as ast from '../syntax/ast.js';
import { arrayOf, BIGINT, NULL, STRING } from '../types.js';
import type { Clause } from './expressions.js';
import { integer } from './literals.js';

const MAX_GROUPING_SETS = 256;

/** Aggregates that are others with DISTINCT or FILTER. */
const VARIANTS = new Map([
  ['count_if', 'count'],
  ['approx_count_distinct', 'count'],
  ['collect_set', 'collect_list'],
]);

export const isAggregate = (name: string): boolean => AGGREGATES.has(name) || VARIANTS.has(name);

export function aggregateCall(name: string, args: Expr[], more: Partial<AggregateCall> = {}): AggregateCall {
  const { order = [] } = more;
  const resolved = AGGREGATES.get(name)!(
    args,
    order.map(({ expr }) => expr),
  );
  if (!resolved) throw cannotTake(name, args);
  const column = newColumn({
    name: `${name}(${more.distinct ? 'distinct ' : ''}${showExprs(args) || '*'})`,
    type: resolved.result,
  });
  return { column, name, args: args.map((arg, i) => cast(arg, resolved.params[i]!)), ...more, order };
}

export function bindAggregateCall(clause: Clause, expression: ast.Call): AggregateCall {
  const { name } = expression;
  const args = expression.args.map((arg) =>
    // A row is never NULL, and two are the same just when their fields are.
    name === 'count' && arg.kind === 'call' && arg.name === 'row'
      ? call(
          'array',
          arg.args.map((field) => cast(clause.bind(field), STRING)),
        )
      : clause.bind(arg),
  );
  const order = clause.bindKeys(expression.orderBy);
  const terms = expression.filter ? [clause.bindCondition(expression.filter)] : [];
  if (name === 'count_if' && args.length !== 1) throw cannotTake(name, args);
  if (name === 'count_if') terms.push(call('and', args.splice(0)));
  if (name.startsWith('percentile_') && args.length === 1 && order.length === 1) {
    const [{ expr, descending }] = order.splice(0) as [(typeof order)[0]]; // WITHIN GROUP
    if (descending) throw unsupported('DESC in WITHIN GROUP', expression.at);
    args.unshift(expr);
  }
  if (expression.ignoreNulls && args[0]) terms.push(call('not', call('is null', args[0])));
  const distinct = (!!expression.distinct || (VARIANTS.has(name) && name !== 'count_if')) && args.length > 0;
  if (distinct && !order.every(({ expr }) => sameExpr(expr, args[0]!)))
    throw new QueryError('a DISTINCT aggregate can only be ordered by its argument', expression.at);
  return aggregateCall(VARIANTS.get(name) ?? name, args, {
    order,
    distinct,
    filter: terms.length > 0 ? joinTerms(terms) : undefined,
  });
}

/** What an aggregate gives for no rows, in place of the NULL of a row that is missing. */
export const orEmpty = ({ name }: AggregateCall, value: Expr): Expr =>
  name === 'count' ? call('coalesce', value, integer(0)) : value;

export class Grouping {
  private readonly keys: Assignment[] = [];
  private readonly calls: AggregateCall[] = [];
  /** The numbers of each set's keys. */
  private sets: number[][] | undefined;
  private readonly setNumber = newColumn({ name: 'grouping set', type: BIGINT });
  private readonly inputIds: Set<number>;

  /** `below` binds what is computed before the rows are grouped. */
  constructor(readonly below: Clause) {
    this.inputIds = idsOf(columnsIn(below.scope.entries.map(({ expr }) => expr)));
  }

  get hasCalls(): boolean {
    return this.calls.length > 0;
  }

  /** A key that is a column keeps its id, so that subqueries above the aggregation can refer to it. */
  addKey(expr: Expr): number {
    const known = this.keys.findIndex((key) => sameExpr(key.expr, expr));
    return known >= 0 ? known : this.keys.push(expr.kind === 'column' ? keep(expr) : assign(expr)) - 1;
  }

  bindKeys({ form, keys, sets }: ast.GroupBy, bind: (key: ast.Expression) => Expr): void {
    const numbers = keys.map((key) => this.addKey(bind(key)));
    const count = form === 'cube' ? 2 ** keys.length : (sets?.length ?? 0);
    if (count > MAX_GROUPING_SETS)
      throw new QueryError(
        `there are more than ${MAX_GROUPING_SETS} grouping sets`,
        (keys[0] ?? sets!.flat()[0])?.at ?? 0,
      );
    if (form === 'rollup') this.sets = [...numbers.map((_, i) => numbers.slice(0, numbers.length - i)), []];
    if (form === 'cube')
      this.sets = Array.from({ length: count }, (_, set) => numbers.filter((_, i) => !((set >> i) & 1)));
    if (sets) this.sets = sets.map((set) => set.map((key) => this.addKey(bind(key))));
  }

  bindCall(expression: ast.Call): Expr {
    if (expression.name === 'grouping') return this.bindGrouping(expression.args);
    const bound = bindAggregateCall(this.below, expression);
    const [used, outer] = [
      columnsIn(exprsOfCall(bound)),
      idsOf(columnsIn(this.below.scope.outer?.entries.map(({ expr }) => expr) ?? [])),
    ];
    if (used.length > 0 && used.every(({ id }) => outer.has(id)))
      throw unsupported("an aggregate of an outer query's columns", expression.at);
    const known = this.calls.find((each) => sameCall(each, bound));
    if (!known) this.calls.push(bound);
    return (known ?? bound).column;
  }

  /** Whether this is a column of the input that no key uses. */
  drops(expr: Expr): boolean {
    return (
      expr.kind === 'column' &&
      this.inputIds.has(expr.id) &&
      !idsOf(columnsIn(this.keys.map((key) => key.expr))).has(expr.id)
    );
  }

  isAggregated(expr: Expr): boolean {
    return columnsIn([expr]).some(({ id }) => !this.inputIds.has(id));
  }

  /** Rewrites an expression in terms of the keys and the aggregates. */
  readonly resolve = (expr: Expr): Expr =>
    rewrite(expr, (each) => {
      const key = each.kind === 'literal' ? undefined : this.keys.find((one) => sameExpr(one.expr, each));
      if (key || each.kind !== 'column' || !this.inputIds.has(each.id)) return key?.column;
      throw new QueryError(
        `"${each.name}" is neither in GROUP BY nor inside an aggregate`,
        each.at ?? 0,
        `Add it to GROUP BY, or use any_value(${each.name}).`,
      );
    });

  build(from: Node): Node {
    const { keys, calls, sets, setNumber } = this;
    const input = this.below.attach(from);
    if (!sets) return aggregateDistinct(input, keys, calls);
    const { node, number } = repeated(input, sets.length);
    const masked = keys.map(({ column, expr }, key) => ({
      column,
      expr: call('case', this.isInSet(key, number), expr),
    }));
    const grouped = aggregateDistinct(node, [...masked, { column: setNumber, expr: number }], calls);
    // The empty set has a row even if the input has none.
    const totals = [...sets.keys()].filter((set) => sets[set]!.length === 0);
    const columns = columnsOf(grouped);
    const rows = aggregateCall('count', []);
    const none = filter(aggregate(input, [], [rows]), [test('=', rows.column, integer(0))]);
    const blank = (column: Column): Expr => {
      const own = calls.find((each) => each.column === column);
      return column === setNumber
        ? column
        : cast(own ? orEmpty(own, literal(null, NULL)) : literal(null, NULL), column.type);
    };
    const empty = project(
      join('inner', { kind: 'values', columns: [setNumber], rows: totals.map((set) => [set]) }, none),
      columns.map((column) => ({ column, expr: blank(column) })),
    );
    return totals.length > 0 ? { kind: 'union', inputs: [grouped, empty], columns } : grouped;
  }

  private isInSet(key: number, number: Expr): Expr {
    return joinTerms(
      this.sets!.flatMap((set, i) => (set.includes(key) ? [test('=', number, integer(i))] : [])),
      'or',
    );
  }

  /** A bit for each argument, set where the row is a total over it. */
  private bindGrouping(args: readonly ast.Expression[]): Expr {
    return args.reduce<Expr>((bits, arg) => {
      const expr = this.below.bind(arg);
      const key = this.keys.findIndex((each) => sameExpr(each.expr, expr));
      if (key < 0) throw new QueryError('grouping takes only keys of GROUP BY', arg.at);
      const bit = this.sets ? call('case', this.isInSet(key, this.setNumber), integer(0), integer(1)) : integer(0);
      return call('+', call('*', bits, integer(2)), bit);
    }, integer(0));
  }
}

function sameCall(a: AggregateCall, b: AggregateCall): boolean {
  const shape = ({ name, distinct, order }: AggregateCall): string =>
    JSON.stringify([name, distinct, order.map((key) => [key.descending, key.nullsFirst])]);
  return sameExprs(a.args, b.args) && shape(a) === shape(b) && sameExprs(exprsOfCall(a), exprsOfCall(b));
}

function repeated(input: Node, times: number): { node: Node; number: Expr } {
  if (times === 1) return { node: input, number: integer(0) };
  const node = unnest(
    input,
    literal(
      Array.from({ length: times }, (_, i) => i),
      arrayOf(BIGINT),
    ),
  );
  return { node, number: node.element };
}

/**
 * Aggregates twice if any call is DISTINCT. Each such call has a copy of the rows, grouped by its arguments as well as
 * by the keys. The other calls share one more copy, and the second aggregation only passes their results on.
 */
export function aggregateDistinct(input: Node, keys: Assignment[], calls: AggregateCall[]): Node {
  const [distinct, plain] = [calls.filter((each) => each.distinct), calls.filter((each) => !each.distinct)];
  if (distinct.length === 0) return aggregate(input, keys, calls);
  const { node, number } = repeated(input, distinct.length + Math.min(1, plain.length));
  const inCopy = (copy: number, condition?: Expr): Expr =>
    joinTerms([test('=', number, integer(copy)), ...(condition ? [condition] : [])]);
  const isPlain = assign(inCopy(distinct.length));
  const innerKeys = plain.length > 0 ? [...keys, isPlain] : [...keys];
  const outerCalls = distinct.map((each, copy): AggregateCall => {
    const counts = assign(inCopy(copy, each.filter), 'counts');
    const varying = each.args.filter((arg) => arg.kind !== 'literal');
    const allCount = calls.length === 1 && !each.filter && varying.length > 0;
    const values = varying.map((arg) => ({
      arg,
      ...assign(allCount ? arg : call('case', counts.expr, arg), showExprs([arg])),
    }));
    innerKeys.push(...(allCount ? [] : [counts]), ...values.map(({ column, expr }) => ({ column, expr })));
    const outer = mapCall(
      each,
      (expr) =>
        values.find(({ arg }) => sameExpr(arg, expr))?.column ??
        (expr.kind === 'literal' ? expr : (values[0] ?? counts).column),
    );
    return { ...outer, distinct: false, filter: allCount ? undefined : counts.column };
  });
  const innerCalls = plain.map((each) => ({ ...each, filter: inCopy(distinct.length, each.filter) }));
  const passed = plain.map(({ column }) => aggregateCall('any_value', [column], { filter: isPlain.column }));
  const outerKeys = keys.map(({ column }) => keep(column));
  return project(aggregate(aggregate(node, innerKeys, innerCalls), outerKeys, [...outerCalls, ...passed]), [
    ...outerKeys,
    ...distinct.map(({ column }) => keep(column)),
    ...plain.map((each, i) => ({ column: each.column, expr: orEmpty(each, passed[i]!.column) })),
  ]);
}
