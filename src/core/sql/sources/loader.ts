// Finds what a statement's table names and paths stand for, ahead of binding, which then needs no I/O.
import { resolve } from 'node:path';
import { errorCode, SengiError } from '../../base/errors.js';
import { Pipeline } from '../../flow/graph/pipeline.js';
import type { PipelineRunner } from '../../flow/graph/runner.js';
import { formatOfName } from '../../formats/formats.js';
import { findInputs, type InputFile } from '../../io/inputs.js';
import { type Location, parseLocation } from '../../io/location.js';
import { estimatedBytes, planSplits, wholeFile } from '../../io/splits.js';
import type { Storage } from '../../io/storage.js';
import { splitTasks } from '../../jobs/split-tasks.js';
import { faultInView } from '../bind/from.js';
import { type Stored, sameName } from '../bind/scope.js';
import { findEntry, listEntries, type TableEntry, type ViewEntry } from '../catalog/catalog.js';
import { QueryError, unknownName } from '../errors.js';
import type { FileReading, StoredField } from '../run/kernel-spec.js';
import { textParser } from '../run/text-fields.js';
import type * as ast from '../syntax/ast.js';
import { parse } from '../syntax/parse.js';
import { isNumeric, isTemporal, STRING, typeText } from '../types.js';
import { type FileSet, FileSource, type PartitionFile } from './file-source.js';
import { partitionsIn } from './partitions.js';
import { type PathOptions, pathOptions } from './path-options.js';
import { addProfile, fitsText, type Profiles, profileTexts, typeOfProfile } from './profile.js';
import { BYTES_PER_FIELD, Sample } from './sample.js';

const ROW_KEY = 'row';

type Views = readonly Pick<ViewEntry, 'name' | 'directory'>[];

/** A source that is named twice in a statement is loaded once, so both uses see the same files. */
export class Loader {
  readonly stored = new Map<ast.Relation, Stored>();
  private readonly loaded = new Map<string, Stored>();

  /** `files` outlives the loader, since standard input can be read only once. With `readsAll`, nothing is sampled. */
  constructor(
    private readonly runner: PipelineRunner,
    private readonly files: Map<string, InputFile[]>,
    private readonly readsAll: boolean,
  ) {}

  /** `views` are those that the node is within, the innermost last. */
  async load(node: unknown, views: Views = []): Promise<void> {
    const relations = new Set<ast.Relation>();
    collectRelations(node, [], relations, new Set());
    for (const relation of relations) {
      const key = JSON.stringify([relation, relation.kind === 'path' && views.at(-1)?.directory], (name, value) =>
        name === 'at' ? undefined : value,
      );
      try {
        if (!this.loaded.has(key))
          this.loaded.set(
            key,
            relation.kind === 'table'
              ? await this.loadTable(relation, views)
              : await this.loadPath(relation as ast.Path, views.at(-1)?.directory),
          );
      } catch (error) {
        const isAboutName = error instanceof SengiError && /^(USAGE|NO_SUCH_|NO_MATCH)/.test(error.code);
        throw isAboutName ? new QueryError(error.message, relation.at, error.remedy) : error;
      }
      this.stored.set(relation, this.loaded.get(key)!);
    }
  }

  private async loadTable(relation: ast.Relation & { kind: 'table' }, views: Views): Promise<Stored> {
    const { name, at } = relation;
    if (views.some((view) => sameName(view.name, name.text)))
      throw new QueryError(`the view "${name.text}" would be defined in terms of itself`, at);
    const { storage } = this.runner.job;
    const store = await storage.store();
    for (;;) {
      const entry = findEntry(store, name.text);
      if (entry?.kind === 'view') return this.loadView(relation, entry, views);
      if (!entry) break;
      // A listing is not one step, so it only counts if no write to the table was committed meanwhile.
      const listing = findInputs(storage, [entry.location]);
      await listing.catch(() => {});
      if ((findEntry(store, name.text) as TableEntry | undefined)?.version === entry.version)
        return { source: new FileSource(await this.declared(entry, await listing)) };
    }
    const names = await tableNames(storage);
    const found = names.find((each) => each === name.text) ?? names.find((each) => sameName(each, name.text));
    if (found) return this.loadPath({ kind: 'path', path: `table:${found}`, options: [], at });
    if (/[./]/.test(name.text))
      throw new QueryError(`there is no table "${name.text}"`, at, 'Put a path in single quotes.');
    throw unknownName('table', name, [...listEntries(store).map((entry) => entry.name), ...names]);
  }

  private async loadView(relation: ast.Relation & { kind: 'table' }, view: ViewEntry, views: Views): Promise<Stored> {
    try {
      const { query } = parse(view.text)[0] as { query: ast.Query };
      await this.load(query, [...views, view]);
      return { view: query, columns: view.columns };
    } catch (error) {
      throw faultInView(error, relation);
    }
  }

  private async declared(
    { name, columns, partitionColumns, format, text }: TableEntry,
    found: InputFile[],
  ): Promise<FileSet> {
    const fields = columns.map((column) => ({ ...column, isInferred: false }));
    const names = format === 'csv' ? columns.map((column) => column.name) : undefined;
    const reading: FileReading =
      format === 'textfile'
        ? { options: { format: 'text' }, text }
        : { options: { format, names, separator: names && text.separator } };
    const files = withPartitions(
      found,
      partitionColumns.map((column) => ({ ...column, isInferred: false })),
    );
    const sample = format === 'parquet' || format === 'csv' ? await this.sample(found, reading) : undefined;
    return {
      name,
      files,
      origin: {
        kind: 'files',
        ...reading,
        fields,
        parsesText: format === 'textfile' || format === 'csv',
        isSampled: false,
      },
      fields: [
        ...columns.map((column) => ({ ...column, statistics: sample?.statisticsOf(column.name, column.type) })),
        ...partitionColumns,
      ],
      rows: sample?.rows ?? estimatedBytes(found.map(wholeFile)) / (BYTES_PER_FIELD * columns.length),
    };
  }

  private async loadPath(relation: ast.Path, directory?: string): Promise<Stored> {
    const { path, at } = relation;
    const { types, readsAll: asksForAll, ...reading } = pathOptions(relation);
    const location: Location = relation.format === 'table' ? { kind: 'table', name: path } : parseLocation(path);
    if (directory && location.kind === 'local')
      Object.assign(location, { path: resolve(directory, location.path), prefix: 'file:' });
    const found = this.files.get(JSON.stringify(location)) ?? (await findInputs(this.runner.job.storage, [location]));
    this.files.set(JSON.stringify(location), found);
    const sample = await this.sample(found, reading);
    const readsAll = asksForAll || this.readsAll || (sample.profiles.size === 0 && location.kind !== 'table');
    const profiles = readsAll ? await this.profileAll(found, reading) : sample.profiles;
    const fields = inferredFields(withOneSpelling(profiles, sample), types, location.kind === 'table');
    if (fields.length === 0)
      throw new QueryError(
        `${path} is empty, so it has no columns`,
        at,
        "Name them with read_csv(path, types => 'a bigint, b string').",
      );
    const { header, names } = reading.options;
    const isText = sample.formats.has('csv') || sample.formats.has('tsv');
    if (isText && header === undefined && !names && looksLikeData(fields)) {
      throw new QueryError(
        `the first row of ${path} looks like data, not like the names of columns`,
        at,
        'Say which it is, with read_csv(path, header => false) or header => true.',
      );
    }
    const partitionFields = inferPartitions(found).filter(
      ({ name }) => !fields.some((field) => sameName(field.name, name)),
    );
    const formats = [
      ...sample.formats,
      ...found.flatMap(({ shown }) => (reading.options.format ? [] : (formatOfName(shown) ?? []))),
    ];
    const set: FileSet = {
      name: path,
      files: withPartitions(found, partitionFields),
      origin: {
        kind: 'files',
        ...reading,
        fields,
        parsesText: formats.every((format) => format === 'csv' || format === 'tsv'),
        isSampled: !readsAll,
      },
      fields: [
        ...fields.map(({ name, type }) => ({ name, type, statistics: sample.statisticsOf(name, type) })),
        ...partitionFields,
      ],
      rows: sample.rows,
      narrow: location.kind === 'table' ? (await import('../../io/table-input.js')).narrowTablets : undefined,
    };
    return { source: new FileSource(set) };
  }

  private sample(files: readonly InputFile[], reading: FileReading): Promise<Sample> {
    return Sample.of(files, reading, {
      index: 0,
      progress: () => {},
      warn: (message) => this.runner.job.warn(message),
    });
  }

  private async profileAll(files: readonly InputFile[], reading: FileReading): Promise<Profiles> {
    const step = { label: 'infer the types', code: { module: 'sql', export: 'profileFiles', args: reading } };
    const all: Profiles = new Map();
    const results = files.length > 0 ? await this.runner.run(Pipeline.source(step, splitTasks(planSplits(files)))) : [];
    for (const profiles of results as Profiles[])
      for (const [name, profile] of profiles) addProfile(all, name, profile);
    return all;
  }
}

/** Of the store's sorted tables. */
export async function tableNames(storage: Storage): Promise<string[]> {
  return (await (await import('../../io/table-path.js')).tablesOf(storage)).list();
}

/** Whether a statement failed because a sample gave the wrong idea of a file. */
export const isMisfit = (error: unknown): boolean => errorCode(error) === 'WRONG_INFERENCE';

function collectRelations(node: unknown, ctes: readonly string[], found: Set<ast.Relation>, seen: Set<object>): void {
  if (typeof node !== 'object' || node === null || seen.has(node)) return;
  seen.add(node);
  const part = node as ast.Relation | ast.Query | ast.Literal;
  if (part.kind === 'literal') return;
  if (part.kind === 'path' || (part.kind === 'table' && !ctes.some((name) => sameName(name, part.name.text))))
    found.add(part);
  const visible = [...ctes];
  for (const { name, query } of (part.kind === 'query' && part.ctes) || []) {
    collectRelations(query, visible, found, seen);
    visible.push(name.text);
  }
  for (const child of Object.values(node)) collectRelations(child, visible, found, seen);
}

/** Makes one column of `id` in one file and `ID` in another. */
function withOneSpelling(profiles: Profiles, { formats, headers }: Sample): Profiles {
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
  return typed.every(({ name, type }) => fitsText(name, type)) && typed.some(({ name }) => !/^(19|20)\d\d$/.test(name));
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
