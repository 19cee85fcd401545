import { Flags, type Interfaces } from '@oclif/core';
import type { FormatOptions } from '../../core/formats/format.js';
import { exactTextFlag, footerFlag } from '../flags.js';

export const ROW_FORMATS = ['csv', 'tsv', 'jsonl', 'parquet', 'avro'] as const;

/** For what cannot be told from a file's name and first bytes. */
export const formatFlags = {
  format: Flags.option({ options: ROW_FORMATS, summary: "Default: by the file's name or its first bytes" })(),
  encoding: Flags.string({ summary: 'Of text that is not UTF-8 or UTF-16, such as windows-1252', helpValue: 'NAME' }),
  separator: Flags.string({ summary: 'Between the fields of CSV: a character, or `tab`', helpValue: 'CHAR' }),
  'skip-lines': Flags.integer({ summary: 'How many lines come before the header', helpValue: 'N', min: 0 }),
  'no-header': Flags.boolean({ summary: 'The first row is data, and its fields are column1, column2…' }),
  footer: footerFlag,
  names: Flags.string({ summary: "Names for the fields, in place of the header's", helpValue: 'A,B,…' }),
  'no-quotes': Flags.boolean({ summary: 'A double quote is a character like any other' }),
  'exact-text': exactTextFlag,
};

export function formatOptionsOf(flags: Interfaces.InferredFlags<typeof formatFlags>): FormatOptions {
  return {
    format: flags.format,
    encoding: flags.encoding,
    separator: flags.separator,
    skipLines: flags['skip-lines'],
    header: flags['no-header'] ? false : undefined,
    footer: flags.footer,
    names: flags.names?.split(','),
    quotes: flags['no-quotes'] ? false : undefined,
    exactText: flags['exact-text'],
  };
}
