// PageRank as Brin and Page first gave it: 0.15, plus 0.85 of the shares that a page gets from those that link to it.
// A line of input is a page and then its links, with spaces or tabs between.
// sengi mr run examples/pagerank.ts --input ./examples/data/links.txt --param rounds=50 --param tolerance=0.001
import { flow } from 'sengi';

export default flow({ params: { rounds: 10, tolerance: 0 } }, async ({ read, params: { rounds, tolerance } }) => {
  const links = read()
    .flatMap((line) => {
      const [page, ...targets] = line.match(/\S+/g) ?? [];
      return page ? targets.map((target): [string, string] => [page, target]) : [];
    })
    .groupByKey()
    .cache();
  let ranks = links.mapValues(() => 1);
  for (let round = 0; round < rounds; round++) {
    const before = ranks;
    ranks = links
      .join(before)
      .flatMap(([page, [targets, rank]]) => {
        const shares = targets.map((target): [string, number] => [target, rank / targets.length]);
        return shares.concat([[page, 0]]); // A page keeps its place even if nothing links to it.
      })
      .reduceByKey((a, b) => a + b)
      .mapValues((sum) => 0.15 + 0.85 * sum);
    const changes = ranks.join(before).map(([, [a, b]]) => Math.abs(a - b));
    if (tolerance > 0 && ((await changes.reduce(Math.max)) ?? 0) < tolerance) break;
  }
  return ranks;
});
