// What the tasks of a Hadoop Streaming job are told. All of it is plain data.
import type { Codec } from '../../formats/compression.js';
import type { FieldRange, SortKey } from '../keys/fields.js';
import type { Script } from '../scripts/run-script.js';

/** The key of a line ends at its `fields`th separator. */
interface KeySplit {
  separator: string;
  fields: number;
}

export interface FieldSelection {
  kind: 'field-selection';
  separator: string;
  keyFields: number[];
  valueFields: number[];
  /** The value also takes every field from this one on. */
  restFrom: number | undefined;
}

export interface Command {
  kind: 'command';
  script: Script;
  /** What it reads between key and value, and how what it prints is cut. */
  inputSeparator: string;
  output: KeySplit;
}

export type Mapper = Command | FieldSelection | { kind: 'identity' };
export type Reducer = Mapper | { kind: 'aggregate' };

export type Partitioning =
  { kind: 'bytes' | 'offset' | 'string' } | { kind: 'fields'; separator: string; ranges: FieldRange[] };

export interface ShuffleLayout {
  partitions: number;
  partitioning: Partitioning;
  /** No keys means byte order. */
  order: { separator: string; keys: SortKey[] };
  /** Between key and value in the records. */
  separator: string;
  /** Whether records travel as keyed lines, under their partition and sort fields. */
  isKeyed: boolean;
}

export interface OutputFormat {
  kind: 'text' | 'null';
  separator: string;
  codec: Codec | undefined;
  /** A task without output writes no part. */
  isLazy: boolean;
}

interface TaskArgs {
  /** The directory of the shipped files. */
  shipped: string;
  output: OutputFormat;
}

export interface MapArgs extends TaskArgs {
  /** The key is a line's offset, unless there is a separator to cut lines at. */
  input: { separator: number | undefined; ignoresKey: boolean };
  mapper: Mapper;
  combiner: Reducer | undefined;
  shuffle: ShuffleLayout | undefined;
}

export interface ReduceArgs extends TaskArgs {
  reducer: Reducer;
  shuffle: ShuffleLayout;
}
