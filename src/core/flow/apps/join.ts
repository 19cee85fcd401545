// The natural join of the inputs: rows that agree in every column they share, or in those that `on` lists. Lines of text
// have no names, so they join on the text before their first tab, as with the `join` command.
import { type Dataset, flow, type Key, SengiError } from '../api.js';

type Row = Record<string, unknown>;

export default flow({ params: { on: '', kind: 'inner' } }, async ({ read, inputs, params }) => {
  if (inputs.length < 2) throw new SengiError('USAGE', 'a join needs two inputs', { remedy: 'Give --input twice.' });
  const kind = params.kind as 'full';
  let joined = read<string | Row>(inputs[0]);
  let [sample] = await joined.take(1);
  for (const path of inputs.slice(1)) {
    const right = read<string | Row>(path);
    const [rightSample] = await right.take(1);
    if (sample !== undefined && rightSample !== undefined && typeof sample !== typeof rightSample) {
      throw new SengiError('USAGE', `of ${inputs[0]} and ${path}, one has rows and the other only lines`, {
        remedy: 'Say what they both are with --input-format.',
      });
    }
    if (typeof (sample ?? rightSample) !== 'object') {
      joined = joinLines(joined as Dataset<string>, right as Dataset<string>, kind);
      continue;
    }
    const [leftRow = {}, rightRow = {}] = [sample, rightSample] as (Row | undefined)[];
    const on = params.on ? params.on.split(',') : Object.keys(leftRow).filter((name) => Object.hasOwn(rightRow, name));
    if (sample && rightSample) checkColumns(on, leftRow, rightRow, path);
    joined = joinRows(joined as Dataset<Row>, right as Dataset<Row>, on, [leftRow, rightRow], kind);
    sample = merge(leftRow, rightRow, on);
  }
  return joined;
});

function joinLines(left: Dataset<string>, right: Dataset<string>, kind: 'full'): Dataset<string> {
  const keyed = (line: string): [string, string] => {
    const tab = line.indexOf('\t');
    return tab < 0 ? [line, ''] : [line.slice(0, tab), line.slice(tab)];
  };
  return left
    .map(keyed)
    .join(right.map(keyed), { kind })
    .map(([key, [a = '', b = '']]) => key + a + b);
}

function joinRows(left: Dataset<Row>, right: Dataset<Row>, on: string[], samples: Row[], kind: 'full'): Dataset<Row> {
  // As text, so that 7 in JSON meets 7 in CSV. An empty key meets nothing, as NULL in SQL: each side gives it its own.
  const keyed =
    (side: number) =>
    (row: Row): [Key, Row] => {
      const key = on.map((name) => textOf(row[name] ?? ''));
      return [key.includes('') ? side : key.length === 1 ? key[0]! : key, row];
    };
  const [noLeft, noRight] = samples.map((row) => Object.fromEntries(Object.keys(row).map((name) => [name, null])));
  return left
    .map(keyed(0))
    .join(right.map(keyed(1)), { kind })
    .map(([, [a = noLeft!, b = noRight!]]) => merge(a, b, on));
}

function textOf(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return JSON.stringify(value, (_, member) => (typeof member === 'bigint' ? `${member}` : member));
}

/** A column that both have but that is not joined on is kept twice. */
function merge(left: Row, right: Row, on: string[]): Row {
  const row = { ...left };
  for (const name of Object.keys(right)) {
    if (on.includes(name)) row[name] ??= right[name];
    else row[Object.hasOwn(left, name) ? `${name}_right` : name] = right[name];
  }
  return row;
}

function checkColumns(on: string[], left: Row, right: Row, path: string): void {
  if (on.length > 0 && on.every((name) => Object.hasOwn(left, name) && Object.hasOwn(right, name))) return;
  const problem = on.length > 0 ? `do not both have ${on.join(' and ')}` : 'have no column in common';
  throw new SengiError('USAGE', `${path} and the input before it ${problem}`, {
    remedy: `One has ${Object.keys(right).join(', ')}; the other has ${Object.keys(left).join(', ')}.`,
  });
}
