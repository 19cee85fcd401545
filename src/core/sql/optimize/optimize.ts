import { type Column, columnsIn } from '../plan/expr.js';
import { inputsOf, mapInputs, type Node, type Shared } from '../plan/node.js';
import { prune } from './prune.js';
import { pushDown } from './push-down.js';

type Common = Shared['common'];

/** The result gives just the `wanted` columns. */
export function optimize(plan: Node, wanted: readonly Column[]): Node {
  const readers = countReaders(plan);
  const inline = (node: Node): Node =>
    node.kind === 'shared' && readers.get(node.common) === 1 ? inline(node.common.node) : mapInputs(node, inline);
  const commons = [...readers].flatMap(([common, count]) => (count > 1 ? [common] : []));
  // Estimates flow up, so what is read is planned before its readers. Needs flow down, so it is pruned after them.
  for (const common of commons) common.node = pushDown(inline(common.node), []);
  const needs = new Map<Common, Column[]>();
  const pruned = prune(pushDown(inline(plan), []), wanted, needs);
  for (const common of commons.toReversed())
    common.node = prune(common.node, columnsIn(needs.get(common) ?? []), needs);
  return pruned;
}

/** Each comes after those that it reads. */
function countReaders(node: Node, readers = new Map<Common, number>()): Map<Common, number> {
  if (node.kind === 'shared') {
    if (!readers.has(node.common)) countReaders(node.common.node, readers);
    readers.set(node.common, (readers.get(node.common) ?? 0) + 1);
  }
  for (const input of inputsOf(node)) countReaders(input, readers);
  return readers;
}
