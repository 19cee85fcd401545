// Where the pairs that a job's functions emit can go.
import { viewOf } from '../../base/bytes.js';
import { decodeText } from '../../formats/text/lossless.js';
import { PrefixPartitioner } from '../../shuffle/partitioner.js';
import type { RecordBuilder } from '../../shuffle/records.js';
import { SLACK_BYTES } from '../../shuffle/wide-bytes.js';
import { BadValueError } from '../codec/bad-value.js';
import { STRING, writeKey } from '../codec/keys.js';
import { writeValue } from '../codec/values.js';
import type { JobContext } from '../define.js';
import { MAX_TALLIED_BYTES, TextTally } from './text-tally.js';

export type Emitters = Pick<JobContext, 'emit' | 'countText'>;

/** `flush` sends on whatever is held back. */
export type ShuffleEmitters = Emitters & { flush(): void };

export function toBatch(batch: unknown[]): Emitters {
  return withText((key, value) => void batch.push([key, value]));
}

export function toShuffle(out: RecordBuilder): ShuffleEmitters {
  const emit: Emitters['emit'] = (key, value) => {
    writeKey(out, key);
    out.endKey();
    writeValue(out, value);
    out.endRecord();
  };
  /** For a key that is not empty, in memory that ends in slack. */
  const emitWide = (bytes: Buffer, view: DataView, start: number, end: number, value: unknown): void => {
    if (view.getUint8(start) <= STRING) {
      emit(decodeText(bytes, start, end), value);
      return;
    }
    out.append(view, start, end);
    out.endKey();
    writeValue(out, value);
    out.endRecord();
  };
  const source = new Source();
  let tally: TextTally | undefined;
  return {
    emit,
    countText(bytes, start, end) {
      tally ??= new TextTally(emitWide);
      if (!source.isWide(bytes, start, end)) emit(decodeText(bytes, start, end), 1);
      else if (end - start > MAX_TALLIED_BYTES) emitWide(bytes, source.view, start, end, 1);
      else tally.add(source.view, start, end - start);
    },
    flush() {
      tally?.flush();
      out.flush();
    },
  };
}

/** The buffer that keys were last taken from. */
class Source {
  view: DataView = viewOf(new Uint8Array());
  private bytes: Buffer | undefined;
  private wideEnd = 0;

  /** Whether the stretch can be read a word at a time, through `view`, without leaving the memory behind the buffer. */
  isWide(bytes: Buffer, start: number, end: number): boolean {
    if (bytes !== this.bytes) {
      this.bytes = bytes;
      this.view = viewOf(new Uint8Array(bytes.buffer, bytes.byteOffset));
      this.wideEnd = Math.min(bytes.length, this.view.byteLength - SLACK_BYTES);
    }
    return start >= 0 && start < end && end <= this.wideEnd;
  }
}

export function toPartitions(
  out: RecordBuilder,
  partitionOf: (key: unknown) => number,
  partitions: number,
): ShuffleEmitters {
  const { emit, flush } = toShuffle(out);
  const emitters = withText((key, value) => {
    const partition = partitionOf(key);
    if (!Number.isInteger(partition) || partition < 0 || partition >= partitions) {
      throw new BadValueError(partition, `\`partition\` must return a whole number from 0 to ${partitions - 1}`);
    }
    out.reserve(PrefixPartitioner.PREFIX_BYTES);
    out.position = out.bytes.writeInt32BE(partition, out.position);
    emit(key, value);
  });
  return { ...emitters, flush };
}

function withText(emit: Emitters['emit']): Emitters {
  return { emit, countText: (bytes, start, end) => emit(decodeText(bytes, start, end), 1) };
}
