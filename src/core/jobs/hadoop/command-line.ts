// A Hadoop Streaming command line: generic options, then streaming options.
import { SengiError } from '../../base/errors.js';

/** The values of each option, in order. */
export type Options = Map<string, string[]>;

const GENERIC = ['D', 'conf', 'fs', 'jt', 'files', 'archives', 'libjars', 'tokenCacheFile'];
const WITH_MANY = ['input', 'file', 'cacheFile', 'cacheArchive'];
const WITH_ONE = [
  ...['output', 'mapper', 'combiner', 'reducer', 'numReduceTasks', 'partitioner', 'jobconf', 'cmdenv', 'io'],
  ...['inputformat', 'outputformat', 'inputreader', 'mapdebug', 'reducedebug', 'additionalconfspec', 'dfs'],
];
const WITH_NONE = ['verbose', 'background', 'debug', 'lazyOutput', 'help', 'info'];

export const badUsage = (message: string, remedy = 'See `sengi mr streaming --help`.'): SengiError =>
  new SengiError('USAGE', message, { remedy });

export function parseCommandLine(argv: readonly string[]): Options {
  const options: Options = new Map();
  const rest = [...argv];
  const isOption = (word: string): boolean => /^-./.test(word);
  let isPastGeneric = false;
  while (rest.length > 0) {
    const word = rest.shift()!;
    if (!isOption(word)) {
      const isLauncher = options.size === 0 && /(^|\.)jar$/.test(word);
      const remedy = isLauncher
        ? 'Leave out `hadoop jar` and the jar.'
        : 'Put a command and its arguments in one pair of quotes.';
      throw badUsage(`unexpected argument "${word}"`, remedy);
    }
    const isJoined = /^-D./.test(word);
    const name = isJoined ? 'D' : word.replace(/^--?/, '');
    if (isJoined) rest.unshift(word.slice(2));
    if (!GENERIC.includes(name)) isPastGeneric = true;
    else if (isPastGeneric) {
      throw badUsage(`-${name} is a generic option`, 'Put it before the streaming options, as Hadoop requires.');
    }
    if (![GENERIC, WITH_MANY, WITH_ONE, WITH_NONE].flat().includes(name)) throw badUsage(`unknown option ${word}`);
    const values = options.get(name) ?? [];
    options.set(name, values);
    if (WITH_NONE.includes(name)) continue;
    if (rest.length === 0 || isOption(rest[0]!)) throw badUsage(`${word} needs a value`);
    do values.push(rest.shift()!);
    while (WITH_MANY.includes(name) && rest.length > 0 && !isOption(rest[0]!));
    // As from a shell variable that is not set.
    if (name === 'input' && values.some((list) => splitList(list).length === 0))
      throw badUsage('a path cannot be empty');
  }
  return options;
}

/** Cuts at the commas that are outside a glob's braces. */
export function splitList(text: string): string[] {
  return text.match(/(?:\{[^}]*\}|[^,])+/g) ?? [];
}

/** No shell is involved: spaces part words, and a quote both groups and ends one. */
export function splitCommand(command: string): string[] {
  const words = [...command.matchAll(/'([^']*)'?|"([^"]*)"?|([^ '"]+)/g)];
  return words.map(([, single, double, bare]) => single ?? double ?? bare!).filter((word) => word !== '');
}
