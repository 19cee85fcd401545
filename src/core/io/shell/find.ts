// The expressions of Hadoop's find: tests and prints, joined by "and" and tried from left to right.
import { SengiError } from '../../base/errors.js';
import { nameMatcher } from '../glob-pattern.js';
import type { Entry } from '../place.js';

export type Terminator = '\n' | '\0';

type Step = Terminator | ((entry: Entry) => boolean);

/** Returns a function that gives, for an entry, the terminator of each time that its path is to be printed. */
export function parseFindExpression(words: readonly string[]): (entry: Entry) => Terminator[] {
  const steps = parseSteps([...words]);
  if (steps.every((step) => typeof step === 'function')) (steps as Step[]).push('\n');
  return (entry) => {
    const prints: Terminator[] = [];
    for (const step of steps) {
      if (typeof step === 'string') prints.push(step);
      else if (!step(entry)) break;
    }
    return prints;
  };
}

function parseSteps(words: string[]): Step[] {
  const steps: Step[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === '-print' || word === '-print0') steps.push(word === '-print' ? '\n' : '\0');
    else if (word === '-name' || word === '-iname') {
      const matches = nameMatcher(operandOf(word, words), { ignoreCase: word === '-iname' });
      steps.push(({ status }) => matches(status.name));
    } else if (word === '-type') {
      const type = operandOf(word, words);
      if (type !== 'f' && type !== 'd') throw badExpression(`-type takes f or d, not "${type}"`);
      steps.push(({ status }) => status.kind[0] === type);
    } else if (!['-a', '-and', '(', ')'].includes(word)) throw badExpression(`Unexpected argument: ${word}`);
  }
  return steps;
}

function operandOf(test: string, words: string[]): string {
  if (words.length === 0) throw badExpression(`${test} needs a value`);
  return words.shift()!;
}

function badExpression(problem: string): SengiError {
  return new SengiError('USAGE', problem, {
    remedy: 'An expression is made of -name, -iname, -type, -print, -print0 and -a.',
  });
}
