// From `-mapper`, `-combiner` or `-reducer` to what a task runs.
import { basename, isAbsolute, join, normalize } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { isFile } from '../scripts/peek.js';
import { checkProgram, findOnPath } from '../scripts/preflight.js';
import type { Script } from '../scripts/run-script.js';
import { badUsage, splitCommand } from './command-line.js';
import { type Shipped, shippedName } from './shipped-files.js';

/** The program is a shipped file, by its name or by the path it was shipped from, or else one on the PATH. */
export function commandScript(
  role: string,
  command: string,
  shipped: Shipped,
  env: Script['env'],
  ignoresStatus: boolean,
): Script {
  const [name, ...args] = splitCommand(command);
  if (name === undefined) throw badUsage(`the ${role} is empty`);
  const { directory } = shipped;
  const script = { role, command, directory, env, remedy: likelyMistake(args, shipped) };
  const candidates = [shippedName(shipped, name), isAbsolute(name) ? undefined : name];
  const inTask = candidates.map((each) => each && join(directory, each)).find((path) => path && isFile(path));
  const program = inTask ?? (isAbsolute(name) ? name : findOnPath(name, script));
  if (program === undefined) {
    const remedy = isFile(name)
      ? `Ship it with -file ${name}.`
      : 'Ship it with -file or -files, or give its full path.';
    throw new SengiError('BAD_SCRIPT', `the ${role} ${name} is neither shipped nor on the PATH`, { remedy });
  }
  checkProgram(program, shipped.files.get(normalize(name))?.source.shown ?? name, script);
  const quirks = { carriageReturnEndsLine: true, ignoresStatus, mustReadInput: true };
  const files = [inTask ? '' : program, ...args].filter((word) => isAbsolute(word) && isFile(word));
  return { ...script, argv: [program, ...args], files, filesToShip: [directory], quirks };
}

/** These words can be meant as they stand, so they are only pointed out if the command fails. */
function likelyMistake(args: readonly string[], { directory }: Shipped): string | undefined {
  const operator = args.find((word) => /^(\||\|\||&&|;|<|2?>>?)$/.test(word));
  if (operator) return `No shell runs the command, so ${operator} was an argument. Put the command in a script.`;
  const local = args.find((word) => !isAbsolute(word) && isFile(word) && !isFile(join(directory, word)));
  return (
    local && `${local} is not in the task's directory. Ship it with -file ${local}, and call it ${basename(local)}.`
  );
}

/** The shipped files that a command names. */
export function shippedFilesOf({ argv }: Script, { directory, files }: Shipped): string[] {
  return [...files.keys()].filter((name) =>
    argv.some((word) => [name, join(directory, name)].includes(normalize(word))),
  );
}
