// The writing side of a shuffle that is sorted on the map side, with a short cut for jobs that count. While all values
// are the same, keys are tallied in a table that stays in the processor's cache. If they outgrow it, they are scattered
// unsorted with their counts, and readers add those up: a key is then sorted once, and not once for each task.
import { MIB } from '../base/units.js';
import type { Partitioner } from './partitioner.js';
import { RecordBuilder, type RecordSink, type Records } from './records.js';
import type { Run, SpillFile } from './spill-file.js';
import { TallyBuffer } from './tally-buffer.js';
import { compareKeys } from './wide-bytes.js';
import { type Buffering, type Combine, hardlyRepeats, ShuffleWriter, spillRun } from './writer.js';

const TALLY_BYTES = 4 * MIB;

interface Outlet {
  writer: ShuffleWriter;
  out: RecordBuilder;
}

export class TallyWriter implements RecordSink {
  records = 0;
  private readonly runs: Run[] = [];
  private readonly tally: TallyBuffer;
  /** What the tally overflowed into, if it has. */
  private overflow: Outlet | undefined;
  /** What takes all records once the tally is given up. */
  private successor: Outlet | undefined;
  /** Since the tally was last empty, or a cache, which holds back the keys that repeat most, was last heard from. */
  private trial = { groups: 0, records: 0 };

  constructor(
    private readonly region: Buffer,
    private readonly partitioner: Partitioner,
    private readonly file: () => SpillFile,
    private readonly combine?: Combine,
  ) {
    this.tally = new TallyBuffer(region.subarray(0, Math.min(TALLY_BYTES, (region.length >> 1) & ~7)), partitioner, 0);
  }

  add(records: Records): void {
    const { tally } = this;
    // Most jobs' values differ from the start, which should not cost them a run.
    if (this.records === 0 && valuesDiffer(records)) this.giveUp('group');
    this.records += records.isCounted ? records.countWithRepeats() : records.count;
    if (records.isCounted) this.trial = { groups: 0, records: 0 };
    // Keys that outgrew both the cache and the tally would only pass through the tally again.
    if (records.isCounted && this.overflow && !this.successor) {
      this.overflow.writer.add(records);
      return;
    }
    let next = 0;
    while (!this.successor && next < records.count) {
      const from = next;
      const { groups } = tally;
      next = tally.add(records, from);
      this.trial.groups += tally.groups - groups;
      this.trial.records += next - from;
      if (next < records.count && !tally.suits(records, next)) this.giveUp('group');
      else if (hardlyRepeats(this.trial.groups, this.trial.records)) this.giveUp('sort');
      else if (next === from) this.pour();
    }
    if (!this.successor) return;
    if (records.isCounted) spellOut(records, next, this.successor.out);
    else this.successor.writer.add(records, next);
  }

  /** Spills what is left, and returns the runs in the order they were written. */
  finish(): Run[] {
    if (!this.successor) this.spill();
    return [...this.runs, ...(this.successor?.writer.finish() ?? [])];
  }

  private giveUp(buffering: 'group' | 'sort'): void {
    this.spill();
    this.successor = this.outlet(this.region, buffering);
  }

  private outlet(region: Buffer, buffering: Buffering): Outlet {
    const writer = new ShuffleWriter(region, this.partitioner, buffering, this.file, this.combine);
    return { writer, out: new RecordBuilder(writer) };
  }

  private pour(): void {
    this.overflow ??= this.outlet(this.region.subarray(this.tally.region.length), 'scatter');
    this.tally.pour(this.overflow.out);
    this.trial = { groups: 0, records: 0 };
  }

  private spill(): void {
    if (this.overflow) {
      this.pour();
      for (const run of this.overflow.writer.finish()) this.runs.push({ ...run, isTally: true });
    } else if (!this.tally.isEmpty) {
      this.runs.push(spillRun(this.tally, this.file(), this.partitioner.buckets, this.combine));
    }
  }
}

/** Writes each record from number `from` on as often as it is repeated. */
function spellOut({ view, bounds, repeats, count }: Records, from: number, out: RecordBuilder): void {
  for (let i = from; i < count; i++) {
    const [start, keyEnd, end] = [bounds[3 * i]!, bounds[3 * i + 1]!, bounds[3 * i + 2]!];
    for (let left = repeats[i]!; left >= 0; left--) out.appendRecord(view, start, keyEnd, keyEnd, end);
  }
  out.flush();
}

function valuesDiffer({ view, bounds, count }: Records): boolean {
  for (let i = 3; i < 3 * count; i += 3) {
    if (compareKeys(view, bounds[1]!, bounds[2]!, view, bounds[i + 1]!, bounds[i + 2]!) !== 0) return true;
  }
  return false;
}
