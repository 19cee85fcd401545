// A worker's side of a bulk load. Both writers take cells without waiting, and the caller awaits `drain()` whenever
// `full` is set.
import assert from 'node:assert';
import { viewOf } from '../base/bytes.js';
import type { FileWriter, WriterOptions } from '../dfs/api.js';
import { WriteBatch } from '../lsm/entry.js';
import { copyWords } from '../lsm/keys.js';
import { SSTableWriter } from '../lsm/sstable-writer.js';
import { LsmTree } from '../lsm/tree.js';
import type { Bytes, Cells } from './api.js';
import type { LoadedSSTable, LoadTicket } from './bulk-load.js';
import { CellEncoder } from './cell-encoder.js';
import {
  checkRowSize,
  checkSize,
  encodeColumn,
  MAX_QUALIFIER_BYTES,
  MAX_VALUE_BYTES,
  splitColumn,
  TIMESTAMP_BYTES,
  writeFieldBytes,
  writeTimestamp,
} from './cell-key.js';
import { RowKey } from './row-key.js';
import { familyNamed, type Schema } from './schema.js';
import { StagedOutput, sstableOptions } from './sstable-files.js';

/** Writes a file under the load's staging ticket. */
type CreateWriter = (options: WriterOptions) => FileWriter;

/** Checks a `family:qualifier` and encodes it. The byte order of the results is the order of cells in a row. */
export function loadColumn(schema: Schema, column: Bytes): DataView {
  const { family, qualifier } = splitColumn(column);
  familyNamed(schema, family);
  checkSize('qualifier', qualifier.length, MAX_QUALIFIER_BYTES);
  return viewOf(encodeColumn(column));
}

/** Takes distinct cells in order: by the bytes of the row, then by those of `loadColumn`, then newest first. */
export class SortedCellWriter {
  private readonly key = Buffer.alloc(0x10000);
  private readonly keyView = viewOf(this.key);
  private rowSize = 0;
  private open: { writer: SSTableWriter; output: StagedOutput } | undefined;
  private readonly written: LoadedSSTable[] = [];

  constructor(
    private readonly ticket: LoadTicket,
    private readonly createWriter: CreateWriter,
  ) {}

  get full(): boolean {
    return this.open?.writer.full ?? false;
  }

  /** Sets the row of the cells that follow. */
  setRow(bytes: Uint8Array, start: number, end: number): void {
    checkRowSize(end - start);
    this.rowSize = writeFieldBytes(bytes, start, end, this.key, 0);
  }

  addCell(column: DataView, values: DataView, start: number, end: number, timestamp = this.ticket.timestamp): void {
    const { keyView, rowSize } = this;
    const size = column.byteLength;
    checkSize('value', end - start, MAX_VALUE_BYTES);
    copyWords(column, 0, keyView, rowSize, size);
    writeTimestamp(keyView, rowSize + size, timestamp);
    this.open ??= this.begin();
    this.open.writer.add(keyView, 0, rowSize + size + TIMESTAMP_BYTES, values, start, end - start);
  }

  async drain(): Promise<void> {
    // A file much larger than a tablet would stay on disk until every tablet that shares it had been compacted.
    if (this.open!.writer.position >= this.ticket.table.tabletBytes / 2) await this.finish();
    else await this.open!.writer.drain();
  }

  /** Resolves once the SSTables are durable. */
  async finish(): Promise<LoadedSSTable[]> {
    if (this.open) this.written.push({ info: await this.open.writer.finish(), staged: this.open.output.staged! });
    this.open = undefined;
    return this.written;
  }

  abort(): void {
    this.open?.output.abort();
  }

  private begin(): { writer: SSTableWriter; output: StagedOutput } {
    const output = new StagedOutput(this.createWriter, this.ticket.table);
    return { output, writer: new SSTableWriter(output, sstableOptions(this.ticket.table)) };
  }
}

/** Takes cells in any order, and sorts a memtable's worth at a time. Of two for one version, the later wins. */
export class UnsortedCellWriter {
  private readonly batch = new WriteBatch();
  private readonly row = new RowKey();
  private readonly encoder: CellEncoder;
  private readonly written: LoadedSSTable[] = [];

  constructor(
    private readonly ticket: LoadTicket,
    private readonly createWriter: CreateWriter,
  ) {
    this.encoder = new CellEncoder(ticket.table);
  }

  get full(): boolean {
    return this.batch.size >= this.ticket.table.memtableBytes;
  }

  put(row: Bytes, cells: Cells): void {
    this.encoder.put(this.batch, this.row.set(row).start, cells, this.ticket.timestamp);
  }

  async drain(): Promise<void> {
    if (this.batch.size === 0) return;
    const { table } = this.ticket;
    const output = new StagedOutput(this.createWriter, table);
    const tree = new LsmTree({ open: () => assert.fail('it lists no SSTable') }, [], sstableOptions(table));
    tree.apply(this.batch.bytes());
    const [info] = await tree.compact({ create: () => output });
    this.written.push({ info: info!, staged: output.staged! });
    this.batch.size = 0;
  }

  async finish(): Promise<LoadedSSTable[]> {
    await this.drain();
    return this.written;
  }
}
