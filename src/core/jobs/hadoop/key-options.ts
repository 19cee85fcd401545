// The options of KeyFieldBasedComparator and KeyFieldBasedPartitioner, which are some of those of `sort`.
import { type SortKey, wholeFields } from '../keys/fields.js';
import { badUsage } from './command-line.js';

const KEY = /^(\d+)(?:\.(\d+))?([nr]*)(?:,(\d+)(?:\.(\d+))?([nr]*))?$/;

/** `-n` and `-r` apply to the keys that have neither. Hadoop passes over any other word, `-rn` too, so those are reported. */
export function parseKeyOptions(text: string, warn: (message: string) => void): SortKey[] {
  if (text === '') return [];
  const words = text.match(/-k\s+\S+|\S+/g) ?? [];
  const flags = words.filter((word) => /^-(n|r|nr)$/.test(word));
  const keys = words.filter((word) => /^-k./.test(word));
  for (const word of words) {
    if (!flags.includes(word) && !keys.includes(word)) warn(`"${word}" in the key options has no effect, as on Hadoop`);
  }
  const parsed = keys.length > 0 ? keys.map((word) => parseKey(word.slice(2).trim())) : [wholeFields(1, 0)];
  return parsed.map((key) => (key.numeric || key.reverse ? key : { ...key, ...orderOf(flags.join('')) }));
}

const orderOf = (flags: string) => ({ numeric: flags.includes('n'), reverse: flags.includes('r') });

function parseKey(text: string): SortKey {
  const [, firstField = 0, firstByte = 1, firstFlags = '', lastField = 0, lastByte = 0, lastFlags = ''] =
    KEY.exec(text) ?? [];
  if (Number(firstField) < 1 || Number(firstByte) < 1) {
    throw badUsage(
      `"-k${text}" is not a key`,
      'Write -kFIRST[.CHAR][,LAST[.CHAR]], counting from 1, then n or r: -k2,2nr.',
    );
  }
  const range = wholeFields(Number(firstField), Number(lastField));
  return { ...range, firstByte: Number(firstByte), lastByte: Number(lastByte), ...orderOf(firstFlags + lastFlags) };
}
