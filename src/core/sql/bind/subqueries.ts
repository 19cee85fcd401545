// Subqueries in expressions, as joins.
import { plural } from '../../base/units.js';
import { QueryError, unsupported } from '../errors.js';
import { call } from '../plan/build.js';
import { type Column, type Expr, FALSE, literal, newColumn, TRUE } from '../plan/expr.js';
import { aggregate, type Join, type Node, share } from '../plan/node.js';
import type * as ast from '../syntax/ast.js';
import { BOOLEAN } from '../types.js';
import { dependentJoin, freeColumns } from './decorrelate.js';
import { type Clause, isRow } from './expressions.js';
import { aggregateCall } from './grouping.js';
import { integer } from './literals.js';
import { bindQuery } from './query.js';

export function bindSubquery(clause: Clause, subquery: ast.Subquery): Expr {
  const { node, values } = bindInner(clause, subquery);
  if (subquery.form === 'scalar') {
    const single = aggregateCall('(single)', values);
    const isSingle = node.kind === 'project' && node.input.kind === 'aggregate' && node.input.keys.length === 0;
    joinLater(clause, 'inner', isSingle ? node : aggregate(node, [], [single]));
    return isSingle ? values[0]! : single.column;
  }
  const mark = newColumn({ name: 'found', type: BOOLEAN });
  if (subquery.form === 'exists') {
    joinLater(clause, 'mark', node, [], mark);
    return mark;
  }
  if (values.length > 1)
    throw unsupported('a row of values with NOT IN, or with IN outside a plain condition,', subquery.at);
  // ALL is the absence of a counter-example. Without a match, a NULL on either side leaves the answer unknown.
  const flip = (expr: Expr): Expr => (subquery.form === 'all' ? call('not', expr) : expr);
  const [left, rows] = [clause.bind(subquery.left!), share(node)];
  const [all, known] = [aggregateCall('count', []), aggregateCall('count', values)];
  joinLater(clause, 'mark', rows, [flip(call(subquery.op!, left, values))], mark);
  joinLater(clause, 'inner', aggregate(rows, [], [all, known]));
  const isUnknown = call('or', call('is null', left), call('<', known.column, all.column));
  return flip(
    call('case', mark, TRUE, call('=', all.column, integer(0)), FALSE, isUnknown, literal(null, BOOLEAN), FALSE),
  );
}

/** Handles a whole term of a condition, where unknown is as good as false, if it is a semi-join or an anti-join. */
export function filterBySubquery(clause: Clause, term: ast.Expression): boolean {
  const isNegated = term.kind === 'call' && term.name === 'not';
  const subquery = isNegated ? term.args[0]! : term;
  if (subquery.kind !== 'subquery' || !(subquery.form === 'exists' || (subquery.form === 'any' && !isNegated)))
    return false;
  const { node, values } = bindInner(clause, subquery);
  const terms = operandsOf(subquery).map((operand, i) => call(subquery.op!, clause.bind(operand), values[i]!));
  joinLater(clause, isNegated ? 'anti' : 'semi', node, terms);
  return true;
}

const operandsOf = ({ left, op }: ast.Subquery): ast.Expression[] =>
  left ? (isRow(left) && op === '=' ? left.args : [left]) : [];

function bindInner(clause: Clause, subquery: ast.Subquery): { node: Node; values: Expr[] } {
  const { node, entries } = bindQuery(subquery.query, { ...clause.environment, outer: clause.scope });
  const wanted = operandsOf(subquery).length || 1;
  if (subquery.form !== 'exists' && entries.length !== wanted) {
    throw new QueryError(
      `this subquery must give ${plural(wanted, 'column')}, not ${entries.length}`,
      subquery.query.at,
    );
  }
  return { node, values: entries.map(({ expr }) => expr) };
}

function joinLater(clause: Clause, type: Join['type'], inner: Node, terms: Expr[] = [], mark?: Column): void {
  clause.defer((input, resolve) => {
    freeColumns(inner).forEach(resolve); // Refuses those that GROUP BY has done away with.
    return { ...dependentJoin(type, input, inner, terms.map(resolve)), ...(mark && { mark }) };
  });
}
