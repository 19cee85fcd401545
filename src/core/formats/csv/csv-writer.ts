// Writes RFC 4180 with LF for line ends. A null is an empty field, and an empty string is a pair of quotes.

import type { Emit, FormatName, RowWriter, WriteOptions } from '../format.js';
import { SampledWriter } from '../sampled-writer.js';
import { TextOutput } from '../text/text-output.js';
import { type Column, plainText, storedText, type Value } from '../values.js';
import { defaultSeparator, parseSeparator } from './separator.js';

const SAMPLE_ROWS = 10_000;

export function createCsvWriter(format: FormatName, emit: Emit, options: WriteOptions): RowWriter {
  const separator = parseSeparator(options.separator ?? defaultSeparator(format));
  const needsQuotes = new RegExp(`["\\r\\n\\x${separator.charCodeAt(0).toString(16).padStart(2, '0')}]|^$|^\\ufeff`);
  const quote = (text: string): string => (needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

  return new SampledWriter(options.columns, { sampleRows: SAMPLE_ROWS, needsTypes: false }, (columns) => {
    const output = new TextOutput(emit);
    // A row of one empty field keeps its quotes, or it would be a blank line.
    const unwritten = options.emptyIsNull && columns.length > 1 ? '' : null;
    const write = (values: readonly Value[], textOf: (value: NonNullable<Value>, column: Column) => string): void => {
      let line = '';
      for (let i = 0; i < columns.length; i++) {
        const value = values[i]!;
        if (i > 0) line += separator;
        if (value !== null && value !== unwritten)
          line += quote(typeof value === 'string' ? value : textOf(value, columns[i]!));
      }
      output.writeLine(line);
    };
    if (options.header !== false && columns.length > 0) {
      // Bare spaces in a header would tell a reader to trim every field.
      const names = columns.map(({ name }) => (name[0] === ' ' && !needsQuotes.test(name) ? `"${name}"` : quote(name)));
      output.writeLine(names.join(separator));
    }
    return {
      writePlain: (values) => write(values, plainText),
      writeStored: (values) => write(values, storedText),
      end: () => output.flush(),
    };
  });
}
