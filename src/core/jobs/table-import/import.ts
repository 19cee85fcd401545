// Loads files of rows into a table. One plan encodes the rows and scatters them by ranges of keys; if it met no bad
// row, a second sorts each range into SSTables, which one master record then adds to the table.
import { SengiError } from '../../base/errors.js';
import { formatCount, MIB } from '../../base/units.js';
import type { Job } from '../../engine/job.js';
import type { Stage } from '../../engine/plan.js';
import { headerNotes } from '../../formats/csv/header-notes.js';
import type { FormatOptions, Layout } from '../../formats/format.js';
import { inspect } from '../../formats/formats.js';
import { isSeekable } from '../../formats/text/text-file.js';
import { findInputs, type InputFile } from '../../io/inputs.js';
import type { FileLocation, Location } from '../../io/location.js';
import { estimatedBytes, planSplits, wholeFile } from '../../io/splits.js';
import { tablesOf } from '../../io/table-path.js';
import { BulkLoad } from '../../table/bulk-load.js';
import { type Naming, ROW_FIELD } from '../../table/records.js';
import { familyNamed, type Schema } from '../../table/schema.js';
import { splitTasks } from '../split-tasks.js';
import { boundsStage, defaultSortedParts, totalOrderStages } from '../total-order.js';
import { describeRejects, findRejectsFile, refuseFirstReject, saveRejects, withDataFile } from './rejects.js';
import { fieldColumns } from './row-encoder.js';
import type { LoadResult } from './row-loader.js';
import type { ImportFile, ReadArgs, ReadResult } from './tasks.js';

/** Less than this is sorted in one piece. */
const MIN_SAMPLED_BYTES = 2 * MIB;

export interface TableImport {
  table: string;
  inputs: readonly Location[];
  naming: Naming;
  format: FormatOptions;
  /** Takes the bad rows, the first of which otherwise fails the import. */
  rejects?: FileLocation | undefined;
  /** Removes every cell that the table had. */
  overwrite?: boolean | undefined;
  splitBytes?: number | undefined;
}

export interface ImportOutcome {
  /** How many were loaded. */
  records: number;
  rejected: number;
  /** Whether the import created the table. */
  isCreated: boolean;
}

/** A table that does not exist is created, with the families that the import names. */
export async function importTable(job: Job, spec: TableImport): Promise<ImportOutcome> {
  const { naming } = spec;
  const inputs = await findInputs(job.storage, spec.inputs);
  const rejectsFile = spec.rejects && (await findRejectsFile(job.storage, spec.rejects));
  const files: ImportFile[] = [];
  for (const file of inputs) if (file.size > 0) files.push(await inspected(job, file, spec, files.length));
  const newFamilies = naming.family === undefined ? [] : [naming.family];
  const load = await BulkLoad.start(await tablesOf(job.storage), spec.table, newFamilies);
  try {
    const { ticket } = load;
    const schema = { ...ticket.table, isOpen: !load.table };
    if (naming.family !== undefined) familyNamed(schema, naming.family);
    for (const file of files) checkFields(file, schema);

    const bytes = estimatedBytes(files.map(wholeFile));
    const partitions = defaultSortedParts(bytes / 2); // SSTables compress to about half.
    const rejectsPrefix = rejectsFile && job.storage.scratchPath('rejects');
    const args = { schema, timestamp: ticket.timestamp, rejectsPrefix };
    const stages = scatterStages(files, spec, args, bytes, partitions);
    await job.run(stages);
    const read = job.resultsOf('read') as ReadResult[];
    const rejects = read.flatMap((result) => result.rejects);
    if (!rejectsFile) await refuseFirstReject(job, files, rejects);

    const inputsOfLoad = [{ kind: 'partition', from: [stages.at(-1)!.id] }] as const;
    const code = { module: 'table-import', export: 'load', args: ticket };
    const loaded = (await job.run([{ id: 'load', code, tasks: partitions, inputs: inputsOfLoad }])) as LoadResult[];
    if (rejectsFile) await saveRejects(files, rejects, rejectsFile);
    for (const message of await describeRejects(job, files, rejects)) job.warn(message);
    warnOfRepeats(job, loaded);
    await load.attach(
      loaded.flatMap((result) => result.sstables),
      {
        replace: spec.overwrite,
        families: read.flatMap((result) => result.families),
        lastTimestamp: Math.max(...loaded.map((result) => result.lastTimestamp)),
      },
    );
    return {
      records: read.reduce((sum, { records }) => sum + records, 0),
      rejected: rejects.reduce((sum, { count }) => sum + count, 0),
      isCreated: !load.table,
    };
  } finally {
    await load.close();
  }
}

async function inspected(job: Job, file: InputFile, spec: TableImport, number: number): Promise<ImportFile> {
  // Without a key, it is what `export` wrote, in which every row is data.
  const footer = spec.format.footer ?? (spec.naming.key === undefined ? false : undefined);
  const layout = await withDataFile(job, file, (data) => inspect(data, { ...spec.format, footer }));
  // A key that the header names shows that it is one.
  for (const note of headerNotes(file.shown, layout, spec.format.names && 'give --no-header')) job.warn(note);
  const naming = { ...spec.naming, key: spec.naming.key && keyAsSpelled(spec.naming.key, layout) };
  return { ...file, codec: layout.codec, layout, naming, number };
}

/** `id` also finds a field `ID`, if that is the only one like it. */
function keyAsSpelled(key: string, { columns }: Layout): string {
  const alike = columns.filter(({ name }) => name.toLowerCase() === key.toLowerCase());
  return alike.length === 1 ? alike[0]!.name : key;
}

/** Refuses at once what would be wrong with every row. */
function checkFields({ shown, layout, naming }: ImportFile, schema: Schema): void {
  const fields = layout.columns.map(({ name }) => name);
  const { key = ROW_FIELD } = naming;
  if (fields.length > 0 && !fields.includes(key)) {
    const known = `${fields.slice(0, 30).join(', ')}${fields.length > 30 ? ', …' : ''}`;
    const missing =
      naming.key === undefined ? `say which field of ${shown} is the row key` : `${shown} has no "${key}"`;
    throw new SengiError('USAGE', missing, { remedy: `Give --key with one of: ${known}.` });
  }
  if (layout.format !== 'jsonl') fieldColumns(fields, structuredClone(schema), naming);
}

/** The last stage holds the rows, each partition a range of keys. */
function scatterStages(
  files: readonly ImportFile[],
  spec: TableImport,
  args: Omit<ReadArgs, 'destination'>,
  bytes: number,
  partitions: number,
): Stage[] {
  const splits = planSplits(files, spec);
  const read = (destination: ReadArgs['destination']): Stage => ({
    id: 'read',
    code: { module: 'table-import', export: 'read', args: { ...args, destination } satisfies ReadArgs },
    tasks: splitTasks(splits),
    shuffle: { partitions, sort: 'reduce' },
    keep: destination !== 'sampler',
  });
  if (bytes < MIN_SAMPLED_BYTES) return [read('one')];
  if (files.every(({ layout }) => isSeekable(layout) && layout.format !== 'parquet' && layout.format !== 'avro')) {
    const code = { module: 'table-import', export: 'sample', args: { ...args, jobBytes: bytes } };
    return [
      { id: 'sample', code, tasks: splitTasks(splits, 0) },
      boundsStage('bounds', ['sample'], partitions),
      { ...read('ranges'), inputs: [{ kind: 'results', from: ['bounds'] }] },
    ];
  }
  const source: Stage = { ...read('sampler'), shuffle: { partitions: 1, sort: 'none' } };
  const [bounds, scatter] = totalOrderStages([source], partitions);
  return [source, bounds!, { ...scatter!, keep: true }];
}

function warnOfRepeats(job: Job, loaded: readonly LoadResult[]): void {
  const count = loaded.reduce((sum, { repeatedKeys }) => sum + repeatedKeys, 0);
  if (count === 0) return;
  const { repeatedKey } = loaded.find(({ repeatedKeys }) => repeatedKeys > 0)!;
  const keys =
    count === 1 ? `the key "${repeatedKey}" comes` : `${formatCount(count)} keys, such as "${repeatedKey}", come`;
  job.warn(`${keys} more than once; reads show the last value, and --versions shows the earlier ones`);
}
