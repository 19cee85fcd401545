// The lines that match a JavaScript regular expression, in input order and byte for byte.
import { isAscii } from 'node:buffer';
import { parseRegExpLiteral } from '@eslint-community/regexpp';
import { flow, SengiError } from '../api.js';

const NEWLINE = 0x0a;
const SPECIAL = /[\\^$.*+?()[\]{}|]/g;

/** What could match a newline, or tell it from the end of a line. Without these, a block is searched all at once. */
const SEES_NEWLINE = /\[\^|\\[sWDntxupPc\d]|\(\?<?!|[^ -\uffff]/;

/** A shorter stretch of a pattern is in too many lines to be worth looking for first. */
const MIN_CLUE_CHARS = 3;

export default flow(
  { params: { pattern: String, ignoreCase: false, fixed: false, invert: false } },
  ({ readBlocks, params: { pattern, ignoreCase, fixed, invert } }) => {
    const source = fixed ? pattern.replace(SPECIAL, '\\$&') : pattern;
    const inLine = compile(source, ignoreCase ? 'is' : 's');
    const { clue, isWhole } = ignoreCase || invert ? NO_CLUE : clueOf(inLine);
    const inBlock =
      clue || invert || SEES_NEWLINE.test(source) ? undefined : compile(source, ignoreCase ? 'gim' : 'gm');

    return readBlocks().flatMap((block) => {
      const first = block.indexOf(clue, 0, 'latin1');
      if (first < 0) return [];
      const bytes = clue ? block.subarray(block.lastIndexOf(NEWLINE, first) + 1) : block;
      // Every byte is a character here, so places in the text are places in the bytes.
      const text = bytes.toString('latin1');
      const isPlain = isAscii(bytes);
      const search = inBlock && isPlain && !text.includes('\r') ? inBlock : undefined;
      const lines: (string | Buffer)[] = [];
      for (let from = 0; from < text.length; ) {
        if (search) search.lastIndex = from;
        const at = search ? (search.exec(text)?.index ?? -1) : clue ? text.indexOf(clue, from) : from;
        if (at < 0) break;
        let start = at;
        while (start > from && bytes[start - 1] !== NEWLINE) start--;
        if (start === text.length) break;
        from = text.indexOf('\n', at) + 1 || text.length + 1;
        const line = isPlain ? text.slice(start, from - 1) : bytes.toString('utf8', start, from - 1);
        if (!isWhole && !search && inLine.test(line) === invert) continue;
        lines.push(isPlain || !line.includes('\ufffd') ? line : Buffer.from(bytes.subarray(start, from - 1)));
      }
      return lines;
    });
  },
);

const NO_CLUE = { clue: '', isWhole: false };

/** The longest text that every match has, with a character for each of its bytes, and whether it is the whole pattern. */
function clueOf(pattern: RegExp): typeof NO_CLUE {
  const [only, ...others] = parseRegExpLiteral(pattern).pattern.alternatives;
  if (others.length > 0) return NO_CLUE;
  // Any other element parts the stretches, as do the characters that no line's bytes spell.
  const stretches = only!.elements
    .map((element) => (element.type === 'Character' ? String.fromCodePoint(element.value) : '\n'))
    .join('')
    .split(/[\n\ufffd\p{Surrogate}]/u);
  const longest = stretches.reduce((best, each) => (each.length > best.length ? each : best));
  const isWhole = stretches.length === 1;
  return isWhole || longest.length >= MIN_CLUE_CHARS
    ? { clue: Buffer.from(longest).toString('latin1'), isWhole }
    : NO_CLUE;
}

function compile(source: string, flags: string): RegExp {
  if (/\[:[a-z]+:\]/.test(source)) {
    throw new SengiError('USAGE', 'JavaScript has no classes like [:alpha:]', {
      remedy: 'Use \\w, \\d, \\s or \\p{L}.',
    });
  }
  try {
    // Unicode mode refuses needless escapes such as `\-`, so it is used only where it matters.
    return new RegExp(source, /\\[pP]\{|\\u\{|[^\0-\uffff]/u.test(source) ? `${flags}u` : flags);
  } catch (error) {
    throw new SengiError('USAGE', (error as Error).message, {
      remedy: 'To look for the text as it is, add --param fixed=true.',
    });
  }
}
