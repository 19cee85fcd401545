// Expressions after binding: typed, with every cast explicit, and plain data so that workers can compile them.
import type { Value } from '../../formats/values.js';
import { textOf } from '../functions/casts.js';
import type { Direction } from '../functions/compare.js';
import { VOLATILE } from '../functions/scalars.js';
import { BOOLEAN, type Field, isExact, isTemporal, scaleOf, type Type, typeText, wholeDigits } from '../types.js';

export type Expr = Column | Literal | Call;

/** Within a statement, the id alone says which column is meant. */
export interface Column extends Field {
  kind: 'column';
  id: number;
  /** Where the statement names it. */
  at?: number;
}

export interface Literal {
  kind: 'literal';
  type: Type;
  value: Value;
}

export interface Call {
  kind: 'call';
  type: Type;
  name: string;
  args: Expr[];
}

export interface SortKey extends Direction {
  expr: Expr;
}

/** Gives a column its value. */
export interface Assignment {
  column: Column;
  expr: Expr;
}

export const COMPARISONS = new Set(['=', '<>', '<', '<=', '>', '>=']);

let lastId = 0;

export const newColumn = ({ name, type }: Field): Column => ({ kind: 'column', id: ++lastId, name, type });
export const literal = (value: Value, type: Type): Literal => ({ kind: 'literal', type, value });
export const TRUE = literal(true, BOOLEAN);
export const FALSE = literal(false, BOOLEAN);

/** A test whose arguments already have the right types. */
export const test = (name: string, ...args: Expr[]): Expr => ({ kind: 'call', type: BOOLEAN, name, args });
export const isCall = (expr: Expr, name: string): expr is Call => expr.kind === 'call' && expr.name === name;
export const keep = (column: Column): Assignment => ({ column, expr: column });
export const assign = (expr: Expr, name = showExpr(expr)): Assignment => ({
  column: newColumn({ name, type: expr.type }),
  expr,
});

/** The terms of an AND or an OR. */
export function termsOf(expr: Expr, name: 'and' | 'or' = 'and'): Expr[] {
  return isCall(expr, name) ? expr.args.flatMap((arg) => termsOf(arg, name)) : [expr];
}

export function joinTerms(terms: readonly Expr[], name: 'and' | 'or' = 'and'): Expr {
  return terms.length > 1 ? test(name, ...terms) : (terms[0] ?? literal(name === 'and', BOOLEAN));
}

export function columnsIn(exprs: readonly Expr[]): Column[] {
  const found = new Map<number, Column>();
  const visit = (expr: Expr): void => {
    if (expr.kind === 'column') found.set(expr.id, expr);
    else if (expr.kind === 'call') expr.args.forEach(visit);
  };
  exprs.forEach(visit);
  return [...found.values()];
}

export const idsOf = (columns: readonly Column[]): Set<number> => new Set(columns.map(({ id }) => id));
export const usesOnly = (expr: Expr, ids: ReadonlySet<number>): boolean =>
  columnsIn([expr]).every(({ id }) => ids.has(id));
export const usesAny = (expr: Expr, ids: ReadonlySet<number>): boolean =>
  columnsIn([expr]).some(({ id }) => ids.has(id));

/** Whether a cast leaves every stored value as it is. */
export function isWidening({ name, args, type }: Call): boolean {
  const from = args[0]?.type;
  if (name !== 'cast' || !from || !isExact(from) || !isExact(type) || scaleOf(from) !== scaleOf(type)) return false;
  return wholeDigits(from) < wholeDigits(type) || (from.kind === type.kind && wholeDigits(from) === wholeDigits(type));
}

/** Whether it is a column, with its values as they are. */
export const isColumn = (expr: Expr): boolean =>
  expr.kind === 'call' ? isWidening(expr) && isColumn(expr.args[0]!) : expr.kind === 'column';

export function isVolatile(expr: Expr): boolean {
  return expr.kind === 'call' && (VOLATILE.has(expr.name) || expr.args.some(isVolatile));
}

/** From the top down. What `replace` returns is not looked into. */
export function rewrite(expr: Expr, replace: (expr: Expr) => Expr | undefined): Expr {
  return (
    replace(expr) ?? (expr.kind === 'call' ? { ...expr, args: expr.args.map((arg) => rewrite(arg, replace)) } : expr)
  );
}

export function substitute(expr: Expr, assignments: readonly Assignment[]): Expr {
  return rewrite(expr, (each) =>
    each.kind === 'column' ? assignments.find(({ column }) => column.id === each.id)?.expr : undefined,
  );
}

export function sameExpr(a: Expr, b: Expr): boolean {
  if (a.kind === 'column' || b.kind === 'column') return a.kind === 'column' && b.kind === 'column' && a.id === b.id;
  if (typeText(a.type) !== typeText(b.type)) return false;
  if (a.kind === 'literal' || b.kind === 'literal') return a.kind === b.kind && showExpr(a) === showExpr(b);
  return a.name === b.name && sameExprs(a.args, b.args);
}

export const sameExprs = (a: readonly Expr[], b: readonly Expr[]): boolean =>
  a.length === b.length && a.every((expr, i) => sameExpr(expr, b[i]!));

/** For EXPLAIN. */
export function showExpr(expr: Expr, isOperand = false): string {
  if (expr.kind === 'column') return expr.name;
  if (expr.kind === 'literal') {
    const text = expr.value === null ? 'null' : textOf(expr.type)(expr.value);
    return expr.value !== null && (expr.type.kind === 'string' || isTemporal(expr.type))
      ? `'${text.replaceAll("'", "''")}'`
      : text;
  }
  const { name, args } = expr;
  if (isWidening(expr)) return showExpr(args[0]!, isOperand);
  if (name === 'cast' || name === 'try_cast') return `${name}(${showExpr(args[0]!)} as ${typeText(expr.type)})`;
  if (/^\w+$/.test(name) && !/^(and|or|like|in)$/.test(name)) return `${name}(${showExprs(args)})`;
  const [first, ...rest] = args.map((arg) => showExpr(arg, true));
  if (name === '[]') return `${first}[${showExpr(args[1]!)}]`;
  const text =
    name === 'in'
      ? `${first} in (${rest.join(', ')})`
      : rest.length === 0
        ? `${first} ${name}`
        : [first, ...rest].join(` ${name} `);
  return isOperand ? `(${text})` : text;
}

export const showExprs = (exprs: readonly Expr[]): string => exprs.map((expr) => showExpr(expr)).join(', ');
export const showKeys = (keys: readonly SortKey[]): string =>
  keys.map(({ expr, descending }) => `${showExpr(expr)}${descending ? ' desc' : ''}`).join(', ');
export const showTerms = (terms: readonly Expr[]): string =>
  terms.map((term) => showExpr(term, terms.length > 1 && term.kind === 'call' && term.name === 'or')).join(' and ');
