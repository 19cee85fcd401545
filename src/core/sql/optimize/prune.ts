// Drops the columns that nothing uses, so that they are neither read nor shuffled.
import { type Column, columnsIn, idsOf, keep } from '../plan/expr.js';
import { columnsOf, exprsOf, mapInputs, type Node, project, type Shared } from '../plan/node.js';

/** The result gives just the `wanted` columns. What is wanted of shared rows is added to `needs`. */
export function prune(node: Node, wanted: readonly Column[], needs: Map<Shared['common'], Column[]>): Node {
  if (node.kind === 'shared') needs.set(node.common, [...(needs.get(node.common) ?? []), ...wanted]);
  const own = withoutUnwanted(node, idsOf(wanted));
  const hidesInput = own.kind === 'project' || own.kind === 'aggregate' || own.kind === 'transform';
  const used = columnsIn([...exprsOf(own), ...(hidesInput ? [] : wanted)]);
  const pruned = mapInputs(own, (input) => {
    const provided = idsOf(columnsOf(input));
    return prune(
      input,
      used.filter(({ id }) => provided.has(id)),
      needs,
    );
  });
  return columnsOf(pruned).length === wanted.length && node.kind !== 'shared'
    ? pruned
    : project(pruned, wanted.map(keep));
}

function withoutUnwanted(node: Node, wanted: ReadonlySet<number>): Node {
  const some = <T extends { column: Column }>(list: readonly T[]): T[] =>
    list.filter(({ column }) => wanted.has(column.id));
  switch (node.kind) {
    case 'scan':
      return { ...node, picks: some(node.picks) };
    case 'project':
      return { ...node, outputs: some(node.outputs) };
    case 'aggregate':
      return { ...node, calls: some(node.calls) };
    case 'window':
      return { ...node, calls: some(node.calls) };
    case 'union':
      return { ...node, columns: node.columns.filter(({ id }) => wanted.has(id)) };
    default:
      return node;
  }
}
