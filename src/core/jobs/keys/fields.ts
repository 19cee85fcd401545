// The fields of a line, and the stretches of them that `sort -k` can name.
import { SengiError } from '../../base/errors.js';

/** Fields and bytes are counted from 1. A `lastField` of 0 is the end of the text, and a `lastByte` of 0 the field's. */
export interface FieldRange {
  firstField: number;
  firstByte: number;
  lastField: number;
  lastByte: number;
}

export interface SortKey extends FieldRange {
  numeric: boolean;
  reverse: boolean;
}

const MAX_FIELD = 100_000;

export function wholeFields(firstField: number, lastField: number): SortKey {
  if (Math.max(firstField, lastField) > MAX_FIELD) {
    throw new SengiError('USAGE', `fields are numbered up to ${MAX_FIELD}`);
  }
  return { firstField, firstByte: 1, lastField, lastByte: 0, numeric: false, reverse: false };
}

/** Finds a separator of one or more bytes. */
export class Separator {
  readonly length: number;
  private readonly first: number;

  constructor(private readonly bytes: Uint8Array) {
    this.length = this.bytes.length;
    this.first = this.bytes[0]!;
  }

  /** Where it first occurs from `start`, or `end`. */
  find(view: DataView, start: number, end: number): number {
    const { first, length } = this;
    if (length === 0) return start;
    for (let position = start; position + length <= end; position++) {
      if (view.getUint8(position) === first && (length === 1 || this.isAt(view, position))) return position;
    }
    return end;
  }

  /** Where it occurs for the `count`th time, or `end`. */
  findNth(view: DataView, start: number, end: number, count: number): number {
    let position = this.find(view, start, end);
    for (let found = 1; found < count && position < end; found++)
      position = this.find(view, position + this.length, end);
    return position;
  }

  private isAt(view: DataView, position: number): boolean {
    for (let i = 1; i < this.length; i++) if (view.getUint8(position + i) !== this.bytes[i]) return false;
    return true;
  }
}

/** Cuts one text after another into as many fields as some ranges need. */
export class Fields {
  private readonly separator: Separator;
  private readonly stride: number;
  private readonly starts: Int32Array;
  private readonly ends: Int32Array;
  private count = 0;
  private end = 0;

  /** Hadoop steps over only one byte of a separator, so with a longer one its later fields drift. */
  constructor(separator: string, ranges: readonly FieldRange[], asHadoop: boolean) {
    this.separator = new Separator(Buffer.from(separator));
    this.stride = asHadoop ? 1 : this.separator.length;
    const needed = Math.max(0, ...ranges.flatMap((range) => [range.firstField, range.lastField]));
    this.starts = new Int32Array(needed);
    this.ends = new Int32Array(needed);
  }

  cut(view: DataView, start: number, end: number): void {
    const { separator, starts, ends } = this;
    let count = 0;
    for (let from = start, fieldStart = start; count < starts.length; ) {
      const found = separator.find(view, from, end);
      starts[count] = fieldStart;
      fieldStart += found - from;
      ends[count++] = fieldStart;
      if (found === end) break;
      fieldStart += separator.length;
      from = found + this.stride;
    }
    this.count = count;
    this.end = end;
  }

  /** The end of the text if the range lies beyond it. */
  startOf({ firstField, firstByte }: FieldRange): number {
    return firstField > this.count ? this.end : Math.min(this.end, this.starts[firstField - 1]! + firstByte - 1);
  }

  /** It may lie before the range's start. */
  endOf({ lastField, lastByte }: FieldRange): number {
    if (lastField === 0 || lastField > this.count) return this.end;
    return Math.min(this.end, lastByte === 0 ? this.ends[lastField - 1]! : this.starts[lastField - 1]! + lastByte);
  }
}
