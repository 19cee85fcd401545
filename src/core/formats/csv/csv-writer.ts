// Writes RFC 4180 with LF for line ends. A null is an empty field, and an empty string is a pair of quotes.
import type { Emit, FormatName, RowWriter, WriteOptions } from '../format.js';
import { SampledWriter } from '../sampled-writer.js';
import { TextOutput } from '../text/text-output.js';
import { type Column, plainText, storedText, type Value } from '../values.js';
import { MAY_BE_TOTAL } from './footer.js';
import { GUARD, needsGuard } from './formula-guard.js';
import { defaultSeparator, parseSeparator } from './separator.js';

const SAMPLE_ROWS = 10_000;

/** A spreadsheet that splits at other separators too would find a formula here. */
const INNER_FORMULA = /[,;\t] *[=@]/;
/** From these a reader would guess another separator. */
const ANY_SEPARATOR = /[,;|\t]/;
/** A reader trims a name that has no quotes. */
const AWKWARD_NAME = /[,;|\t]|^\s|\s$/;

export function createCsvWriter(format: FormatName, emit: Emit, options: WriteOptions): RowWriter {
  const separator = parseSeparator(options.separator ?? defaultSeparator(format));
  const { exactText } = options;

  return new SampledWriter(options.columns, { sampleRows: SAMPLE_ROWS, needsTypes: false }, (columns) => {
    const output = new TextOutput(emit);
    const field = quoterFor(separator, { exactText, isOnlyColumn: columns.length === 1 });
    const key = (text: string): string =>
      MAY_BE_TOTAL.test(text) && field(text) === text ? quoted(text) : field(text);
    const first = options.isKeyed ? key : field;
    // A row of one empty field keeps its quotes, or it would be a blank line.
    const unwritten = options.emptyIsNull && columns.length > 1 ? '' : null;
    const write = (values: readonly Value[], textOf: (value: NonNullable<Value>, column: Column) => string): void => {
      let line = '';
      for (let i = 0; i < columns.length; i++) {
        const value = values[i]!;
        if (i > 0) line += separator;
        if (value !== null && value !== unwritten)
          line += (i > 0 ? field : first)(typeof value === 'string' ? value : textOf(value, columns[i]!));
      }
      output.writeLine(line);
    };
    if (options.header !== false && columns.length > 0) {
      const heading = quoterFor(separator, { exactText, isName: true });
      output.writeLine(columns.map(({ name }) => heading(name)).join(separator));
    }
    return {
      writePlain: (values) => write(values, plainText),
      writeStored: (values) => write(values, storedText),
      end: () => output.flush(),
    };
  });
}

/** Returns what gives a field its quotes and its guard, if it needs them. */
export function quoterFor(
  separator: string,
  {
    exactText,
    isName,
    isOnlyColumn,
  }: { exactText?: boolean | undefined; isName?: boolean; isOnlyColumn?: boolean } = {},
): (text: string) => string {
  const code = separator.charCodeAt(0).toString(16).padStart(2, '0');
  const { source } = isName ? AWKWARD_NAME : isOnlyColumn && separator !== '\t' ? ANY_SEPARATOR : INNER_FORMULA;
  const needsQuotes = new RegExp(`["\\r\\n\\x${code}]|^$|^\\ufeff|${source}`);
  return (text) =>
    !exactText && needsGuard(text) ? quoted(GUARD + text) : needsQuotes.test(text) ? quoted(text) : text;
}

const quoted = (text: string): string => `"${text.replaceAll('"', '""')}"`;
