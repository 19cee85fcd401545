import { SengiError } from '../../base/errors.js';
import type { FormatName } from '../format.js';

export function defaultSeparator(format: FormatName): string {
  return format === 'tsv' ? '\t' : ',';
}

/** A tab is hard to type in a shell, so `tab` and `\t` stand for one. */
export function parseSeparator(text: string): string {
  if (/^(tab|\\t)$/i.test(text)) return '\t';
  if (text.length !== 1 || text > '~' || '"\r\n\0'.includes(text)) {
    throw new SengiError('USAGE', `${JSON.stringify(text)} cannot be a separator`, {
      remedy: 'Give one ASCII character other than a quote or a line end, or "tab".',
    });
  }
  return text;
}
