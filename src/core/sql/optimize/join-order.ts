// Orders inner joins greedily: of the pairs that a term connects, the one with the smallest result is joined first. The
// smaller side of each join goes on the right, where it becomes the hash table.
import { columnsIn, type Expr, idsOf, usesOnly } from '../plan/expr.js';
import { columnsOf, join, type Node } from '../plan/node.js';
import { estimate, joinKeys } from './estimate.js';

interface Part {
  node: Node;
  ids: Set<number>;
}

export function orderJoins(
  inputs: readonly Node[],
  conditions: readonly Expr[],
  semiJoins: readonly { right: Node; terms: Expr[] }[],
): Node {
  let terms = conditions.map((term) => ({ term, ids: columnsIn([term]).map(({ id }) => id) }));
  const waiting = new Set(semiJoins);
  /** A semi-join only removes rows, so it is applied as soon as its columns are there. */
  const partOf = (input: Node): Part => {
    let node = input;
    for (const each of waiting) {
      const ids = idsOf([...columnsOf(input), ...columnsOf(each.right)]);
      if (each.terms.every((term) => usesOnly(term, ids)) && waiting.delete(each))
        node = join('semi', node, each.right, each.terms);
    }
    return { node, ids: idsOf(columnsOf(node)) };
  };
  let parts = inputs.map(partOf);
  while (parts.length > 1) {
    const candidates = parts.flatMap((a, i) =>
      parts.slice(i + 1).map((b) => {
        const own = terms
          .filter(({ ids }) => ids.every((id) => a.ids.has(id) || b.ids.has(id)))
          .map(({ term }) => term);
        const [left, right] = estimate(a.node).rows >= estimate(b.node).rows ? [a, b] : [b, a];
        const node = join('inner', left.node, right.node, own);
        const isCheap = own.length > 0 && (joinKeys(node).keys.length > 0 || estimate(right.node).rows <= 1);
        return { a, b, node, cost: isCheap ? estimate(node).rows : 1e30 * (1 + estimate(node).rows) };
      }),
    );
    const best = candidates.reduce((least, each) => (each.cost < least.cost ? each : least));
    terms = terms.filter(({ term }) => !best.node.terms.includes(term));
    parts = [partOf(best.node), ...parts.filter((part) => part !== best.a && part !== best.b)];
  }
  return parts[0]!.node;
}
