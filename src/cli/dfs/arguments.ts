// Reads a command line as Hadoop's file shell does: options have one dash however long their names are, and end at the
// first operand. Beyond Hadoop, letters can be joined (`-rf`), and an option with two dashes can stand anywhere.
import type { Command } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';

export type FlagTable = Record<string, Pick<Command.Flag.Cached, 'type' | 'char' | 'aliases' | 'charAliases'>>;

export interface SplitArguments {
  /** Spelled for oclif, as `--name` or `--name=value`. */
  options: string[];
  /** Kept from oclif, which takes quadratic time over them and reorders repeats. */
  operands: string[];
}

/** `dashedOperand` matches words that begin with a dash and yet are operands, such as the `-w` of chmod. */
export function splitArguments(argv: readonly string[], flags: FlagTable, dashedOperand?: RegExp): SplitArguments {
  const options: string[] = [];
  const operands: string[] = [];
  for (let i = 0; i < argv.length; i++) {
    const word = argv[i]!;
    if (word === '--') return { options, operands: operands.concat(argv.slice(i + 1)) };
    const isOption = word.startsWith('--') || (operands.length === 0 && /^-./.test(word) && !dashedOperand?.test(word));
    if (!isOption) {
      operands.push(word);
      continue;
    }
    const [, spelling, inline] = /^-(D)(.+=.*)$/s.exec(word) ?? /^--?([^=]*)(?:=(.*))?$/s.exec(word)!;
    const name = flagNamed(spelling!, flags);
    if (name && flags[name]!.type === 'option') {
      const value = inline ?? argv[++i];
      if (value === undefined) throw new SengiError('USAGE', `${word} needs a value`);
      options.push(`--${name}=${value}`);
      continue;
    }
    const names = name || word.startsWith('--') ? [name] : [...spelling!].map((letter) => flagNamed(letter, flags));
    if (inline !== undefined || names.some((each) => !each || flags[each]!.type !== 'boolean')) {
      throw new SengiError('USAGE', `Illegal option ${word}`);
    }
    options.push(...names.map((each) => `--${each}`));
  }
  return { options, operands };
}

function flagNamed(spelling: string, flags: FlagTable): string | undefined {
  return Object.keys(flags).find((name) => {
    const { char, aliases = [], charAliases = [] } = flags[name]!;
    return [name, char, ...aliases, ...charAliases].includes(spelling);
  });
}
