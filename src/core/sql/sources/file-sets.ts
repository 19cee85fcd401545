// The columns of some files, as a table declares them or as they are inferred, with estimates for the planner.
import { SengiError } from '../../base/errors.js';
import { Pipeline } from '../../flow/graph/pipeline.js';
import type { PipelineRunner } from '../../flow/graph/runner.js';
import { headerNotes } from '../../formats/csv/header-notes.js';
import type { FormatOptions } from '../../formats/format.js';
import { formatOfName } from '../../formats/formats.js';
import type { InputFile } from '../../io/inputs.js';
import { estimatedBytes, planSplits, wholeFile } from '../../io/splits.js';
import { splitTasks } from '../../jobs/split-tasks.js';
import { sameName } from '../bind/scope.js';
import type { TableEntry } from '../catalog/catalog.js';
import { QueryError } from '../errors.js';
import type { FileReading, StoredField } from '../run/kernel-spec.js';
import { textParser } from '../run/text-fields.js';
import type * as ast from '../syntax/ast.js';
import { type Field, isNumeric, isTemporal, NULL, STRING, typeText } from '../types.js';
import type { FileSet, PartitionFile } from './file-source.js';
import { partitionsIn } from './partitions.js';
import { type PathOptions, withOptions } from './path-options.js';
import { addProfile, type Profiles, profileTexts, typeOfProfile } from './profile.js';
import { BYTES_PER_FIELD, Sample } from './sample.js';
import { settleSpellings } from './spelling.js';

const ROW_KEY = 'row';
const SEMICOLON = 0x3b;

export async function declaredSet(runner: PipelineRunner, table: TableEntry, files: InputFile[]): Promise<FileSet> {
  const { name, columns, partitionColumns, format, text } = table;
  const asDeclared = (field: Field): StoredField => ({ ...field, isInferred: false });
  const reading: FileReading =
    format === 'textfile'
      ? { options: { format: 'text' }, text }
      : { options: format === 'csv' ? csvOptions(table) : { format } };
  const sample = format === 'parquet' || format === 'csv' ? await sampleOf(runner, files, reading) : undefined;
  if (sample) warnOfHeaders(runner, sample, () => true);
  return {
    name,
    files: withPartitions(files, partitionColumns.map(asDeclared)),
    origin: {
      kind: 'files',
      ...reading,
      fields: columns.map(asDeclared),
      parsesText: format === 'textfile' || format === 'csv',
      isSampled: false,
    },
    fields: [
      ...columns.map((column) => ({ ...column, statistics: sample?.statisticsOf(column.name, column.type) })),
      ...partitionColumns,
    ],
    rows: sample?.rows ?? estimatedBytes(files.map(wholeFile)) / (BYTES_PER_FIELD * columns.length),
  };
}

function csvOptions({ columns, text: { separator, skipLines, footer } }: TableEntry): FormatOptions {
  const header = skipLines ? false : undefined;
  return { format: 'csv', declared: columns.map(({ name }) => name), separator, skipLines, header, footer };
}

export interface Inference extends PathOptions {
  isTable: boolean;
  /** Whether the statement has that name for a column, which shows that its author knows of the header. */
  isMentioned(name: string): boolean;
}

export async function inferredSet(
  runner: PipelineRunner,
  relation: ast.Path,
  files: InputFile[],
  { types, readsAll: mustReadAll, isAllText, isTable, isMentioned, ...reading }: Inference,
): Promise<FileSet> {
  const { path, at } = relation;
  const sample = await sampleOf(runner, files, reading);
  const readsAll = mustReadAll || (sample.profiles.size === 0 && !isTable);
  const profiles = readsAll ? await profileAll(runner, files, reading) : sample.profiles;
  const merged = withOneSpelling(profiles, sample);
  const columns = inferredFields(merged, types, isTable).map((field) => ({
    field: isAllText && field.isInferred ? { ...field, type: STRING, isInferred: false } : field,
    spelling: isTable && field.name === ROW_KEY ? undefined : merged.get(field.name)?.spelling,
    clocks: isTable && field.name === ROW_KEY ? null : merged.get(field.name)?.clocks,
    typeOf: (candidates: number) => typeOfProfile({ candidates, declared: NULL }),
  }));
  const usual = isTable ? 'table' : sample.formats.has('jsonl') ? 'json' : sample.formats.has('tsv') ? 'tsv' : 'csv';
  const settled = settleSpellings(columns, {
    given: reading.notations ?? [],
    hasSemicolons: [...sample.layouts.values()].some(({ dialect }) => dialect?.separator === SEMICOLON),
    isSampled: !readsAll,
    sourceWith: (added) => withOptions(relation, usual, added),
    isJson: usual === 'json',
  });
  const fields = settled.map(({ field }) => field);
  const unclear = settled.find(({ field, isAmbiguous }) => isAmbiguous && isMentioned(field.name))?.doubt;
  if (unclear) throw new QueryError(unclear.reason, at, unclear.remedy);
  if (fields.length === 0)
    throw new QueryError(
      `${path} is empty, so it has no columns`,
      at,
      "Name them with read_csv(path, types => 'a bigint, b string').",
    );
  const { header, names, format } = reading.options;
  if (header === undefined && !names && [...sample.formats].some(isDelimited) && looksLikeData(fields)) {
    throw new QueryError(
      `the first row of ${path} looks like data, not like the names of columns`,
      at,
      'Say which it is, with read_csv(path, header => false) or header => true.',
    );
  }
  warnOfHeaders(
    runner,
    sample,
    (name) => !names && (isMentioned(name) || types.some((each) => sameName(each.name, name))),
  );
  const partitionFields = inferPartitions(files).filter(
    ({ name }) => !fields.some((field) => sameName(field.name, name)),
  );
  const formats = [...sample.formats, ...files.flatMap(({ shown }) => (format ? [] : (formatOfName(shown) ?? [])))];
  return {
    name: path,
    files: withPartitions(files, partitionFields),
    origin: { kind: 'files', ...reading, fields, parsesText: formats.every(isDelimited), isSampled: !readsAll },
    fields: [
      ...settled.map(({ field: { name, type }, doubt }) => ({
        name,
        type,
        doubt,
        samples: type.kind === 'json' ? sample.values.get(name) : undefined,
        statistics: sample.statisticsOf(name, type),
      })),
      ...partitionFields,
    ],
    rows: sample.rows,
    narrow: isTable ? (await import('../../io/table-input.js')).narrowTablets : undefined,
  };
}

const isDelimited = (format: string): boolean => format === 'csv' || format === 'tsv';

function sampleOf({ job }: PipelineRunner, files: readonly InputFile[], reading: FileReading): Promise<Sample> {
  return Sample.of(files, reading, { index: 0, progress: () => {}, warn: (message) => job.warn(message) });
}

function warnOfHeaders({ job }: PipelineRunner, { layouts }: Sample, isKnown: (name: string) => boolean): void {
  for (const [file, layout] of layouts) {
    const remedy = layout.columns.some(({ name }) => isKnown(name)) ? undefined : 'use read_csv(path, header => false)';
    for (const note of headerNotes(file, layout, remedy)) job.warn(note);
  }
}

async function profileAll(
  runner: PipelineRunner,
  files: readonly InputFile[],
  reading: FileReading,
): Promise<Profiles> {
  const step = { label: 'infer the types', code: { module: 'sql', export: 'profileFiles', args: reading } };
  const all: Profiles = new Map();
  const results = files.length > 0 ? await runner.run(Pipeline.source(step, splitTasks(planSplits(files)))) : [];
  for (const profiles of results as Profiles[]) for (const [name, profile] of profiles) addProfile(all, name, profile);
  return all;
}

/** Makes one column of `id` in one file and `ID` in another. */
function withOneSpelling(profiles: Profiles, { formats, layouts }: Sample): Profiles {
  const headers = [...layouts.values()].map(({ columns }) => columns.map(({ name }) => name));
  if (headers.length < 2 || formats.has('jsonl')) return profiles;
  const merged: Profiles = new Map();
  const firsts = new Map<string, string>();
  for (const [name, profile] of profiles) {
    const first = firsts.get(name.toLowerCase()) ?? name;
    firsts.set(name.toLowerCase(), first);
    const areDistinct = first !== name && headers.some((header) => header.includes(first) && header.includes(name));
    addProfile(merged, areDistinct ? name : first, profile);
  }
  return merged;
}

/** Whether each column of numbers or dates is named as one of its values would be. Years are likely names, though. */
function looksLikeData(fields: readonly StoredField[]): boolean {
  const typed = fields.filter(({ type, isInferred }) => isInferred && (isNumeric(type) || isTemporal(type)));
  return (
    typed.every((field) => (textParser(field)(field.name) ?? null) !== null) &&
    typed.some(({ name }) => !/^(19|20)\d\d$/.test(name))
  );
}

function inferredFields(profiles: Profiles, types: PathOptions['types'], isTable: boolean): StoredField[] {
  const spellings = [...profiles.keys()].map((name) => name.toLowerCase());
  const fields = [...profiles].map(([name, profile], i): StoredField => {
    const hasTwin = spellings.indexOf(spellings[i]!) !== spellings.lastIndexOf(spellings[i]!);
    return { name, type: typeOfProfile(profile), isInferred: true, hasTwin };
  });
  if (isTable)
    fields[0] = { name: ROW_KEY, type: fields[0]?.type.kind === 'binary' ? fields[0].type : STRING, isInferred: true };
  for (const { name, type } of types) {
    const known = fields.findIndex((field) => sameName(field.name, name));
    fields[known < 0 ? fields.length : known] = { name: fields[known]?.name ?? name, type, isInferred: false };
  }
  return fields;
}

/** The names that every file has in its directories. */
function inferPartitions(files: readonly InputFile[]): StoredField[] {
  const all = files.map(({ shown }) => partitionsIn(shown));
  return [...(all[0]?.keys() ?? [])]
    .filter((name) => all.every((each) => each.has(name)))
    .map((name) => {
      const profiles: Profiles = new Map();
      addProfile(profiles, name, profileTexts(all.map((each) => each.get(name)!)));
      return { name, type: typeOfProfile(profiles.get(name)!), isInferred: true };
    });
}

function withPartitions(files: readonly InputFile[], fields: readonly StoredField[]): PartitionFile[] {
  const parsers = fields.map((field) => textParser(field));
  return files.map((file) => {
    const texts = partitionsIn(file.shown);
    const partition = fields.map(({ name, type }, i) => {
      const text = texts.get(name.toLowerCase());
      const value = typeof text === 'string' ? parsers[i]!(text) : text;
      if (value === undefined)
        throw new SengiError(
          'MALFORMED_FILE',
          `${file.shown} is not in a directory ${name}=VALUE with a ${typeText(type)} for its value`,
        );
      return value;
    });
    return { ...file, partition };
  });
}
