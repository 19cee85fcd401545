import { inferType, typeOf } from '../../formats/column-types.js';
import { CODEC_EXTENSIONS, type Codec, compress } from '../../formats/compression.js';
import type { FormatName, WriteOptions } from '../../formats/format.js';
import { createRowWriter } from '../../formats/formats.js';
import { stringifyJson } from '../../formats/json.js';
import { encodeText } from '../../formats/text/lossless.js';
import type { Column, ColumnType, Row, Value } from '../../formats/values.js';
import { partName } from '../../io/sinks/sink.js';
import type { StageResult } from '../graph/step.js';
import { writeBlocks } from './elements.js';
import { textOf } from './text.js';
import { type Batches, lastStep } from './user-code.js';

export interface SaveArgs extends WriteOptions {
  /** `cells` is for a table, which takes objects as JSON and anything else as text. */
  format: FormatName | 'cells';
  codec: Codec | undefined;
  /** Where the value of a pair goes, if the path of a table names one column. */
  column: string | undefined;
  /** Whether the columns are to be found from the results of `surveyRows`, which are the step's input. */
  isSurveyed: boolean;
  /** Whether the parts follow each other in one stream, which has one header. */
  isStream: boolean;
}

/** What a line holds in place of a byte that is not UTF-8. */
const STRAY_BYTE = /[\udc80-\udcff]/u;

/** For each field, a value of each type that it has. */
type Survey = Map<string, Map<ColumnType, Value>>;

export const save = lastStep(async (input, args: SaveArgs, context) => {
  const { format, codec, isSurveyed, isStream, separator, exactText } = args;
  const columns = isSurveyed ? columnsOf(context.results() as StageResult[], args) : args.columns;
  const header = args.header !== false && (!isStream || context.index === 0);
  const bytes =
    format === 'text' || format === 'cells'
      ? textOf(format === 'text' ? input : asCells(input, args.column))
      : rowsOf(input, format, { columns, header, separator, exactText, emptyIsNull: true });
  const extension = (format === 'text' ? '' : `.${format}`) + (codec ? CODEC_EXTENSIONS[codec] : '');
  await context.task.writePart(partName(context.index, extension), codec ? compress(codec, bytes) : bytes);
});

/** Sets the rows aside and notes their fields, so that every part can be given the same columns. */
export const surveyRows = lastStep(async (input, _: unknown, context): Promise<Survey> => {
  const survey: Survey = new Map();
  async function* surveyed(): Batches {
    for await (const batch of input) {
      addToSurvey(batch, survey);
      yield batch;
    }
  }
  await writeBlocks(surveyed(), context.shuffle());
  return survey;
});

function addToSurvey(batch: unknown[], survey: Survey): void {
  // What was last noted for each place in a row, since most rows have nothing new.
  const lastNames: string[] = [];
  const lastTypes: (ColumnType | undefined)[] = [];
  for (const element of batch) {
    const row = rowOf(element);
    const names = Object.keys(row);
    const values = Object.values(row);
    for (let i = 0; i < names.length; i++) {
      const name = names[i]!;
      const value = values[i] ?? null;
      const type = value === null ? undefined : typeOf(value);
      if (name === lastNames[i] && (type === undefined || type === lastTypes[i])) continue;
      [lastNames[i], lastTypes[i]] = [name, type];
      if (!survey.has(name)) survey.set(name, new Map());
      if (type) survey.get(name)!.set(type, value);
    }
  }
}

/** Parquet cannot have no columns, so where there were no rows there is one. */
function columnsOf(results: readonly StageResult[], { format, columns: given }: SaveArgs): Column[] {
  const samples = new Map<string, Value[]>();
  for (const { value: survey } of results) {
    for (const [name, types] of survey as Survey) samples.set(name, [...(samples.get(name) ?? []), ...types.values()]);
  }
  if (samples.size === 0 && format === 'parquet') samples.set('value', []);
  const columns: readonly Column[] = given ?? [...samples.keys()].map((name) => ({ name }));
  return columns.map((column) => ({ type: inferType(samples.get(column.name) ?? []), ...column }));
}

function isRow(element: unknown): element is Row {
  return typeof element === 'object' && element !== null && !(Symbol.iterator in element || element instanceof Date);
}

/** An object is a row as it is. A pair has a key and a value, and any other element is one value. */
function rowOf(element: unknown): Row {
  if (!Array.isArray(element)) return isRow(element) ? element : { value: element as Value };
  if (element.length === 2) return { key: element[0], value: element[1] };
  return Object.fromEntries(element.map((field, i) => [`column${i + 1}`, field]));
}

/** A pair is a row's key, and its fields or its one value. Strings are lines as `table put` reads them. */
async function* asCells(input: Batches, column = 'value'): Batches {
  const field = (value: unknown): unknown => {
    const bytes = typeof value === 'string' && STRAY_BYTE.test(value) ? encodeText(value) : value;
    return bytes instanceof Uint8Array ? { base64: Buffer.from(bytes).toString('base64') } : value;
  };
  const cellsOf = (element: unknown): string => {
    const [row, value] = Array.isArray(element) && element.length === 2 ? element : [];
    const fields = row === undefined ? rowOf(element) : isRow(value) ? value : { [column]: value };
    // Written member by member, since copying an object whose names are data costs V8 a hidden class for each.
    let members = '';
    for (const name in fields) {
      if (fields[name] !== undefined) members += `,${JSON.stringify(name)}:${stringifyJson(field(fields[name]))}`;
    }
    if (row !== undefined) members += `,"row":${stringifyJson(field(row))}`; // Last, so that it wins over a field.
    return `{${members.slice(1)}}`;
  };
  for await (const batch of input)
    yield batch.map((element) => (typeof element === 'string' ? element : cellsOf(element)));
}

async function* rowsOf(input: Batches, format: FormatName, options: WriteOptions): AsyncGenerator<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const writer = await createRowWriter(format, (piece) => pieces.push(piece), options);
  for await (const batch of input) {
    for (const element of batch) writer.writeRow(rowOf(element));
    yield* pieces.splice(0);
  }
  writer.end();
  yield* pieces;
}
