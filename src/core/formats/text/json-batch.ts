import { copyWord, viewOf } from '../../base/bytes.js';
import { KIB } from '../../base/units.js';
import type { BadRow, RowBatch } from '../format.js';
import type { Row, Value } from '../values.js';
import type { JsonScanner } from './json-scanner.js';
import { CLOSE_ARRAY, COMMA, NULL, OPEN_ARRAY } from './json-tokens.js';
import type { Lines } from './lines.js';

/** Lines of JSON are long, so a batch worth its overhead needs more bytes than one of CSV. */
export const SCAN_BYTES = 256 * KIB;

const usualList = Buffer.allocUnsafeSlow(2 * SCAN_BYTES);

/** The lines that a scanner has just checked, with no value made until one is asked for. */
export class JsonBatch implements RowBatch {
  readonly length: number;
  /** What the scanner's bounds are offsets in. */
  readonly bytes: Buffer;

  constructor(
    private readonly lines: Lines,
    readonly scanner: JsonScanner,
    private readonly parse: (text: string) => Value,
  ) {
    this.length = scanner.rows;
    this.bytes = Buffer.from(lines.bytes.buffer, 0, lines.bytes.byteOffset + lines.bytes.length);
  }

  /** Gives a wanted member of rows, in their order. Once it has been asked for many, it parses all the rest at once. */
  parserOf(name: string): (row: number) => Value {
    const { bytes, scanner } = this;
    const place = 2 * scanner.slotOf(name);
    let all: Value[] | undefined;
    let asked = 0;
    return (row) => {
      if (all) return all[row]!;
      const start = scanner.bounds[row * scanner.stride + place]!;
      const end = scanner.bounds[row * scanner.stride + place + 1]!;
      if (end === 0 || bytes[start] === (NULL & 0xff)) return null;
      if (++asked > 2 + row / 4) all = this.column(name);
      return this.parse(bytes.toString('utf8', start, end));
    };
  }

  /** Its texts are put side by side and parsed as one array, which costs much less than a call for each. */
  column(name: string): Value[] {
    const { bounds, stride } = this.scanner;
    const slot = this.scanner.slotOf(name);
    if (slot < 0) return new Array<Value>(this.length).fill(null);
    const room = this.lines.bytes.length + 5 * this.length + 9;
    const list = room <= usualList.length ? usualList : Buffer.allocUnsafe(room);
    const source = new DataView(this.bytes.buffer);
    const end = gather(source, bounds.subarray(2 * slot), stride, this.length, viewOf(list));
    return this.parse(list.toString('utf8', 0, end)) as Value[];
  }

  rows(): Row[] {
    return Array.from({ length: this.length }, (_, row) => this.parse(this.lineOf(row).toString()) as Row);
  }

  reject(row: number, reason: string): BadRow {
    const line = this.lineOf(row);
    const position = this.lines.offset + line.byteOffset - this.lines.bytes.byteOffset;
    return { position, reason, source: Buffer.from(line) };
  }

  private lineOf(row: number): Buffer {
    const { bounds, stride } = this.scanner;
    return this.bytes.subarray(bounds[(row + 1) * stride - 2], bounds[(row + 1) * stride - 1]);
  }
}

/** Writes an array of one member of each row, and returns its length. It copies whole words, so both views need slack. */
function gather(source: DataView, bounds: Int32Array, stride: number, rows: number, list: DataView): number {
  list.setUint8(0, OPEN_ARRAY);
  let to = 1;
  for (let row = 0; row < rows; row++) {
    const start = bounds[row * stride]!;
    const length = bounds[row * stride + 1]! - start;
    if (row > 0) list.setUint8(to++, COMMA);
    for (let i = 0; i < length; i += 8) copyWord(source, start + i, list, to + i);
    if (length === 0) list.setInt32(to, NULL, true);
    to += length || 4;
  }
  list.setUint8(to, CLOSE_ARRAY);
  return to + 1;
}
