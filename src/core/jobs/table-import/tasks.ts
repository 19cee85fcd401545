// The tasks of an import, as they run in a worker.
import { KIB, MIB } from '../../base/units.js';
import { nodeDisk } from '../../disk/node-disk.js';
import type { Task } from '../../engine/task.js';
import type { BadRow, Layout } from '../../formats/format.js';
import { readBatches } from '../../formats/formats.js';
import { CR, LF } from '../../formats/text/text-file.js';
import type { InputFile } from '../../io/inputs.js';
import { openDataFile } from '../../io/read-rows.js';
import { type Piece, type Split, storedBytes } from '../../io/splits.js';
import { RecordBuilder } from '../../shuffle/records.js';
import type { LoadTicket } from '../../table/bulk-load.js';
import type { Naming } from '../../table/records.js';
import type { Schema } from '../../table/schema.js';
import { type KeySample, KeySampler, rangePartitionerOf } from '../total-order.js';
import { EXPLAINED_REJECTS, type Rejects } from './rejects.js';
import { RowEncoder } from './row-encoder.js';
import { type LoadResult, RowLoader } from './row-loader.js';

export interface ImportFile extends InputFile {
  layout: Layout;
  naming: Naming;
  /** Its place among the import's files. */
  number: number;
}

export interface ReadArgs {
  schema: Schema;
  timestamp: number;
  /** How the paths of scratch files for bad rows begin. Without it, a task stops at its first bad row. */
  rejectsPrefix: string | undefined;
  /** One bucket, the ranges that are the stage's input, or set aside and sampled until the ranges are known. */
  destination: 'one' | 'ranges' | 'sampler';
}

export interface ReadResult extends Partial<KeySample> {
  records: number;
  rejects: Rejects[];
  families: string[];
}

/** Sampling reads a window of rows here and there. Finding where a row of CSV begins is what costs. */
const WINDOW_BYTES = 32 * KIB;
const MIN_WINDOWS = 16;
const BYTES_PER_WINDOW = 8 * MIB;

export async function read(task: Task, args: ReadArgs): Promise<ReadResult> {
  const { destination, rejectsPrefix } = args;
  const shuffle = task.shuffle(destination === 'ranges' ? rangePartitionerOf(task, 0) : undefined);
  const sampler = destination === 'sampler' ? new KeySampler(task.count) : undefined;
  const builder = new RecordBuilder(sampler?.before(shuffle) ?? shuffle);
  const all: Rejects[] = [];
  let records = 0;
  for (const [i, piece] of (task.split as Split).entries()) {
    const path = rejectsPrefix && `${rejectsPrefix}-${task.index}-${task.attempt}-${i}`;
    const rejects: Rejects = { file: (piece.file as ImportFile).number, count: 0, first: [], path };
    let savedBytes = 0;
    for await (const { taken, bad } of encode(task, piece, args, builder)) {
      records += taken;
      if (bad.length === 0) continue;
      if (rejects.count === 0) all.push(rejects);
      rejects.count += bad.length;
      const explained = bad.slice(0, EXPLAINED_REJECTS - rejects.first.length);
      rejects.first.push(...explained.map(({ position, reason, remedy }) => ({ position, reason, remedy })));
      if (path === undefined) break;
      savedBytes += save(bad, path, savedBytes);
    }
    if (all.length > 0 && path === undefined) break;
  }
  builder.flush();
  return { ...sampler?.finish(), records, rejects: all, families: args.schema.families.map(({ name }) => name) };
}

export async function sample(task: Task, args: ReadArgs & { jobBytes: number }): Promise<KeySample> {
  const split = task.split as Split;
  const sampler = new KeySampler(task.count);
  const builder = new RecordBuilder(sampler);
  const stepBytes = Math.floor(Math.min(BYTES_PER_WINDOW, args.jobBytes / MIN_WINDOWS));
  for (const { file, start, end } of split) {
    for (let from = start; from < end; from += stepBytes) {
      const window = { file, start: from, end: Math.min(end, from + WINDOW_BYTES) };
      for await (const _ of encode(task, window, args, builder));
    }
  }
  builder.flush();
  return sampler.finish(storedBytes(split));
}

export function load(task: Task, ticket: LoadTicket): Promise<LoadResult> {
  const maxHeldBytes = Math.min(task.memoryBytes / 4, 64 * MIB);
  return new RowLoader(ticket, maxHeldBytes, (message) => task.warn(message)).load(task.read());
}

/** For each batch, how many rows were taken, and those that were not, in the order of the file. */
async function* encode(task: Task, piece: Piece, { schema, timestamp }: ReadArgs, builder: RecordBuilder) {
  const { layout, naming } = piece.file as ImportFile;
  const encoder = new RowEncoder(builder, schema, naming, timestamp, layout);
  const bad: BadRow[] = [];
  const onBadRow = (row: BadRow): void => void bad.push(row);
  const outcome = (taken: number) => ({ taken, bad: bad.splice(0).sort((a, b) => a.position - b.position) });
  const data = await openDataFile(piece.file, task);
  try {
    for await (const batch of readBatches(data, layout, piece, { onBadRow, numbersAsWritten: true }))
      yield outcome(encoder.add(batch, onBadRow));
    yield outcome(0);
  } finally {
    data.close();
  }
}

/** Returns how many bytes it wrote. */
function save(rows: readonly BadRow[], path: string, position: number): number {
  const ended = ({ source }: BadRow): Uint8Array[] =>
    [LF, CR].includes(source.at(-1)!) ? [source] : [source, Buffer.of(LF)];
  const bytes = Buffer.concat(rows.flatMap(ended));
  const file = nodeDisk.open(path, 'ensure');
  try {
    file.write(bytes, position);
  } finally {
    file.close();
  }
  return bytes.length;
}
