// The lines that match a JavaScript regular expression, in input order and byte for byte.
import { isAscii } from 'node:buffer';
import { flow, SengiError } from '../api.js';

const NEWLINE = 0x0a;
const SPECIAL = /[\\^$.*+?()[\]{}|]/g;

/** What could match a newline, or tell it from the end of a line. Without these, a block is searched all at once. */
const SEES_NEWLINE = /\[\^|\\[sWDntxupPc\d]|\(\?<?!|[^ -\uffff]/;

export default flow(
  { params: { pattern: String, ignoreCase: false, fixed: false, invert: false } },
  ({ readBlocks, params: { pattern, ignoreCase, fixed, invert } }) => {
    const source = fixed ? pattern.replace(SPECIAL, '\\$&') : pattern;
    const inLine = compile(source, ignoreCase ? 'is' : 's');
    const inBlock = invert || SEES_NEWLINE.test(source) ? undefined : compile(source, ignoreCase ? 'gim' : 'gm');
    const isLiteral = !ignoreCase && !invert && !/^$|\n/.test(pattern) && (fixed || pattern.search(SPECIAL) < 0);
    const literal = isLiteral ? Buffer.from(pattern) : undefined;

    return readBlocks().flatMap((block) => {
      // Where every byte is a character, places in the text are places in the block.
      const text = !literal && isAscii(block) ? block.toString('latin1') : undefined;
      const search = text !== undefined && !block.includes('\r') ? inBlock : undefined;
      const lines: Buffer[] = [];
      for (let from = 0; from < block.length; ) {
        if (search) search.lastIndex = from;
        const at = literal ? block.indexOf(literal, from) : search ? (search.exec(text!)?.index ?? -1) : from;
        if (at < 0) break;
        const start = at > from ? block.lastIndexOf(NEWLINE, at - 1) + 1 : from;
        from = (text ? text.indexOf('\n', at) : block.indexOf(NEWLINE, at)) + 1 || block.length + 1;
        if (start === block.length) break;
        const isKept =
          literal ||
          search ||
          inLine.test(text?.slice(start, from - 1) ?? block.toString('utf8', start, from - 1)) !== invert;
        if (isKept) lines.push(block.subarray(start, from - 1));
      }
      return lines;
    });
  },
);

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
