// A command line for the shell. Its last pipeline fails if any of its commands does, as under `pipefail`, with the two
// exceptions that shell users expect: a command cut short by a later one (`sort | head`), and a grep that found nothing.
import type { Script } from './run-script.js';

const GREP = /^\s*(?:\w+=\S*\s+)*(?:\S*\/)?(?:(?:z|bz|xz|zstd)?[ef]?grep|rg)(?:\s|$)/;
const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs;

export function shellScript(
  role: string,
  command: string,
  directory: string,
  env: Record<string, string> = {},
): Script {
  return { role, command, argv: ['bash', '-c', `${exitTrap(command)}; ${command}`], directory, env };
}

/** On one line, so that the shell's messages give the user's line numbers. */
function exitTrap(command: string): string {
  const greps = lastPipeline(command).map((part) => (GREP.test(part) ? 'g' : '-'));
  const judge = [
    `s=$? p=("\${PIPESTATUS[@]}") g=${greps.join('')}`,
    'set +eu',
    `n=\${#p[@]} r=0`,
    `[ $s = \${p[n-1]} ] || exit $s`, // The command called `exit` itself.
    `[ $n = \${#g} ] || g=`,
    `for ((i = 0; i < n; i++)); do case \${p[i]}\${g:i:1} in 0* | 1g) ;; 141*) ((i < n - 1)) || r=141 ;; *) r=\${p[i]} ;; esac; done`,
    'exit $r',
  ];
  return `trap '${judge.join('; ')}' EXIT`;
}

/** Roughly. The trap checks the count against the shell's own, and excuses no grep if they differ. */
function lastPipeline(command: string): string[] {
  const bare = command.replace(QUOTED, 'x').replace(/\|\s+/g, '|');
  const lists = bare.split(/;|\n|&&|\|\|/).filter((list) => list.trim());
  return (lists.at(-1) ?? '').split('|');
}
