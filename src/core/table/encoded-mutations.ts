// Mutations that are checked and encoded as they are read, before any lock is taken. A draft then only copies their
// entries, and fills in the timestamps that its tablet assigns.
import { ENTRY_HEADER_BYTES, WriteBatch } from '../lsm/entry.js';
import type { Bytes, Mutation } from './api.js';
import { CellEncoder } from './cell-encoder.js';
import { decodeField } from './cell-key.js';
import type { RowKey } from './row-key.js';
import type { Schema } from './schema.js';

/** Stands for a timestamp that is still to be assigned. No cell has it. */
export const UNASSIGNED = -1;

export class EncodedMutations {
  readonly batch: WriteBatch;
  /** Where the entries of each mutation start, and where those of the last end. */
  readonly starts = [0];
  /** By their numbers, the rows of the mutations that first empty theirs. */
  readonly emptied = new Map<number, Bytes>();
  /** What the last mutation was checked against. */
  schema: Schema;
  /** And the first. */
  readonly firstSchema: Schema;
  private encoder: CellEncoder;

  /** `timestamp` is for the cells that have none of their own. */
  constructor(
    schema: Schema,
    private readonly row: RowKey,
    readonly timestamp: number,
    capacity: number,
  ) {
    this.batch = new WriteBatch(capacity);
    this.schema = this.firstSchema = schema;
    this.encoder = new CellEncoder(schema);
  }

  get length(): number {
    return this.starts.length - 1;
  }

  at(number: number): { row: Bytes } {
    return {
      row: this.emptied.get(number) ?? decodeField(this.batch.buffer, this.starts[number]! + ENTRY_HEADER_BYTES),
    };
  }

  /** It must have `put`, and `delete` may only be true. Nothing of it stays if it is refused. */
  add(mutation: Mutation, schema: Schema): void {
    if (schema !== this.schema) this.encoder = new CellEncoder(schema);
    this.schema = schema;
    this.batch.size = this.starts.at(-1)!;
    this.encoder.put(this.batch, this.row.set(mutation.row).start, mutation.put!, this.timestamp);
    if (mutation.delete) this.emptied.set(this.length, mutation.row);
    this.end();
  }

  /** Makes one mutation of the entries that have been added to `batch` since the last. */
  end(): void {
    this.starts.push(this.batch.size);
  }
}
