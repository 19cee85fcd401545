// Joins two files of tab-separated lines on their first field.
import { flow } from 'sengi';

function keyed(line: string): [string, string] {
  const tab = line.indexOf('\t');
  return [line.slice(0, tab), line.slice(tab + 1)];
}

export default flow(({ read, inputs }) =>
  read(inputs[0])
    .map(keyed)
    .join(read(inputs[1]).map(keyed))
    .map(([key, [left, right]]) => [key, left, right]),
);
