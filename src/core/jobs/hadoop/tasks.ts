// The tasks of a Hadoop Streaming job, as they run in a worker.
import { join } from 'node:path';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { makeLink } from '../../disk/streams.js';
import { ENGINE_GROUP } from '../../engine/counters.js';
import type { Task } from '../../engine/task.js';
import type { ByteSource } from '../../io/file-system.js';
import { shippedPath } from '../../io/shipped.js';
import type { Piece, Split } from '../../io/splits.js';
import { RecordCursor } from '../../shuffle/cursor.js';
import type { RecordSink, Records } from '../../shuffle/records.js';
import { KeyTally } from '../heavy-keys.js';
import { withTaskEnvironment } from '../scripts/environment.js';
import { runScript } from '../scripts/run-script.js';
import { keyText, linesOf } from '../streaming/line-records.js';
import { bytesOf, counted, reportTally, writeOutput } from '../streaming/task-steps.js';
import { aggregate } from './aggregate.js';
import { selectFields } from './field-selection.js';
import { bytesOfBatch, cutLines, type Pairs, PairWriter, respell, textsOfBatch, textsOfCursor } from './pairs.js';
import { inputLines, offsetPairs } from './read-pairs.js';
import { ShuffleKeys } from './shuffle-keys.js';
import type { Command, FieldSelection, MapArgs, OutputFormat, ReduceArgs, Reducer, ShuffleLayout } from './spec.js';

const NOTHING = Buffer.alloc(0);

export async function map(task: Task, args: MapArgs): Promise<void> {
  const { mapper, combiner, shuffle: layout, shipped } = args;
  if (task.replay === 'input') return writeOutput(task, mapperInput(task, args), undefined);
  const pairs =
    mapper.kind === 'command' ? runCommand(task, mapper, shipped, mapperInput(task, args)) : mapByClass(task, args);
  if (layout === undefined || (task.replay && !combiner)) return writePairs(task, pairs, args.output);

  const keys = new ShuffleKeys(layout);
  if (combiner === undefined) return pour(pairs, layout, keys.sink(task.shuffle(keys.partitioner)));
  const sorter = task.sorter('group');
  await pour(pairs, layout, keys.sink(sorter));
  task.addToCounter(ENGINE_GROUP, 'Combine input records', sorter.records);
  const separator = Buffer.from(layout.separator);
  async function* batches(): AsyncGenerator<Records> {
    for (const cursor of keys.partitions(sorter.sorted())) {
      yield* respell(
        reducePairs(task, combiner!, 'combiner', cursor, separator, shipped, new KeyTally(keyText)),
        separator,
      );
    }
  }
  const combined = { batches: batches(), separator };
  await (task.replay
    ? writePairs(task, combined, args.output)
    : pour(combined, layout, keys.sink(task.shuffle(keys.partitioner))));
}

export async function reduce(task: Task, { reducer, shuffle: layout, shipped, output }: ReduceArgs): Promise<void> {
  const tally = new KeyTally(keyText);
  const cursor = new ShuffleKeys(layout).cursor(task.read());
  if (task.replay === 'input') return writeOutput(task, linesOf(cursor, tally), undefined);
  const pairs = reducePairs(task, reducer, 'reducer', cursor, Buffer.from(layout.separator), shipped, tally);
  // Hadoop starts a reducer that gets no records, and throws away what it prints.
  await writePairs(task, task.inputBytes() > 0 ? pairs : { ...pairs, batches: discarded(pairs.batches) }, output);
  reportTally(task, tally);
}

const pieceOf = (task: Task): Piece => (task.split as Split)[0]!;

function inputPairs(task: Task, { input: { separator } }: MapArgs): Pairs {
  const piece = pieceOf(task);
  const pairs =
    separator === undefined ? offsetPairs(piece, task) : cutLines(inputLines(piece, task), Buffer.of(separator), 1);
  return { ...pairs, batches: countedBatches(task, pairs.batches, 'Map input records') };
}

function mapperInput(task: Task, args: MapArgs): ByteSource {
  const { mapper, input } = args;
  if (input.ignoresKey && input.separator === undefined) {
    return bytesOf(counted(task, inputLines(pieceOf(task), task), 'Map input records'));
  }
  const separator = input.ignoresKey ? NOTHING : Buffer.from(mapper.kind === 'command' ? mapper.inputSeparator : '\t');
  return bytesOfBatches(respell(inputPairs(task, args), separator, { dropKeys: input.ignoresKey }));
}

function mapByClass(task: Task, args: MapArgs): Pairs {
  const { mapper, input } = args;
  const { batches, separator } = inputPairs(task, args);
  if (mapper.kind !== 'field-selection') return { batches, separator };
  const recordOf = (key: string, value: string): string => (input.ignoresKey ? value : key + value);
  async function* selected(selection: FieldSelection): AsyncGenerator<Records> {
    const writer = new PairWriter(separator);
    for await (const batch of batches)
      yield* writer.fromTexts(selectFields(textsOfBatch(batch, separator), selection, recordOf));
  }
  return { batches: selected(mapper), separator };
}

function reducePairs(
  task: Task,
  reducer: Reducer,
  role: 'combiner' | 'reducer',
  sorted: RecordCursor,
  separator: Buffer,
  shipped: string,
  tally: KeyTally,
): Pairs {
  if (reducer.kind === 'command') return runCommand(task, reducer, shipped, linesOf(sorted, tally));
  const cursor = new TallyingCursor(sorted, tally);
  const writer = new PairWriter(separator);
  if (reducer.kind === 'identity') return { batches: writer.fromCursor(cursor, separator.length), separator };
  const texts = textsOfCursor(cursor, separator);
  const reduced =
    reducer.kind === 'aggregate'
      ? aggregate(texts, role)
      : selectFields(texts, reducer, (key, value) => key + reducer.separator + value);
  return { batches: writer.fromTexts(reduced), separator };
}

/** In a directory of the attempt's own, which links to the shipped files. */
function runCommand(task: Task, { script, output }: Command, shipped: string, input: ByteSource): Pairs {
  const directory = join(task.directory(), 'work');
  if (!disk.stat(directory)) {
    disk.makeDirectory(directory);
    const from = shippedPath(shipped);
    for (const { name } of disk.list(from)) makeLink(join(from, name), join(directory, name));
  }
  const lines = runScript(task, { ...withTaskEnvironment(script, task), directory }, input);
  return cutLines(lines, Buffer.from(output.separator), output.fields);
}

async function pour(pairs: Pairs, { separator }: ShuffleLayout, sink: RecordSink): Promise<void> {
  for await (const batch of respell(pairs, Buffer.from(separator))) sink.add(batch);
}

async function writePairs(task: Task, pairs: Pairs, { kind, separator, codec, isLazy }: OutputFormat): Promise<void> {
  const batches = countedBatches(task, respell(pairs, Buffer.from(separator)), 'Output records');
  const pieces = bytesOfBatches(kind === 'null' ? discarded(batches) : batches);
  const first = await pieces.next();
  if (first.done && (isLazy || kind === 'null')) return;
  async function* all(): AsyncGenerator<Buffer> {
    if (!first.done) yield first.value;
    yield* pieces;
  }
  await writeOutput(task, all(), codec);
}

async function* bytesOfBatches(batches: AsyncIterable<Records>): AsyncGenerator<Buffer> {
  for await (const batch of batches) yield bytesOfBatch(batch);
}

async function* countedBatches(task: Task, batches: Pairs['batches'], counter: string): AsyncGenerator<Records> {
  task.addToCounter(ENGINE_GROUP, counter, 0);
  for await (const batch of batches) {
    task.addToCounter(ENGINE_GROUP, counter, batch.count);
    yield batch;
  }
}

// biome-ignore lint/correctness/useYield: it runs the batches' source to its end, and gives none of them
async function* discarded(batches: Pairs['batches']): AsyncGenerator<Records> {
  for await (const _ of batches);
}

class TallyingCursor extends RecordCursor {
  constructor(
    private readonly records: RecordCursor,
    private readonly tally: KeyTally,
  ) {
    super();
  }

  advance(): boolean {
    if (!this.records.advance()) return false;
    this.pointAt(this.records);
    this.tally.add(this, this.repeats + 1);
    return true;
  }
}
