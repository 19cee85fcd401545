// A worker's side of a bulk load. Both writers take cells without waiting, and the caller awaits `drain()` whenever
// `full` is set.
import { createWriter } from '../dfs/file-writer.js';
import { nodeDisk } from '../disk/node-disk.js';
import { listEntries } from '../lsm/block.js';
import { WriteBatch } from '../lsm/entry.js';
import { sortEntries } from '../lsm/sort-entries.js';
import { SSTableWriter } from '../lsm/sstable-writer.js';
import type { Bytes, Cells } from './api.js';
import type { LoadTicket } from './bulk-load.js';
import { CellEncoder } from './cell-encoder.js';
import type { StagedSSTable } from './rewrite.js';
import { RowKey } from './row-key.js';
import type { Schema } from './schema.js';
import { StagedOutput, sstableOptions } from './sstable-files.js';

/** Takes the entries of distinct cells, in order. */
export class SortedCellWriter {
  private open: { writer: SSTableWriter; output: StagedOutput } | undefined;
  private readonly written: StagedSSTable[] = [];

  constructor(
    private readonly ticket: LoadTicket,
    private readonly onWarning: (message: string) => void,
  ) {}

  get full(): boolean {
    return this.open?.writer.full ?? false;
  }

  add(view: DataView, entry: number): void {
    this.open ??= this.begin();
    this.open.writer.add(view, entry);
  }

  async drain(): Promise<void> {
    // A file much larger than a tablet would stay on disk until every tablet that shares it had been compacted.
    if (this.open!.writer.position >= this.ticket.table.tabletBytes / 2) await this.finish();
    else await this.open!.writer.drain();
  }

  /** Resolves once the SSTables so far are durable. A cell that is added after it begins another. */
  async finish(): Promise<StagedSSTable[]> {
    if (this.open) this.written.push({ info: await this.open.writer.finish(), staged: this.open.output.staged! });
    this.open = undefined;
    return this.written;
  }

  abort(): void {
    this.open?.output.abort();
  }

  private begin(): { writer: SSTableWriter; output: StagedOutput } {
    const { ticket, onWarning } = this;
    const create = (options: object) => createWriter(nodeDisk, ticket.staging, { ...options, onWarning });
    const output = new StagedOutput(create, ticket.table);
    return { output, writer: new SSTableWriter(output, sstableOptions(ticket.table)) };
  }
}

/** Takes cells in any order, and sorts a memtable's worth at a time. Of two for one version, the later wins. */
export class UnsortedCellWriter {
  readonly batch = new WriteBatch();
  readonly schema: Schema;
  readonly timestamp: number;
  private readonly row = new RowKey();
  private readonly encoder: CellEncoder;
  private readonly sorted: SortedCellWriter;

  constructor(
    private readonly ticket: LoadTicket,
    onWarning: (message: string) => void,
  ) {
    this.schema = ticket.table;
    this.timestamp = ticket.timestamp;
    this.encoder = new CellEncoder(ticket.table);
    this.sorted = new SortedCellWriter(ticket, onWarning);
  }

  get full(): boolean {
    return this.batch.size >= this.ticket.table.memtableBytes;
  }

  put(row: Bytes, cells: Cells): void {
    this.encoder.put(this.batch, this.row.set(row).start, cells, this.timestamp);
  }

  async drain(): Promise<void> {
    await this.finish();
  }

  async finish(): Promise<StagedSSTable[]> {
    const { sorted } = this;
    const { view, size } = this.batch;
    try {
      for (const entry of sortEntries(view, listEntries(view, size))) {
        sorted.add(view, entry);
        if (sorted.full) await sorted.drain();
      }
      this.batch.size = 0;
      return await sorted.finish();
    } catch (error) {
      sorted.abort();
      throw error;
    }
  }
}
