import { viewOf } from '../base/bytes.js';
import type { Block } from '../lsm/block.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf, valueSizeOf } from '../lsm/entry.js';
import { compareKeys } from '../lsm/keys.js';
import type { Bytes, Cell, Row } from './api.js';
import {
  decodeField,
  encodeColumn,
  fieldEnd,
  fieldText,
  plainFieldEnd,
  splitColumn,
  TIMESTAMP_BYTES,
  timestampOf,
} from './cell-key.js';
import { copyOut } from './copy-out.js';

/** A row that points at its cells where they lie, and decodes only what is asked for. */
export class StoredRow implements Row {
  /** For each cell, its block and then the offset of its entry. */
  private readonly places: (Block | number)[];
  private decoded: Cell[] | undefined;

  /** `rowSize` is that of the encoded row, with its zero. */
  constructor(
    block: Block,
    entry: number,
    readonly rowSize: number,
  ) {
    this.places = [block, entry];
  }

  add(block: Block, entry: number): void {
    this.places.push(block, entry);
  }

  get cellCount(): number {
    return this.places.length >> 1;
  }

  blockOf(cell: number): Block {
    return this.places[2 * cell] as Block;
  }

  entryOf(cell: number): number {
    return this.places[2 * cell + 1] as number;
  }

  get key(): Buffer {
    return fieldAt(this.blockOf(0), this.entryOf(0) + ENTRY_HEADER_BYTES);
  }

  get keyText(): string {
    return fieldText(this.blockOf(0).bytes, this.entryOf(0) + ENTRY_HEADER_BYTES);
  }

  get cells(): Cell[] {
    if (this.decoded) return this.decoded;
    this.decoded = [];
    for (let cell = 0; cell < this.cellCount; cell++) {
      const { bytes } = this.blockOf(cell);
      const familyStart = this.columnStartOf(cell);
      const family = familyAt(bytes, familyStart);
      const qualifier = fieldAt(this.blockOf(cell), familyStart + family.length + 1);
      this.decoded.push({ family, qualifier, timestamp: this.timestampAt(cell), value: this.valueAt(cell) });
    }
    return this.decoded;
  }

  value(column: Bytes): Buffer | undefined {
    const cell = this.find(column);
    return cell < 0 ? undefined : this.valueAt(cell);
  }

  text(column: Bytes): string | undefined {
    const cell = this.find(column);
    return cell < 0 ? undefined : this.textAt(cell);
  }

  toObject(): Record<string, string> {
    const object: Record<string, string> = {};
    for (let cell = 0; cell < this.cellCount; cell++) object[this.columnTextOf(cell)] ??= this.textAt(cell);
    return object;
  }

  toJSON(): Record<string, string> {
    return { row: this.keyText, ...this.toObject() };
  }

  [Symbol.for('nodejs.util.inspect.custom')](): Record<string, string> {
    return this.toJSON();
  }

  columnStartOf(cell: number): number {
    return this.entryOf(cell) + ENTRY_HEADER_BYTES + this.rowSize;
  }

  columnTextOf(cell: number): string {
    const { bytes, view } = this.blockOf(cell);
    const start = this.columnStartOf(cell);
    return `${familyAt(bytes, start)}:${fieldText(bytes, fieldEnd(view, start))}`;
  }

  /** `family:qualifier`. */
  columnAt(cell: number): Buffer {
    const { family, qualifier } = this.cells[cell]!;
    return Buffer.concat([Buffer.from(`${family}:`), qualifier]);
  }

  timestampAt(cell: number): number {
    const { view } = this.blockOf(cell);
    return timestampOf(view, keyEndOf(view, this.entryOf(cell)));
  }

  valueAt(cell: number): Buffer {
    const { view } = this.blockOf(cell);
    const entry = this.entryOf(cell);
    return copyOut(view, keyEndOf(view, entry), valueSizeOf(view, entry));
  }

  textAt(cell: number): string {
    const { bytes, view } = this.blockOf(cell);
    const entry = this.entryOf(cell);
    return bytes.toString(undefined, keyEndOf(view, entry), entryEndOf(view, entry));
  }

  /** The first cell of a column, or -1. */
  private find(column: Bytes): number {
    const wanted = encodedColumn(column);
    let found = -1;
    for (let low = 0, high = this.cellCount; low < high; ) {
      const cell = (low + high) >> 1;
      const { view } = this.blockOf(cell);
      const end = keyEndOf(view, this.entryOf(cell)) - TIMESTAMP_BYTES;
      const order = compareKeys(view, this.columnStartOf(cell), end, wanted, 0, wanted.byteLength);
      if (order === 0) found = cell;
      if (order < 0) low = cell + 1;
      else high = cell;
    }
    return found;
  }
}

function fieldAt({ bytes, view }: Block, start: number): Buffer {
  const end = plainFieldEnd(bytes, start);
  return bytes[end] === 0 ? copyOut(view, start, end - start) : decodeField(bytes, start);
}

/** A cell is usually of the same family as the last, whose name need not be decoded again. */
let lastFamily = '';

function familyAt(bytes: Buffer, start: number): string {
  let size = 0;
  while (size < lastFamily.length && bytes[start + size] === lastFamily.charCodeAt(size)) size++;
  if (size < lastFamily.length || bytes[start + size] !== 0) lastFamily = fieldText(bytes, start);
  return lastFamily;
}

/** A program asks every row for the same few columns. */
const recentColumns = new Map<string, DataView>();
const MAX_RECENT_COLUMNS = 1000;

function encodedColumn(column: Bytes): DataView {
  let encoded = typeof column === 'string' ? recentColumns.get(column) : undefined;
  if (encoded) return encoded;
  splitColumn(column);
  encoded = viewOf(encodeColumn(column));
  if (recentColumns.size === MAX_RECENT_COLUMNS) recentColumns.clear();
  if (typeof column === 'string') recentColumns.set(column, encoded);
  return encoded;
}
