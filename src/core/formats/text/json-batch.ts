import type { BadRow, RowBatch } from '../format.js';
import type { Row, Value } from '../values.js';
import type { JsonScanner } from './json-scanner.js';
import { QUOTE } from './json-tokens.js';
import type { Lines } from './lines.js';
import { StringCutter } from './string-cutter.js';

/** The lines that a scanner has just checked, with no value made until one is asked for. */
export class JsonBatch implements RowBatch {
  readonly length: number;
  /** What the scanner's bounds are offsets in. */
  readonly bytes: Buffer;
  private readonly hasEscapes: boolean;
  private strings: StringCutter | undefined;

  constructor(
    private readonly lines: Lines,
    readonly scanner: JsonScanner,
    private readonly parse: (text: string) => Value,
  ) {
    this.length = scanner.rows;
    this.bytes = Buffer.from(lines.bytes.buffer, 0, lines.bytes.byteOffset + lines.bytes.length);
    this.hasEscapes = lines.bytes.includes('\\');
  }

  /** Of the text between a pair of bounds. */
  valueAt(start: number, end: number): Value {
    const first = this.bytes[start];
    if (end === 0 || first === 0x6e) return null;
    if (first === 0x74 || first === 0x66) return first === 0x74;
    this.strings ??= new StringCutter(this.bytes);
    if (first === QUOTE) {
      const text = this.strings.cut(start + 1, end - 1);
      return this.hasEscapes && text.includes('\\') ? JSON.parse(this.strings.cut(start, end)) : text;
    }
    return this.parse(this.strings.cut(start, end));
  }

  column(name: string): Value[] {
    const { bounds, stride } = this.scanner;
    const slot = this.scanner.slotOf(name);
    const values = new Array<Value>(this.length).fill(null);
    for (let row = 0, i = 2 * slot; slot >= 0 && row < values.length; row++, i += stride)
      values[row] = this.valueAt(bounds[i]!, bounds[i + 1]!);
    return values;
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
