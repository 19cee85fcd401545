// Where the pairs that a job's functions emit can go.
import { decodeText } from '../../formats/text/lossless.js';
import { PrefixPartitioner } from '../../shuffle/partitioner.js';
import { BadValueError } from '../codec/bad-value.js';
import { writeKey } from '../codec/keys.js';
import type { JobContext } from '../define.js';
import type { PairWriter } from './pair-writer.js';

export type Emitters = Pick<JobContext, 'emit' | 'emitText'>;

export function toBatch(batch: unknown[]): Emitters {
  return withText((key, value) => void batch.push([key, value]));
}

export function toShuffle(pairs: PairWriter): Emitters {
  return {
    emit: (key, value) => pairs.write(key, value),
    emitText: (bytes, start, end, value) => pairs.writeText(bytes, start, end, value),
  };
}

export function toPartitions(pairs: PairWriter, partitionOf: (key: unknown) => number, partitions: number): Emitters {
  const { out } = pairs;
  return withText((key, value) => {
    const partition = partitionOf(key);
    if (!Number.isInteger(partition) || partition < 0 || partition >= partitions) {
      throw new BadValueError(partition, `\`partition\` must return a whole number from 0 to ${partitions - 1}`);
    }
    out.reserve(PrefixPartitioner.PREFIX_BYTES);
    out.position = out.bytes.writeInt32BE(partition, out.position);
    writeKey(out, key);
    pairs.endWith(value);
  });
}

function withText(emit: Emitters['emit']): Emitters {
  return { emit, emitText: (bytes, start, end, value) => emit(decodeText(bytes, start, end), value) };
}
