// The origin of rows that lie in files or in a table. Columns are matched by name in each file, and one that a file
// lacks is NULL.
import { SengiError } from '../../base/errors.js';
import type { Task } from '../../engine/task.js';
import { badRowError } from '../../formats/bad-rows.js';
import { CsvBatch } from '../../formats/csv/csv-batch.js';
import { stringifyJson } from '../../formats/json.js';
import { JsonBatch } from '../../formats/text/json-batch.js';
import type { Value } from '../../formats/values.js';
import { type FileBatch, openDataFile } from '../../io/read-rows.js';
import type { Piece } from '../../io/splits.js';
import { valueError } from '../errors.js';
import type { PartitionFile } from '../sources/file-source.js';
import type { Code } from './code.js';
import { columnReader, placeOf } from './column-readers.js';
import { batchesOf } from './file-batches.js';
import type { Feed, FileOrigin, StoredField } from './kernel-spec.js';
import { bindTextFields, Misfit } from './text-fields.js';

const READ_ALL =
  "Infer types from every row with read_csv(path, read_all => true), or give them with types => 'name string'. The same goes for read_json and read_table.";

export function readFiles(code: Code, origin: FileOrigin, eachRow: () => void): Feed {
  const { fields, parsesText } = origin;
  const picks = origin.picks.flatMap(({ column, field }) => (fields[field] ? [{ column, field: fields[field] }] : []));
  const places = new Int32Array(picks.length);
  const current = {
    partition: [] as Value[],
    found: undefined as FileBatch | undefined,
    task: undefined as Task | undefined,
  };
  for (const { column, field } of origin.picks)
    if (!fields[field]) code.bind(column, code.hold(`${code.use(current)}.partition[${field - fields.length}]`));
  if (parsesText) bindTextFields(code, picks, places, origin, eachRow);
  else {
    for (const [i, { column }] of picks.entries()) {
      const [values, indexes, valueAt] = ['values', 'indexes', 'valueAt'].map((part) =>
        code.hold(`batch.columns[${i}].${part}`),
      );
      const places = code.hold(`${indexes} ?? ${code.use(inOrder)}(batch.length)`);
      code.bind(column, `${valueAt} === undefined ? ${values}[${places}[row]] : ${valueAt}(row)`);
    }
    eachRow();
  }

  const explain = async (error: unknown, row?: number): Promise<unknown> => {
    const placed = (at: number, reason: string): Promise<string> => placeRow(at, reason, current.found!, current.task!);
    if (error instanceof Misfit) return misfitError(error.field, await placed(error.row, error.message));
    if (!(error instanceof SengiError) || error.code !== 'BAD_VALUE' || row === undefined) return error;
    return valueError(await placed(row, error.message), error.remedy);
  };
  const wantsAll = origin.isSampled && picks.length === fields.length;
  /** Returns what checks each batch of a piece, and makes it what the loop takes. */
  const preparer = (first: FileBatch): ((found: FileBatch) => unknown) => {
    const hasOwnKeys = !first.layout || first.layout.format === 'jsonl';
    if (origin.isSampled) checkColumns(first, origin, wantsAll);
    if (parsesText) places.set(picks.map(({ field }) => (origin.text ? fields.indexOf(field) : placeOf(field, first))));
    const readers = parsesText ? [] : picks.map(({ field }) => columnReader(field, first, origin));
    let mayWarn = origin.isSampled;
    return (found) => {
      if (wantsAll && hasOwnKeys) checkColumns(found, origin, wantsAll);
      if (mayWarn && hasBlankRow(found.batch)) {
        mayWarn = false;
        current.task!.warn(`${found.file.shown} has rows of nothing but separators, which count as rows of NULLs`);
      }
      // Unlike `map`, `from` always gives one kind of array.
      return parsesText
        ? found.batch
        : { length: found.batch.length, columns: Array.from(readers, (read) => read(found)) };
    };
  };
  return {
    explain,
    async *batches({ task }) {
      current.task = task;
      for (const piece of task.split as Piece[]) {
        current.partition = (piece.file as PartitionFile).partition;
        const known = current.found?.file.uri === piece.file.uri ? current.found.layout : undefined;
        let prepare: ReturnType<typeof preparer> | undefined;
        for await (const found of batchesOf(piece, origin, task, known)) {
          current.found = found;
          try {
            prepare ??= preparer(found);
            yield prepare(found);
          } catch (error) {
            throw await explain(error);
          }
        }
      }
    },
  };
}

let counting = new Int32Array(0);

/** The indexes of a column without a dictionary, which then needs no code of its own. */
function inOrder(rows: number): Int32Array {
  // With room to spare, since to come here again would throw the compiled loop away.
  if (rows > counting.length) counting = new Int32Array(Math.max(2 * rows, 1 << 14)).map((_, row) => row);
  return counting;
}

/** That is how a spreadsheet saves an empty row, but also how a database saves a row of NULLs. */
function hasBlankRow(batch: FileBatch['batch']): boolean {
  if (!(batch instanceof CsvBatch) || batch.width < 2) return false;
  for (let row = 0; row < batch.length; row++) if (batch.isBlank(row)) return true;
  return false;
}

/** `SELECT *` must not leave out a column that the sample did not meet. */
function checkColumns({ file, layout, batch }: FileBatch, { fields, parsesText }: FileOrigin, wantsAll: boolean): void {
  const fail = (reason: string): never => {
    throw new SengiError('WRONG_INFERENCE', `${file.shown} ${reason}`, { remedy: READ_ALL });
  };
  if (parsesText && !(batch instanceof CsvBatch)) fail('is not in the format of the other files');
  if (!wantsAll) return;
  const known = new Set(fields.map(({ name }) => name));
  const names = layout && layout.format !== 'jsonl' ? layout.columns.map(({ name }) => name) : keysOf(batch);
  const isRespelt = (name: string): boolean =>
    fields.some((field) => layout?.columns[placeOf(field, { layout })]?.name === name);
  const extra = names.find((name) => !known.has(name) && !isRespelt(name));
  if (extra !== undefined) fail(`has a column "${extra}" that was not in the sample`);
}

/** With one that is not a field's, if there is any. */
const keysOf = (batch: FileBatch['batch']): string[] =>
  batch instanceof JsonBatch ? [...batch.scanner.otherKeys] : batch.rows().flatMap(Object.keys);

async function placeRow(row: number, reason: string, { file, layout, batch }: FileBatch, task: Task): Promise<string> {
  if (!layout) return `${file.shown}, row ${stringifyJson(batch.column('row')[row])}: ${reason}`;
  const data = await openDataFile(file, task);
  return (await badRowError(data, layout, batch.reject(row, reason)).finally(() => data.close())).message;
}

function misfitError({ isInferred }: StoredField, message: string): SengiError {
  if (isInferred) return new SengiError('WRONG_INFERENCE', message, { remedy: READ_ALL });
  return new SengiError('MALFORMED_FILE', message, {
    remedy: message.includes(', line 1: ')
      ? "If that line is a table's header, add TBLPROPERTIES ('skip.header.line.count' = '1')."
      : "Declare the column as a string, and use try_cast. For a path, read_csv also takes null => 'n/a', decimal => ',' and dateformat => '%d/%m/%Y'.",
  });
}
