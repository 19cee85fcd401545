// One JSON object on each line. Blank lines are passed over.
import { isUtf8 } from 'node:buffer';
import { errorMessage } from '../../base/errors.js';
import { reportBadRows } from '../bad-rows.js';
import { malformed } from '../data-file.js';
import type { BadRow, Format, Layout } from '../format.js';
import { parseJson, parseJsonAsWritten, stringifyJson } from '../json.js';
import { type Column, type Row, storedText, toPlain, type Value } from '../values.js';
import { JsonBatch, SCAN_BYTES } from './json-batch.js';
import { JsonScanner } from './json-scanner.js';
import { decodeLines, type Lines, readLines } from './lines.js';
import { RowList } from './row-list.js';
import { NOT_UTF8, readHead } from './text-file.js';
import { TextOutput } from './text-output.js';

const SAMPLE_ROWS = 1000;
const ONE_OBJECT_A_LINE = 'Put one whole object on each line.';

export const jsonLines: Format = {
  async inspect(file, format, options) {
    const { codec, encoding, dataStart, bytes } = await readHead(file, options);
    const opening = /^\s*(\[)\s*[{\]]|^\s*\{\s*\n/.exec(bytes.toString('latin1', dataStart, 1024));
    if (opening) {
      const [what, filter] = opening[1] ? ['one JSON array', '.[]'] : ['JSON spread over lines', '.'];
      throw malformed(file, undefined, `this is ${what}, not JSON Lines`, `Convert it with: jq -c '${filter}'`);
    }
    const layout: Layout = { format, columns: [], codec, encoding, dataStart };
    const names = new Set<string>();
    let sampled = 0;
    for await (const lines of readLines(file, layout, { start: 0, end: Number.POSITIVE_INFINITY })) {
      const rows = parseLines(lines, [], parseJson).rows();
      for (const row of rows) for (const name of Object.keys(row)) names.add(name);
      sampled += Math.max(rows.length, SAMPLE_ROWS / 100); // So that a file with no good line is not read to its end.
      if (sampled >= SAMPLE_ROWS) break;
    }
    return { ...layout, columns: [...names].map((name) => ({ name })) };
  },

  async *readBatches(file, layout, split, options) {
    const parse = options.numbersAsWritten ? parseJsonAsWritten : parseJson;
    const scanner = options.columns && new JsonScanner(options.columns);
    for await (const lines of readLines(file, layout, split, scanner && SCAN_BYTES)) {
      const badRows: BadRow[] = [];
      const isScanned = scanner && isUtf8(lines.bytes) && scanner.scan(lines.bytes);
      const batch = isScanned ? new JsonBatch(lines, scanner, parse) : parseLines(lines, badRows, parse);
      if (badRows.length > 0) await reportBadRows(file, layout, badRows, options);
      if (batch.length > 0) yield batch;
    }
  },

  createWriter(_format, emit, { columns = [] }) {
    const output = new TextOutput(emit);
    const keys = columns.map((column, i) => `${i === 0 ? '' : ','}${JSON.stringify(column.name)}:`);
    return {
      writeRow: (row) => output.writeLine(stringifyJson(row)),
      writeValues(values) {
        let members = '';
        for (let i = 0; i < keys.length; i++) members += keys[i] + storedJson(values[i]!, columns[i]!);
        output.writeLine(`{${members}}`);
      },
      end: () => output.flush(),
    };
  },
};

function storedJson(value: Value, column: Column): string {
  return value !== null && column.type === 'decimal'
    ? storedText(value, column)
    : stringifyJson(toPlain(value, column));
}

function parseLines(lines: Lines, badRows: BadRow[], parse: typeof parseJson): RowList {
  const batch = new RowList(lines);
  const allUtf8 = isUtf8(lines.bytes);
  const texts = decodeLines(lines.bytes);
  for (let i = 0; i < texts.length; i++) {
    const text = texts[i]!;
    if (!allUtf8 && !isUtf8(batch.bytesOfLine(i))) {
      badRows.push(batch.rejectLine(i, NOT_UTF8.reason, NOT_UTF8.remedy));
    } else if (text.startsWith('{') || text.trim() !== '') {
      try {
        batch.add(asObject(parse(text)), i);
      } catch (error) {
        badRows.push(batch.rejectLine(i, faultOf(text, error), ONE_OBJECT_A_LINE));
      }
    }
  }
  return batch;
}

function asObject(value: Value): Row {
  if (value === null || Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError('it is not an object');
  return value as Row;
}

function faultOf(text: string, error: unknown): string {
  if (/\}\r+\{/.test(text)) return 'the lines end in carriage returns alone, where JSON Lines needs line feeds';
  return `not a JSON object: ${errorMessage(error)}`;
}
