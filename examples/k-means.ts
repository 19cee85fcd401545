// Clusters documents by their words, with k-means on cosine similarity. A line of input is a name, a tab, and the text.
// sengi mr run examples/k-means.ts --input ./examples/data/pages.txt --param k=2
import { flow } from 'sengi';

type Vector = Map<string, number>;

function unit(vector: Vector): Vector {
  const length = Math.sqrt([...vector.values()].reduce((sum, weight) => sum + weight ** 2, 0));
  return new Map([...vector].map(([word, weight]) => [word, weight / length]));
}

function add(sum: Vector, vector: Iterable<[string, number]>): Vector {
  for (const [word, weight] of vector) sum.set(word, (sum.get(word) ?? 0) + weight);
  return sum;
}

const similarity = (a: Vector, b: Vector): number => [...a].reduce((sum, [word, x]) => sum + x * (b.get(word) ?? 0), 0);

function nearest(centres: Vector[], vector: Vector): number {
  const similarities = centres.map((centre) => similarity(vector, centre));
  return similarities.indexOf(Math.max(...similarities));
}

export default flow({ params: { k: 3, rounds: 20 } }, async ({ read, params }) => {
  const documents = read()
    .map((line) => {
      const [name = '', text = ''] = line.split('\t');
      const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
      return [
        name,
        unit(
          add(
            new Map(),
            words.map((word) => [word, 1]),
          ),
        ),
      ];
    })
    .cache();
  let centres = (await documents.take(params.k)).map(([, vector]) => vector);
  for (let round = 0, hasMoved = true; hasMoved && round < params.rounds; round++) {
    const members = documents.map(([, vector]) => [nearest(centres, vector), vector]);
    const moved = new Map(await members.reduceByKey(add).mapValues(unit).collect());
    hasMoved = [...moved].some(([i, centre]) => similarity(centre, centres[i]!) < 1 - 1e-9);
    centres = centres.map((centre, i) => moved.get(i) ?? centre);
  }
  return documents.mapValues((vector) => nearest(centres, vector));
});
