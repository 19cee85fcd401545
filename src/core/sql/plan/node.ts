// The logical plan: a tree of relational operators, in which only a `shared` node has its input in common with others.
import type { Value } from '../../formats/values.js';
import type { TextFormat } from '../run/delimited.js';
import type { Source } from '../sources/source.js';
import { type Assignment, type Column, type Expr, newColumn, type SortKey } from './expr.js';

export type Node =
  | Scan
  | Values
  | Filter
  | Project
  | Join
  | Aggregate
  | Window
  | Sort
  | Limit
  | Union
  | Unnest
  | Distribute
  | Transform
  | Shared;

export interface Scan {
  kind: 'scan';
  source: Source;
  /** Each column, with its number among the source's. */
  picks: { column: Column; field: number }[];
}

export interface Values {
  kind: 'values';
  columns: Column[];
  rows: Value[][];
}

export interface Filter {
  kind: 'filter';
  input: Node;
  terms: Expr[];
}

export interface Project {
  kind: 'project';
  input: Node;
  outputs: Assignment[];
}

/** A mark join gives each left row once, with whether it has a match. */
export interface Join {
  kind: 'join';
  type: 'inner' | 'left' | 'semi' | 'anti' | 'mark';
  left: Node;
  right: Node;
  terms: Expr[];
  mark?: Column;
}

export interface AggregateCall {
  column: Column;
  name: string;
  args: Expr[];
  order: SortKey[];
  filter?: Expr | undefined;
  distinct?: boolean;
}

/** Without keys it gives one row, even of none. */
export interface Aggregate {
  kind: 'aggregate';
  input: Node;
  keys: Assignment[];
  calls: AggregateCall[];
}

/** The ends are distances from the row, in rows, groups of peers or the sort key's own stored units. */
export interface Frame {
  unit: 'rows' | 'groups' | 'range';
  start: number;
  end: number;
}

export interface WindowCall extends AggregateCall {
  frame: Frame;
  ignoresNulls?: boolean;
}

export interface Window {
  kind: 'window';
  input: Node;
  partition: Expr[];
  order: SortKey[];
  calls: WindowCall[];
}

export interface Sort {
  kind: 'sort';
  input: Node;
  keys: SortKey[];
  /** Set if only so many rows are wanted. */
  top?: number;
}

export interface Limit {
  kind: 'limit';
  input: Node;
  count: number;
  skip: number;
}

/** Every input gives these very columns. */
export interface Union {
  kind: 'union';
  inputs: Node[];
  columns: Column[];
}

/** A row for each element of an array. If it is `outer`, an empty array gives one row of NULLs. */
export interface Unnest {
  kind: 'unnest';
  input: Node;
  array: Expr;
  element: Column;
  position: Column;
  outer: boolean;
}

/** Hive's DISTRIBUTE BY and SORT BY. Without `by`, rows stay in their tasks. */
export interface Distribute {
  kind: 'distribute';
  input: Node;
  by: Expr[] | undefined;
  keys: SortKey[];
}

export interface Transform {
  kind: 'transform';
  input: Node;
  args: Expr[];
  columns: Column[];
  command: string;
  directory: string;
  formats: { input: TextFormat; output: TextFormat };
}

/** Rows that are computed once and read in several places. The planner's passes replace `common.node` in place. */
export interface Shared {
  kind: 'shared';
  common: { node: Node };
}

export function columnsOf(node: Node): Column[] {
  const assigned = (list: readonly { column: Column }[]): Column[] => list.map(({ column }) => column);
  switch (node.kind) {
    case 'scan':
      return assigned(node.picks);
    case 'project':
      return assigned(node.outputs);
    case 'aggregate':
      return assigned([...node.keys, ...node.calls]);
    case 'window':
      return [...columnsOf(node.input), ...assigned(node.calls)];
    case 'unnest':
      return [...columnsOf(node.input), node.element, node.position];
    case 'join':
      return [...columnsOf(node.left), ...(keepsRight(node) ? columnsOf(node.right) : node.mark ? [node.mark] : [])];
    case 'shared':
      return columnsOf(node.common.node);
    default:
      return 'columns' in node ? node.columns : columnsOf(node.input);
  }
}

export const keepsRight = ({ type }: Pick<Join, 'type'>): boolean => type === 'inner' || type === 'left';

/** A shared node has none of its own. */
export function inputsOf(node: Node): Node[] {
  if (node.kind === 'join') return [node.left, node.right];
  return 'inputs' in node ? node.inputs : 'input' in node ? [node.input] : [];
}

export function mapInputs<T extends Node>(node: T, change: (input: Node) => Node): T {
  if (node.kind === 'join') return { ...node, left: change(node.left), right: change(node.right) };
  if (node.kind === 'union') return { ...node, inputs: node.inputs.map((input) => change(input)) };
  return 'input' in node ? { ...node, input: change(node.input) } : node;
}

export function mapCall<T extends AggregateCall>(call: T, change: (expr: Expr) => Expr): T {
  return {
    ...call,
    args: call.args.map((arg) => change(arg)),
    order: mapField(call.order, change),
    filter: call.filter && change(call.filter),
  };
}

export const exprsOfCall = ({ args, order, filter }: AggregateCall): Expr[] => [
  ...args,
  ...order.map(({ expr }) => expr),
  ...(filter ? [filter] : []),
];

function mapField<T extends { expr: Expr }>(list: readonly T[], change: (expr: Expr) => Expr): T[] {
  return list.map((each) => ({ ...each, expr: change(each.expr) }));
}

/** Changes the node's own expressions, and none of its inputs'. */
export function mapExprs(node: Node, change: (expr: Expr) => Expr): Node {
  const all = (exprs: readonly Expr[]): Expr[] => exprs.map((expr) => change(expr));
  switch (node.kind) {
    case 'filter':
    case 'join':
      return { ...node, terms: all(node.terms) };
    case 'project':
      return { ...node, outputs: mapField(node.outputs, change) };
    case 'aggregate':
      return { ...node, keys: mapField(node.keys, change), calls: node.calls.map((call) => mapCall(call, change)) };
    case 'window':
      return {
        ...node,
        partition: all(node.partition),
        order: mapField(node.order, change),
        calls: node.calls.map((call) => mapCall(call, change)),
      };
    case 'sort':
      return { ...node, keys: mapField(node.keys, change) };
    case 'distribute':
      return { ...node, by: node.by && all(node.by), keys: mapField(node.keys, change) };
    case 'unnest':
      return { ...node, array: change(node.array) };
    case 'transform':
      return { ...node, args: all(node.args) };
    default:
      return node;
  }
}

export function exprsOf(node: Node): Expr[] {
  const found: Expr[] = [];
  mapExprs(node, (expr) => {
    found.push(expr);
    return expr;
  });
  return found;
}

export const oneRow = (): Node => ({ kind: 'values', columns: [], rows: [[]] });
export const filter = (input: Node, terms: Expr[]): Node =>
  terms.length > 0 ? { kind: 'filter', input, terms } : input;
export const project = (input: Node, outputs: Assignment[]): Node => ({ kind: 'project', input, outputs });

export const join = (type: Join['type'], left: Node, right: Node, terms: Expr[] = []): Join => ({
  kind: 'join',
  type,
  left,
  right,
  terms,
});
export const aggregate = (input: Node, keys: Assignment[], calls: AggregateCall[] = []): Node => ({
  kind: 'aggregate',
  input,
  keys,
  calls,
});
export const share = (node: Node): Node => (node.kind === 'shared' ? node : { kind: 'shared', common: { node } });

/** The same rows under new ids, so that they can meet the originals. `renames` leads from the old to the new. */
export function renamed(node: Node, columns = columnsOf(node)): { node: Node; renames: Assignment[] } {
  const outputs = columns.map((expr) => ({ column: newColumn(expr), expr }));
  return { node: project(node, outputs), renames: outputs.map(({ column, expr }) => ({ column: expr, expr: column })) };
}

export function unnest(input: Node, array: Expr, outer = false): Unnest {
  const element = newColumn({ name: 'col', type: array.type.kind === 'array' ? array.type.element : array.type });
  return {
    kind: 'unnest',
    input,
    array,
    element,
    position: newColumn({ name: 'pos', type: { kind: 'integer', bits: 64 } }),
    outer,
  };
}
