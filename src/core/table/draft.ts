// The changes that are about to be appended to the logs of some locked tablets. A delete finds the cells that exist
// and writes a tombstone for each. So it masks only what came before it, and a later put shows whatever its timestamp.

import { SengiError } from '../base/errors.js';
import { formatSize, MIB } from '../base/units.js';
import { ENTRY_HEADER_BYTES, entryEndOf, keyEndOf } from '../lsm/entry.js';
import { type Key, keyOf } from '../lsm/keys.js';
import { ReadStats } from '../lsm/sstable.js';
import type { KeyRange } from '../lsm/tree.js';
import type { Bytes, Cell, DeleteOptions, Mutation } from './api.js';
import { CellEncoder } from './cell-encoder.js';
import { CellFilter } from './cell-filter.js';
import { checkTimestamp, encodeColumn, fieldText, TIMESTAMP_BYTES, timestampOf, writeTimestamp } from './cell-key.js';
import { type EncodedMutations, UNASSIGNED } from './encoded-mutations.js';
import { ForwardRowReader } from './row-reader.js';
import { familyNamed } from './schema.js';
import type { Tablet } from './tablet.js';
import { TabletDraft } from './tablet-draft.js';
import type { TabletSet } from './tablet-set.js';

const MAX_RECORD_BYTES = 512 * MIB;

export class Draft {
  readonly tablets = new Map<Tablet, TabletDraft>();
  private readonly nowMs: number;
  /** The tablet of the row that was last selected. */
  private current: TabletDraft = undefined!;
  private currentTablet: Tablet | undefined;
  private readonly stats = new ReadStats();
  private keptCells: CellFilter | undefined;
  private readonly encoder: CellEncoder;

  constructor(private readonly set: TabletSet) {
    this.nowMs = set.host.clock();
    this.encoder = new CellEncoder(set.table);
  }

  /** Runs a write, of which nothing stays if it throws. */
  attempt<T>(write: (draft: Draft) => T): T {
    try {
      const result = write(this);
      for (const draft of this.tablets.values()) draft.keptSize = draft.batch.size;
      return result;
    } catch (error) {
      for (const draft of this.tablets.values()) draft.undo();
      throw error;
    }
  }

  /** `after` is a timestamp that an assigned one must pass. */
  apply(mutation: Mutation, after = 0): void {
    if (mutation.delete) this.delete(mutation.row, mutation.delete === true ? {} : mutation.delete);
    const cells = mutation.put;
    if (!cells) {
      if (mutation.delete) return;
      throw new SengiError('USAGE', 'a mutation needs `put` or `delete`');
    }
    const draft = this.select(mutation.row);
    const timestamp = checkTimestamp(mutation.timestamp ?? Math.max(++draft.lastTimestamp, after + 1));
    this.encoder.put(draft.batch, this.set.row.start, cells, timestamp);
    checkRecordSize(draft);
  }

  applyEncoded(mutations: EncodedMutations): void {
    const { table, row } = this.set;
    const { batch, starts, emptied } = mutations;
    const { view } = batch;
    // A family may have been dropped since they were checked.
    const isChecked = mutations.firstSchema === table;
    for (let i = 0; i < mutations.length; i++) {
      if (emptied.size > 0 && emptied.has(i)) this.delete(emptied.get(i)!, {});
      const end = starts[i + 1]!;
      if (starts[i] === end) continue;
      const draft = this.selectEncoded(row.setEncoded(view, starts[i]! + ENTRY_HEADER_BYTES).start);
      const shift = draft.batch.size - starts[i]!;
      draft.batch.copy(view, starts[i]!, end);
      draft.lastTimestamp++;
      for (let entry = starts[i]!; entry < end; entry = entryEndOf(view, entry)) {
        if (!isChecked) familyNamed(table, fieldText(batch.buffer, entry + ENTRY_HEADER_BYTES + row.start.size));
        const keyEnd = keyEndOf(view, entry);
        if (timestampOf(view, keyEnd) !== UNASSIGNED) continue;
        writeTimestamp(draft.batch.view, keyEnd + shift - TIMESTAMP_BYTES, draft.lastTimestamp);
      }
      checkRecordSize(draft);
    }
  }

  newest(key: Bytes, column: Bytes): Cell | undefined {
    const { row } = this.set;
    const tree = this.select(key).read(row.start);
    const filter = new CellFilter(this.set.table, { columns: [column] }, () => this.nowMs);
    row.narrow(filter.onlyColumn!);
    return new ForwardRowReader(tree.lookUp(row.start, row.end, this.stats), filter).next()?.cells[0];
  }

  /** Returns how many of the cells a read could have shown. */
  delete(key: Bytes, { columns, timestamp }: DeleteOptions): number {
    if (timestamp !== undefined) checkTimestamp(timestamp);
    const { row, table } = this.set;
    const draft = this.select(key);
    this.keptCells ??= new CellFilter(table, { versions: Infinity }, () => this.nowMs);
    const filter = this.keptCells;
    let deleted = 0;
    for (const column of columns?.map(encodeColumn) ?? [undefined]) {
      const tree = draft.read(row.set(key).start);
      if (column) {
        familyNamed(table, fieldText(column, 0));
        row.narrow(keyOf(column));
      }
      const cursor = tree.lookUp(row.start, row.end, this.stats);
      for (filter.reset(); cursor.next(); ) {
        const isKept = filter.accepts(cursor.block, cursor.keyStart, cursor.keyEnd, cursor.valueEnd);
        // Versions that the policy hides go too, or deleting a newer one would bring them back.
        if (isKept && timestamp !== undefined && timestampOf(cursor.block.view, cursor.keyEnd) !== timestamp) continue;
        draft.delete(cursor);
        if (isKept) deleted++;
      }
    }
    return deleted;
  }

  /** Deletes a tablet's rows in a range, unless their tombstones would be more than a memtable holds. */
  deleteRange(tablet: Tablet, range: KeyRange): boolean {
    const draft = this.draftOf(tablet);
    for (const cursor = draft.read().cursor(range); cursor.next(); ) {
      draft.delete(cursor);
      if (draft.batch.size - draft.keptSize <= this.set.table.memtableBytes) continue;
      draft.undo();
      return false;
    }
    return true;
  }

  private select(key: Bytes): TabletDraft {
    return this.selectEncoded(this.set.row.set(key).start);
  }

  private selectEncoded(row: Key): TabletDraft {
    const tablet = this.set.tabletOf(row);
    if (tablet !== this.currentTablet) this.current = this.draftOf(tablet);
    this.currentTablet = tablet;
    return this.current;
  }

  private draftOf(tablet: Tablet): TabletDraft {
    let draft = this.tablets.get(tablet);
    if (!draft) {
      draft = new TabletDraft(this.set, tablet, this.nowMs);
      this.tablets.set(tablet, draft);
    }
    return draft;
  }
}

function checkRecordSize({ batch }: TabletDraft): void {
  if (batch.size <= MAX_RECORD_BYTES) return;
  throw new SengiError('TOO_LARGE', `one write is over the limit of ${formatSize(MAX_RECORD_BYTES)}`, {
    remedy: 'Write it in several batches.',
  });
}
