/** A property that is set for a command in Hadoop's spelling, which then refuses a missing `DIRECTORY/` as Hadoop does. */
export const HADOOP_SPELLING = 'sengi.hadoop-spelling';

/**
 * Turns Hadoop's spelling of a command line, `dfs -D a=b -put x`, into `dfs put -D a=b x`. An unknown command goes to
 * `dfs help`, which refuses it with Hadoop's exit code. Lines of other topics are returned as they are.
 */
export function respellDfs(argv: string[], commandIds: readonly string[]): string[] {
  if (argv[0] !== 'dfs') return argv;
  let at = 1;
  while (/^(-D|--home)/.test(argv[at] ?? '')) at += argv[at] === '-D' || argv[at] === '--home' ? 2 : 1;
  const word = argv[at];
  if (word === undefined || word === '--help' || word === '-h') return argv;
  const name = word === '-usage' ? 'help' : word.replace(/^-/, '');
  if (!commandIds.includes(`dfs:${name}`)) return ['dfs', 'help', '--', word];
  const spelling = word === `-${name}` && name !== 'help' ? ['-D', `${HADOOP_SPELLING}=true`] : [];
  return ['dfs', name, ...spelling, ...argv.slice(1, at), ...argv.slice(at + 1)];
}
