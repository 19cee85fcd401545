// A KeySpec at work in a task: how lines become records and come back, and where each goes.
import { KIB } from '../../base/units.js';
import type { Lines } from '../../formats/lines.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import { HashPartitioner, type Partitioner } from '../../shuffle/partitioner.js';
import { type RecordSink, Records } from '../../shuffle/records.js';
import { Fields } from '../keys/fields.js';
import { KeyedLineCursor, KeyedLineSink } from '../keys/keyed-lines.js';
import { SortFieldWriter, skipFields, terminatorsOf } from '../keys/sort-fields.js';
import type { KeySpec } from './key-spec.js';
import { keyText, lineParser } from './line-records.js';

export interface LineKeys {
  parser(sink: RecordSink): (lines: Lines) => void;
  /** Turns the records that a parser made back into lines. */
  cursor(records: RecordCursor): RecordCursor;
  /** Spells the key of such a cursor's line. */
  label(lines: RecordCursor): string;
  hashPartitioner(partitions: number): Partitioner;
  /** Shows `sampler` the part of each key that a bound may be made of. */
  sampling(sampler: RecordSink): RecordSink;
}

export function lineKeysOf(spec: KeySpec): LineKeys {
  if (spec.sortKeys.length > 0) return fieldKeys(spec);
  return {
    parser: (sink) => lineParser(sink, spec.separator.charCodeAt(0)),
    cursor: (records) => records,
    label: keyText,
    hashPartitioner: (partitions) => new HashPartitioner(partitions),
    sampling: (sampler) => sampler,
  };
}

function fieldKeys({ separator, sortKeys: keys, groupKeys }: KeySpec): LineKeys {
  const group = keys.slice(0, groupKeys);
  const terminators = terminatorsOf(group);
  const fields = new Fields(separator, group, false);
  const groups = new Records();
  return {
    parser: (sink) =>
      lineParser(new KeyedLineSink(sink, new SortFieldWriter({ separator, keys, asHadoop: false }), 'line')),
    cursor: (records) => new KeyedLineCursor(records, terminators),
    label({ bytes, view, valueStart, valueEnd }) {
      fields.cut(view, valueStart, Math.min(valueEnd - 1, valueStart + KIB * KIB));
      return group.map((key) => bytes.toString('utf8', fields.startOf(key), fields.endOf(key))).join(separator);
    },
    hashPartitioner(buckets) {
      const hash = new HashPartitioner(buckets);
      if (buckets === 1) return hash;
      return {
        buckets,
        bucketOf: (view, start, end) => hash.bucketOf(view, start, skipFields(terminators, view, start, end)),
      };
    },
    sampling: (sampler) => ({
      add({ bytes, view, bounds, count }) {
        groups.use(bytes);
        groups.count = count;
        groups.bounds.set(bounds);
        for (let i = 0; i < 3 * count; i += 3)
          groups.bounds[i + 1] = skipFields(terminators, view, bounds[i]!, bounds[i + 1]!);
        sampler.add(groups);
      },
    }),
  };
}
