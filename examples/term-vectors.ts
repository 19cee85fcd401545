// The most frequent words of each host. A line of input is a URL, a tab, and the text of its page.
// sengi mr run examples/term-vectors.ts --input ./examples/data/pages.txt --param terms=3
import { flow } from 'sengi';

export default flow({ params: { terms: 10 } }, ({ read, params: { terms } }) =>
  read()
    .flatMap(function* (line) {
      const [url = '', text = ''] = line.split('\t');
      const host = URL.canParse(url) ? new URL(url).host : url;
      for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? []) yield [[host, word], 1] as const;
    })
    .reduceByKey((a: number, b) => a + b)
    .map(([[host, word], count]) => [host, { word, count }])
    .groupByKey((counts) =>
      [...counts]
        .sort((a, b) => b.count - a.count || (a.word < b.word ? -1 : 1))
        .slice(0, terms)
        .map(({ word, count }) => `${word}:${count}`)
        .join(' '),
    ),
);
