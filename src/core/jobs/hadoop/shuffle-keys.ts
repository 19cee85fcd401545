// Where Hadoop's order or its combiner needs it, pairs travel as keyed lines, under this key:
//
// | partition, big-endian u32, if there are several | the sort fields, or else the pair's key |

import { RecordCursor } from '../../shuffle/cursor.js';
import type { Partitioner } from '../../shuffle/partitioner.js';
import { PrefixPartitioner } from '../../shuffle/partitioner.js';
import type { RecordBuilder, RecordSink } from '../../shuffle/records.js';
import { KeyedLineCursor, KeyedLineSink, type KeyWriter } from '../keys/keyed-lines.js';
import { SortFieldWriter } from '../keys/sort-fields.js';
import { partitionerOf } from './partitioners.js';
import type { ShuffleLayout } from './spec.js';

export class ShuffleKeys implements KeyWriter {
  /** For the shuffle. */
  readonly partitioner: Partitioner;
  /** While it is set, every pair goes there. A combiner's output stays in the partition of its input. */
  fixedPartition: number | undefined;
  private readonly byKey: Partitioner;
  private readonly fields: SortFieldWriter | undefined;
  private readonly hasPrefix: boolean;

  constructor(private readonly layout: ShuffleLayout) {
    const { partitions, partitioning, order, isKeyed } = layout;
    this.hasPrefix = isKeyed && partitions > 1;
    this.byKey = partitionerOf(partitioning, partitions);
    this.partitioner = this.hasPrefix ? new PrefixPartitioner(partitions) : this.byKey;
    this.fields = order.keys.length > 0 ? new SortFieldWriter({ ...order, asHadoop: true }) : undefined;
  }

  /** Takes pairs. */
  sink(next: RecordSink): RecordSink {
    return this.layout.isKeyed ? new KeyedLineSink(next, this, 'key') : next;
  }

  /** Gives them back. */
  cursor(records: RecordCursor): RecordCursor {
    return this.layout.isKeyed ? new KeyedLineCursor(records) : records;
  }

  /** The pairs of each partition that has any. Each cursor is dropped when the next is asked for. */
  *partitions(sorted: RecordCursor): Generator<RecordCursor> {
    const cursor = new PartitionCursor(sorted, this.hasPrefix);
    while (cursor.nextPartition()) {
      if (this.hasPrefix) this.fixedPartition = cursor.partition;
      yield this.cursor(cursor);
    }
  }

  write(view: DataView, start: number, end: number, builder: RecordBuilder): void {
    if (this.hasPrefix) {
      builder.reserve(PrefixPartitioner.PREFIX_BYTES);
      builder.view.setInt32(builder.position, this.fixedPartition ?? this.byKey.bucketOf(view, start, end));
      builder.position += PrefixPartitioner.PREFIX_BYTES;
    }
    if (this.fields) this.fields.write(view, start, end, builder);
    else builder.append(view, start, end);
  }
}

/** Stops at the end of each partition. Without prefixes, all records are in one. */
class PartitionCursor extends RecordCursor {
  partition = -1;
  /** Set when `records` is at one that has not been handed out, or at its end. */
  private ahead: 'record' | 'end' | undefined;

  constructor(
    private readonly records: RecordCursor,
    private readonly hasPrefix: boolean,
  ) {
    super();
  }

  nextPartition(): boolean {
    while (this.advance());
    if (this.ahead === 'record') this.partition = this.partitionAhead();
    this.repeats = 0;
    return this.ahead === 'record';
  }

  advance(): boolean {
    this.ahead ??= this.records.advance() ? 'record' : 'end';
    if (this.ahead === 'end' || this.partitionAhead() !== this.partition) return false;
    this.pointAt(this.records);
    this.ahead = undefined;
    return true;
  }

  private partitionAhead(): number {
    return this.hasPrefix ? this.records.view.getInt32(this.records.keyStart) : 0;
  }
}
