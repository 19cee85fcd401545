// Flags and values that several topics share.
import { Flags } from '@oclif/core';
import { SengiError } from '../core/base/errors.js';

export const jsonFlag = Flags.boolean({ default: false, summary: 'Print JSON, one object on each line' });

export const exactTextFlag = Flags.boolean({
  summary: 'In CSV and TSV, neither add nor remove the guard that keeps text such as =1+1 from running',
});

/** Reads the `NAME=VALUE`s of a repeated flag. `bare` is the value of a name that stands alone, if one may. */
export function assignments(flag: string, texts: readonly string[] = [], bare?: string): Record<string, string> {
  const pairs = texts.map((text) => {
    const [, name, value = bare] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (name !== undefined && value !== undefined) return [name, value];
    throw new SengiError('USAGE', `${flag} takes NAME=VALUE, not "${text}"`);
  });
  return Object.fromEntries(pairs);
}

export const footerFlag = Flags.boolean({
  summary: 'Whether to leave out a last row of CSV that looks like totals (default: if it adds up)',
  allowNo: true,
});
