// A spreadsheet often closes with a row of totals, which would double every sum. Such a row is passed over only if it
// is labelled and its figures add up. One that may be totals is refused, and any other is data. Notes may close it too.
import { KIB } from '../../base/units.js';
import { badRowError } from '../bad-rows.js';
import type { DataFile, Dialect, Layout } from '../format.js';
import type { CsvBatch } from './csv-batch.js';
import { RowScanner } from './row-scanner.js';

/** A footer begins within so many bytes of the end. */
export const FOOTER_BYTES = 8 * KIB;

const MAX_FOOTER_ROWS = 8;
const MAX_SHEET_ROWS = 2 ** 20;
/** A sheet shows its figures rounded, and adds them up as they are. */
const TOLERANCE = 1e-3;
/** A smaller figure may be the sum of its column by chance, as a rank of 3 is. */
const TELLING_FIGURE = 100;

const TOTAL =
  '(?:grand |overall |sub-?)?(?:total(?:s|e|es|t| g[eé]n[eé]ral| geral)?|totaal|sum|summ?a|summe|somme|gesamt(?:summe|ergebnis)?|ergebnis|razem|celkem|toplam|итого?|всего|[合总總総][计計]|합계)';
const IS_TOTAL = new RegExp(`^${TOTAL}\\s*:?$`, 'i');
const NAMES_TOTAL = new RegExp(`(?:^|\\s)${TOTAL}(?!\\p{L})`, 'iu');
export const MAY_BE_TOTAL = new RegExp(`${NAMES_TOTAL.source}|^(?:over)?all\\b`, 'iu');
const IS_STATISTIC = /^(?:average|avg|mean|median|count|min|max)(?:imum)?\s*:?$/i;
const FIGURE =
  /^(?!.*\d[-/:]\d)(?:[^\p{L}\d]*\d[^\p{L}]*|[A-Z]{3}\s?[^\p{L}]*\d|[^\p{L}]*\d\s?(?:[A-Z]{3}|kr\.?|zł))$/u;

export interface Candidate {
  position: number;
  /** Of the blank rows above it, if it has any. */
  start: number;
  cells: string[];
  /** The column of its first filled cell, or 0 if that is a figure. */
  labelAt: number;
}

interface Line {
  position: number;
  cells: string[];
  filled: string[];
  /** Whether it begins with quotes that it does not need, unlike the first row. That is how an export marks a key. */
  isMarked: boolean;
}

/** The rows within reach, the last first. `tail` is the end of the text, from `offset` on. */
export function* lastLines(tail: Buffer, offset: number, { dataStart, dialect }: Layout): Generator<Line> {
  const from = Math.max(0, tail.length - FOOTER_BYTES, dataStart - offset);
  const text = tail.toString('latin1', from);
  const isBreak = (at: number): boolean => text[at] === '\n' || text[at] === '\r';
  for (let end = text.length, rows = 0; end > 0 && rows < MAX_FOOTER_ROWS; ) {
    let start = end;
    while (start > 0 && !isBreak(start - 1)) start--;
    const position = offset + from + start;
    if (start === 0 && position > dataStart) break;
    const cells = cellsOf(tail.subarray(from + start, from + end), dialect!);
    if (!cells) break;
    const filled = cells.filter((cell) => cell !== '');
    yield {
      position,
      cells,
      filled,
      isMarked: !dialect!.startsQuoted && /^"[^",;]*"(?!")/.test(text.slice(start, end)),
    };
    if (filled.length > 0) rows++;
    end = start - (text[start - 1] === '\n' && text[start - 2] === '\r' ? 2 : 1);
  }
}

/** Where notes such as `Source: …` begin: lines of one field, below a gap. Without the gap, a row may have been cut short. */
export function findNotes(lines: Iterable<Line>): number | undefined {
  let [start, top]: (number | undefined)[] = [];
  for (const { position, cells, filled } of lines) {
    if (filled.length === 0) start = top;
    else if (cells.length === 1) top = position;
    else break;
  }
  return start;
}

/** Below the totals there may be notes and other statistics. Where totals are `expected`, any label will do. */
export function findCandidate(lines: Iterable<Line>, expected: boolean): Candidate | undefined {
  let found: Candidate | undefined;
  for (const { position, cells, filled, isMarked } of lines) {
    const [label] = filled;
    if (label === undefined) {
      if (found) found.start = position;
      continue;
    }
    const hasFigure = filled.some((cell) => FIGURE.test(cell));
    if (hasFigure && !isMarked && MAY_BE_TOTAL.test(label)) {
      if (!found || (IS_TOTAL.test(label) && found.cells[found.labelAt]))
        found = { position, start: position, cells, labelAt: cells.indexOf(label) };
      if (found.position !== position) break;
    } else if (!found && cells[0] === '' && filled.every((cell) => FIGURE.test(cell))) {
      found = { position, start: position, cells, labelAt: 0 };
    } else if (!found && expected && hasFigure && filled.length > 1 && !IS_STATISTIC.test(label)) {
      found = { position, start: position, cells, labelAt: cells.indexOf(label) };
    } else if (found || (filled.length > 1 && !IS_STATISTIC.test(label))) break;
  }
  return found;
}

/** Undefined for a line that is only part of a row. */
function cellsOf(line: Buffer, dialect: Dialect): string[] | undefined {
  const scanner = new RowScanner(dialect);
  scanner.scan(line, 0, line.length, true);
  const { bounds, fault } = scanner;
  const cells = bounds.flatMap((start, i) => (i % 2 ? [] : line.toString('utf8', start, bounds[i + 1]).trim()));
  return fault || cells.some((cell) => cell.endsWith('"')) ? undefined : cells;
}

/** Says whether the rows end before the candidate. `above` reads those before it. */
export async function isFooter(
  file: DataFile,
  layout: Layout,
  candidate: Candidate,
  above: AsyncIterable<CsvBatch>,
): Promise<boolean> {
  const label = candidate.cells[candidate.labelAt]!;
  const found = await survey(candidate, above);
  let verdict = judge(candidate, found);
  if (layout.dialect!.footer) {
    // Of several files, some may have no totals. Under a label that is not known, the figures must show that it has.
    if (verdict !== 'data' || label === '' || MAY_BE_TOTAL.test(label)) verdict = 'totals';
    else file.warn?.(`${file.name}: the last row, "${label}", is not the sum of the rows above, so it is read as data`);
  }
  if (found.subtotal && verdict !== 'data')
    file.warn?.(`${file.name}: rows such as "${found.subtotal}" look like subtotals, but are read as data`);
  if (verdict === 'unclear') {
    throw await badRowError(file, layout, {
      position: candidate.position,
      reason: label
        ? `the row "${label}" looks like totals, but is not plainly the sum of the rows above`
        : 'the row has no label, but holds the sum of the rows above',
      remedy:
        "To leave it out, give --footer, or footer => true to read_csv. If it is data, give --no-footer or footer => false, or to a table TBLPROPERTIES ('skip.footer.line.count' = '0').",
    });
  }
  if (verdict === 'totals') file.warn?.(`${file.name}: passed over the closing row of totals`);
  return verdict === 'totals';
}

interface Survey {
  rows: number;
  /** Whether a row above has the candidate's label, or like it has none. */
  isRepeated: boolean;
  /** The label of a row above that may be totals too. */
  subtotal?: string;
  fewestFilled: number;
  /** One for each figure of the candidate and each decimal mark. `terms` counts the values other than zero. */
  sums: { field: number; mark: string; figure: number; sum: number; terms: number; largest: number }[];
}

async function survey({ cells, labelAt }: Candidate, above: AsyncIterable<CsvBatch>): Promise<Survey> {
  const sums = cells.flatMap((cell, field) =>
    FIGURE.test(cell)
      ? [...'.,'].map((mark) => ({ field, mark, figure: numberIn(cell, mark), sum: 0, terms: 0, largest: 0 }))
      : [],
  );
  const found: Survey = { rows: 0, isRepeated: false, fewestFilled: Infinity, sums };
  for await (const batch of above) {
    for (let row = 0; row < batch.length; row++) {
      if (batch.isBlank(row)) continue;
      const textAt = (field: number): string => (field < batch.width ? batch.text(row, field).trim() : '');
      if (!found.subtotal && NAMES_TOTAL.test(textAt(labelAt))) found.subtotal = textAt(labelAt);
      if (textAt(labelAt) === cells[labelAt]) return { ...found, isRepeated: true };
      let filled = 0;
      for (let field = 0; field < batch.width; field++) if (!batch.isNull(row, field)) filled++;
      found.fewestFilled = Math.min(found.fewestFilled, filled);
      for (const each of sums) {
        const value = numberIn(textAt(each.field), each.mark);
        each.sum += value;
        if (value !== 0) each.terms++;
        each.largest = Math.max(each.largest, Math.abs(value));
      }
      if (++found.rows > MAX_SHEET_ROWS) return { ...found, sums: sums.map((each) => ({ ...each, sum: NaN })) };
    }
  }
  return found;
}

function judge({ cells, labelAt }: Candidate, { rows, isRepeated, fewestFilled, sums }: Survey) {
  const label = cells[labelAt]!;
  if (isRepeated) return IS_TOTAL.test(label) ? 'subtotal' : 'data';
  const filled = cells.filter((cell) => cell !== '').length;
  const matches = sums.filter(({ figure, sum }) => Math.abs(sum - figure) < TOLERANCE * Math.abs(figure));
  const added = matches.filter(({ terms }) => terms > (label === '' ? 2 : 1));
  const isUnlikeData = filled < fewestFilled || new Set(matches.map(({ field }) => field)).size === filled - 1;
  if (added.length > 0) {
    const isPlain = isUnlikeData || added.some(({ figure }) => Math.abs(figure) >= TELLING_FIGURE);
    return label !== '' && isPlain ? 'totals' : 'unclear';
  }
  // The next year or serial number is no sign.
  const standsApart = isUnlikeData || sums.some(({ figure, largest }) => Math.abs(figure) > largest + 1);
  return rows > 0 && IS_TOTAL.test(label) && standsApart ? 'unclear' : 'data';
}

/** Whatever its symbols and its grouping. Text counts as nothing, as it does in a sheet's sum. */
function numberIn(text: string, mark: string): number {
  if (!FIGURE.test(text)) return 0;
  const size = Number(text.replace(mark === '.' ? /[^\d.]|\.$/g : /[^\d,]/g, '').replace(',', '.')) || 0;
  return /[-−(]/.test(text) ? -size : size;
}
