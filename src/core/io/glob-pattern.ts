// Hadoop's glob syntax: `?`, `*`, `[a-z]`, `[^a-z]` or `[!a-z]`, `{a,b}` (nested, and across slashes) and `\` to escape.
// Unlike a Unix shell's, `*` matches a leading dot. No pattern takes exponential time to match.
import { SengiError } from '../base/errors.js';
import { formatCount } from '../base/units.js';

const MAX_ALTERNATIVES = 100_000;

/** An escape, a character class, or any one character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])+\]|./gsu;

const tokensOf = (pattern: string): string[] => pattern.match(TOKEN) ?? [];

export function isGlob(text: string): boolean {
  return /[*?[{\\]/.test(text);
}

/** Tests one name against a pattern. */
export function nameMatcher(pattern: string, { ignoreCase = false } = {}): (name: string) => boolean {
  const expressions = expandBraces(pattern).map((alternative) => compileWildcards(alternative, ignoreCase));
  return (name) => expressions.some((expression) => expression.test(name));
}

/** The one name that a pattern without braces can match, or undefined if it has wildcards. */
export function literalName(pattern: string): string | undefined {
  const tokens = tokensOf(pattern);
  return tokens.some((token) => /^[*?[]/.test(token)) ? undefined : tokens.map(unescaped).join('');
}

/** `a{b,c{d,e}}` as `ab`, `acd` and `ace`. */
export function expandBraces(pattern: string): string[] {
  const open: { before: string[]; finished: string[] }[] = [];
  let current = [''];
  for (const token of tokensOf(pattern)) {
    const group = open.at(-1);
    if (token === '{') {
      open.push({ before: current, finished: [] });
      current = [''];
    } else if (group && (token === ',' || token === '}')) {
      for (const alternative of current) group.finished.push(alternative);
      if (group.before.length * group.finished.length > MAX_ALTERNATIVES) {
        throw badGlob(pattern, `its braces make more than ${formatCount(MAX_ALTERNATIVES)} alternatives`);
      }
      current = token === ',' ? [''] : open.pop()!.before.flatMap((head) => group.finished.map((tail) => head + tail));
    } else {
      current = current.map((head) => head + token);
    }
  }
  if (open.length > 0) throw badGlob(pattern, 'a { is never closed');
  return current;
}

/** Compiles a pattern without braces. */
export function compileWildcards(pattern: string, ignoreCase = false): RegExp {
  const runs = [''];
  for (const token of tokensOf(pattern)) {
    if (token === '[') throw badGlob(pattern, 'a [ is never closed');
    if (token === '*') runs.push('');
    else runs[runs.length - 1] += sourceOf(token);
  }
  // The earliest match of a run between two stars is always good enough, and a lookahead never gives it back.
  const middle = runs.slice(1, -1).map((run, i) => `(?=(.*?${run}))\\${i + 1}`);
  const source = runs.length === 1 ? runs[0] : `${runs[0]}${middle.join('')}.*${runs.at(-1)}`;
  try {
    return new RegExp(`^${source}$`, ignoreCase ? 'isu' : 'su');
  } catch {
    throw badGlob(pattern, 'a range in [ ] runs backwards');
  }
}

function sourceOf(token: string): string {
  if (token === '?') return '.';
  if (token[0] !== '[') return quoted(token);
  const negated = /^\[[!^]./su.test(token.slice(0, -1));
  const members = token.slice(negated ? 2 : 1, -1).match(/\\.|./gsu)!;
  return `[${negated ? '^' : ''}${members.map((member) => (member === '-' ? member : quoted(member))).join('')}]`;
}

const unescaped = (token: string): string => (token.length > 1 && token[0] === '\\' ? token.slice(1) : token);

const quoted = (token: string): string => `\\u{${unescaped(token).codePointAt(0)!.toString(16)}}`;

function badGlob(pattern: string, problem: string): SengiError {
  return new SengiError('BAD_GLOB', `"${pattern}" is not a valid glob: ${problem}`, {
    remedy: 'Put \\ before a character to take it literally.',
  });
}
