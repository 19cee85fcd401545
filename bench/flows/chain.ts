// So many stages, each of which moves the counts of `key TAB count` lines to other keys and sums them.
import { flow } from 'sengi';

export default flow({ params: { stages: 1 } }, ({ read, params }) => {
  let counts = read().map((line): [number, number] => [Number(line.split('\t')[0]), Number(line.split('\t')[1])]);
  for (let stage = 0; stage < params.stages; stage++) {
    counts = counts.map(([key, count]) => [(key * 31 + 7) % 1000, count]).reduceByKey((a, b) => a + b);
  }
  return counts;
});
