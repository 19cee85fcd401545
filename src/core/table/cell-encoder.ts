import { MIB } from '../base/units.js';
import type { WriteBatch } from '../lsm/entry.js';
import { copyWords, type Key } from '../lsm/keys.js';
import type { Bytes, CellInput, Cells } from './api.js';
import {
  checkIsBytes,
  checkSize,
  checkTimestamp,
  checkWellFormed,
  fieldRoom,
  MAX_QUALIFIER_BYTES,
  MAX_VALUE_BYTES,
  splitColumn,
  TIMESTAMP_BYTES,
  toBuffer,
  writeField,
  writeTimestamp,
} from './cell-key.js';
import { familyNamed, type Schema } from './schema.js';

/** Checks a user's cells, and writes them straight into a batch. */
export class CellEncoder {
  /** The family of the last cell, with a colon. */
  private familyPrefix = '';

  constructor(private readonly schema: Schema) {}

  /** `timestamp` is for the cells that have none of their own. */
  put(batch: WriteBatch, row: Key, cells: Cells, timestamp: number): void {
    if (isList(cells)) {
      for (const { family, qualifier, value, timestamp: own } of cells) {
        this.useFamily(family);
        this.add(batch, row, qualifier, 0, own === undefined ? timestamp : checkTimestamp(own), value);
      }
      return;
    }
    for (const column in cells) {
      if (!this.familyPrefix || !column.startsWith(this.familyPrefix)) this.useFamily(splitColumn(column).family);
      this.add(batch, row, column, this.familyPrefix.length, timestamp, cells[column]!);
    }
  }

  private useFamily(name: string): void {
    const { familyPrefix } = this;
    if (familyPrefix.length === name.length + 1 && familyPrefix.startsWith(name)) return;
    this.familyPrefix = `${familyNamed(this.schema, name).name}:`;
  }

  /** Adds a cell in the family in use. The qualifier is what `column` has from `from` on. */
  private add(batch: WriteBatch, row: Key, column: Bytes, from: number, timestamp: number, value: Bytes): void {
    const { familyPrefix } = this;
    const isText = typeof value === 'string';
    checkIsBytes(value);
    checkIsBytes(column);
    if (3 * column.length > MAX_QUALIFIER_BYTES)
      checkSize('qualifier', toBuffer(column).length - from, MAX_QUALIFIER_BYTES);
    const valueRoom = !isText ? value.length : value.length < MIB ? 3 * value.length : Buffer.byteLength(value);
    checkSize('value', valueRoom, MAX_VALUE_BYTES);

    const keyStart = batch.begin(row.size + familyPrefix.length + fieldRoom(column) + TIMESTAMP_BYTES + valueRoom);
    const { buffer, view } = batch;
    copyWords(row.view, 0, view, keyStart, row.size);
    let at = keyStart + row.size;
    for (let i = 0; i < familyPrefix.length - 1; i++) buffer[at++] = familyPrefix.charCodeAt(i);
    buffer[at++] = 0;
    at = writeField(column, from, buffer, at);
    writeTimestamp(view, at, timestamp);
    at += TIMESTAMP_BYTES;
    if (!isText) buffer.set(value, at);
    batch.end(at - keyStart, isText ? buffer.write(checkWellFormed(value), at) : value.length);
  }
}

function isList(cells: Cells): cells is readonly CellInput[] {
  return Array.isArray(cells);
}
