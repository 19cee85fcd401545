// Works out from a file's head how it was saved: the separator, where the header is, and the columns' names.
import { isUtf8 } from 'node:buffer';
import { KIB, MIB } from '../../base/units.js';
import { badRowError } from '../bad-rows.js';
import { malformed } from '../data-file.js';
import type { DataFile, FormatName, FormatOptions, Layout } from '../format.js';
import { StringCutter } from '../text/string-cutter.js';
import { type Head, NOT_UTF8, readHead } from '../text/text-file.js';
import { filledCells, findHeader, type SampleRow, standsOut } from './find-header.js';
import { isGuarded } from './formula-guard.js';
import { INCOMPLETE, QUOTE, RowScanner, type Syntax } from './row-scanner.js';
import { defaultSeparator, parseSeparator } from './separator.js';

const SAMPLE_ROWS = 100;
const MIN_SAMPLE_ROWS = 5;
const MAX_HEAD_BYTES = 16 * MIB;
/** A job or an INSERT wrote such a file, so its last row is like any other. */
const JOB_PART = /(?:^|\/|-[\da-f]{8}-)part-(?:[mr]-)?\d{5}[^/]*$/;

/** One way to read the head. */
interface Reading {
  syntax: Syntax;
  /** The rows above the header. */
  titles: SampleRow[];
  /** The header, or the first row of a file that has none, and what follows. */
  rows: SampleRow[];
  /** How many of them are well formed and as wide as the first. */
  fit: number;
}

export async function inspectCsv(file: DataFile, format: FormatName, options: FormatOptions): Promise<Layout> {
  let head: Head;
  let reading: Reading;
  let headBytes = 4 * KIB;
  do {
    headBytes *= 16;
    head = await readHead(file, options, headBytes);
    reading = bestReading(head, format, options);
  } while (!head.isWhole && reading.rows.length < MIN_SAMPLE_ROWS && headBytes < MAX_HEAD_BYTES);

  if (/^(504b0304|d0cf11e0)/.test(head.bytes.toString('hex', 0, 4))) {
    throw malformed(file, undefined, 'this is a workbook or an archive, not text', 'Save the sheet as CSV.');
  }
  const { syntax, titles, rows } = reading;
  const header = options.header === false ? undefined : rows[0];
  const headerStart = options.header === false ? bodyStart(head, options).start : (header?.start ?? head.bytes.length);
  let names = options.names ?? columnNames(header, rows);
  if (options.declared) {
    const matched = header && matchNames(names, options.declared);
    if (header && !matched) return inspectCsv(file, format, { ...options, header: false });
    // A file may lack columns that were added later, but one field alone is the sign of a wrong separator.
    const width = rows[0]?.cells.length ?? 0;
    names = matched ?? options.declared.slice(0, width > 1 ? width : undefined);
  }
  const titleLines = titles.filter((row) => filledCells(row) > 0).length;
  const isGuess = options.header === undefined && !options.declared && !options.skipLines && titleLines === 0;
  const layout: Layout = {
    format,
    columns: names.map((name) => ({ name })),
    codec: head.codec,
    encoding: head.encoding,
    dataStart: header?.end ?? headerStart,
    dialect: {
      ...syntax,
      exactText: options.exactText ?? false,
      paddedWidth: Math.max(names.length, paddedWidth(rows)),
      headerStart,
      titleLines,
      isHeaderInDoubt: isGuess && header !== undefined && !standsOut(rows),
      footer: options.footer ?? (JOB_PART.test(file.name) ? false : undefined),
      startsQuoted: head.bytes[rows[0]?.start ?? 0] === QUOTE,
    },
  };
  const fault = headerFault(head, header, rows.length === 0 && !options.names);
  if (fault) throw await badRowError(file, layout, { position: header?.start ?? head.dataStart, ...fault });
  return layout;
}

/** The header's names as they were declared, if it has all of those or no others. `Full Name` matches `full_name`. */
function matchNames(names: readonly string[], declared: readonly string[]): string[] | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const matches = names.map((name) =>
    declared.includes(name) ? name : declared.find((each) => bare(each) === bare(name)),
  );
  const found = new Set(matches.flatMap((match) => match ?? []));
  if (found.size < Math.min(names.length, declared.length)) return undefined;
  return names.map((name, i) => matches[i] ?? name);
}

function headerFault(head: Head, header: SampleRow | undefined, hasNoRow: boolean) {
  if (header?.isMalformed) return { reason: 'the quotes in the header do not pair up' };
  if (header && !isUtf8(head.bytes.subarray(header.start, header.end))) return NOT_UTF8;
  return hasNoRow && !head.isWhole ? { reason: 'no row ends in the first 16 MiB' } : undefined;
}

/** Past the lines that the caller skips, or else past a first line that tells Excel the separator. */
function bodyStart(head: Head, { skipLines }: FormatOptions): { start: number; separator?: string | undefined } {
  const text = head.bytes.toString('latin1', head.dataStart, skipLines ? undefined : 32);
  const hint = /^"?sep=([\t!#-~])"?[,;]*(?:\r\n?|\n)/i.exec(text);
  const skipped = skipLines ? new RegExp(`^(?:.*(?:\\r\\n?|\\n|$)){${skipLines}}`).exec(text) : hint;
  return { start: head.dataStart + (skipped?.[0].length ?? 0), separator: hint?.[1] };
}

function bestReading(head: Head, format: FormatName, options: FormatOptions): Reading {
  const { start, separator: hinted } = bodyStart(head, options);
  const given = options.separator === undefined ? hinted : parseSeparator(options.separator);
  const expected = given ?? defaultSeparator(format);

  const read = (syntax: Syntax): Reading => {
    const sample = sampleRows(head, start, syntax, options);
    const isHeaderFirst = options.header === false || options.skipLines !== undefined;
    const first = isHeaderFirst
      ? sample.findIndex((row) => row.cells.length > 1 || filledCells(row) > 0)
      : findHeader(sample, syntax.separator === expected.charCodeAt(0));
    const rows = first < 0 ? [] : sample.slice(first);
    const fit = rows.filter((row) => !row.isMalformed && row.cells.length === rows[0]!.cells.length).length;
    return { syntax, titles: sample.slice(0, Math.max(0, first)), rows, fit };
  };

  const readWith = (separator: string): Reading => {
    let reading = read({ separator: separator.charCodeAt(0), quotes: options.quotes ?? true, trim: false });
    // Spreadsheets quote TSV as they do CSV, but Unix tools write quotes in it as plain text.
    if (separator === '\t' && options.quotes === undefined) {
      const unquoted = read({ ...reading.syntax, quotes: false });
      const isRegular = unquoted.fit === unquoted.rows.length;
      if (isRegular && reading.rows.some((row) => row.isMalformed)) reading = unquoted;
    }
    const trim = options.trim ?? (options.header !== false && hasSpaceAfterSeparators(reading.rows[0]));
    return trim && separator !== ' ' ? read({ ...reading.syntax, trim }) : reading;
  };

  const others = given === undefined && format === 'csv' ? [';', '\t', '|'] : [];
  return others
    .filter((separator) => head.bytes.includes(separator))
    .map(readWith)
    .reduce((best, other) => (isBetter(other, best) ? other : best), readWith(expected));
}

function isBetter(a: Reading, b: Reading): boolean {
  const [aWidth, bWidth] = [a.rows[0]?.cells.length ?? 0, b.rows[0]?.cells.length ?? 0];
  if (aWidth < 2 || bWidth < 2) return aWidth >= 2 && a.fit > a.rows.length / 2;
  return a.fit > b.fit || (a.fit === b.fit && aWidth > bWidth);
}

function hasSpaceAfterSeparators(header: SampleRow | undefined): boolean {
  return header !== undefined && header.cells.length > 1 && header.spacedCells === header.cells.length - 1;
}

function sampleRows(head: Head, start: number, syntax: Syntax, { exactText }: FormatOptions): SampleRow[] {
  const { bytes, isWhole } = head;
  const [scanner, strings] = [new RowScanner(syntax), new StringCutter(bytes)];
  const rows: SampleRow[] = [];
  for (let position = start; position < bytes.length && rows.length < SAMPLE_ROWS; ) {
    const end = scanner.scan(bytes, position, bytes.length, isWhole);
    if (end === INCOMPLETE) break;
    const { bounds, escaped, fault } = scanner;
    const row: SampleRow = { start: position, end, cells: [], spacedCells: 0, isMalformed: fault !== undefined };
    for (let i = 0, nextEscaped = 0; 2 * i < bounds.length; i++) {
      const before = bytes[bounds[2 * i]! - 1];
      let cell = strings.cut(bounds[2 * i]!, bounds[2 * i + 1]!);
      if (escaped[nextEscaped] === i) [cell, nextEscaped] = [cell.replaceAll('""', '"'), nextEscaped + 1];
      if (before === syntax.separator && cell.startsWith(' ')) row.spacedCells++;
      row.cells.push(before !== QUOTE ? cell.trim() : !exactText && isGuarded(cell) ? cell.slice(1) : cell);
    }
    rows.push(row);
    position = end;
  }
  return rows;
}

/** Distinct and not empty. Columns at the end with neither a name nor a value are only trailing separators. */
function columnNames(header: SampleRow | undefined, rows: readonly SampleRow[]): string[] {
  const cells = header?.cells.slice() ?? rows[0]?.cells.map(() => '') ?? [];
  while (header && cells.length > 1 && rows.every((row) => !row.cells[cells.length - 1])) cells.pop();
  const taken = new Set(cells);
  const seen = new Set<string>();
  return cells.map((cell, i) => {
    let name = cell;
    if (cell === '' || seen.has(cell)) {
      name = cell === '' ? `column${i + 1}` : `${cell}_${i + 1}`;
      while (taken.has(name)) name += '_';
      taken.add(name);
    }
    seen.add(name);
    return name;
  });
}

/** The header's width, or one more where every row below it ends in a separator. */
function paddedWidth(rows: readonly SampleRow[]): number {
  const width = rows[0]?.cells.length ?? 0;
  const body = rows.slice(1).filter((row) => filledCells(row) > 0);
  return body.length > 0 && body.every((row) => row.cells.length === width + 1 && row.cells[width] === '')
    ? width + 1
    : width;
}
