// Decides which cells a read shows. Compaction asks the same filter which to keep, so a family's policy has the same
// effect whether or not compaction has run.

import { viewOf } from '../base/bytes.js';
import { SengiError } from '../base/errors.js';
import type { Block } from '../lsm/block.js';
import { type Key, prefixEnd, sharedBytes } from '../lsm/keys.js';
import type { Bytes, ReadOptions } from './api.js';
import { encodeColumn, fieldEnd, fieldText, TIMESTAMP_BYTES, timestampOf } from './cell-key.js';
import { familyNamed, type Schema } from './schema.js';

/** A family or a single column that is wanted, with its family's policy. */
interface Wanted extends Key {
  prefix: Buffer;
  maxVersions: number;
  maxAgeMs: number | undefined;
}

/** Takes the cells of a tablet in the order of their keys. */
export class CellFilter {
  /** Whether the last cell given began a row. */
  beganRow = false;
  /** The size of that cell's encoded row. */
  rowSize = 0;
  private readonly wanted: Wanted[];
  private readonly versions: number;
  private readonly since: number;
  private readonly until: number;
  private readonly isTimed: boolean;
  private readonly rowPattern: RegExp | undefined;
  private readonly valuePattern: RegExp | undefined;
  private readonly frozenAtMs: number | undefined;
  private nowMs = 0;
  private block: Block | undefined;
  private keyStart = 0;
  /** The size of the last key up to its timestamp. */
  private columnSize = 0;
  /** The first of `wanted` that is not before the last cell. */
  private nextWanted = 0;
  private oldest = 0;
  private versionsKept = 0;
  private versionsToShow = 0;

  constructor(
    schema: Schema,
    options: ReadOptions,
    private readonly clock: () => number,
  ) {
    this.frozenAtMs = schema.frozenAtMs;
    this.wanted = wantedColumns(schema, options.columns);
    this.versions = options.versions ?? 1;
    if (!(this.versions >= 1)) throw new SengiError('USAGE', 'the number of versions must be at least 1');
    this.since = options.since ?? 0;
    this.until = options.until ?? Infinity;
    this.isTimed = this.since > 0 || this.until < Infinity || this.wanted.some((each) => each.maxAgeMs);
    this.rowPattern = options.rowPattern;
    this.valuePattern = options.valuePattern;
    this.reset();
  }

  /** What follows the row in every key that could be accepted, if only one family or column is wanted. */
  get onlyColumn(): Key | undefined {
    return this.wanted.length === 1 ? this.wanted[0] : undefined;
  }

  /** Makes the next cell begin a row. */
  reset(): void {
    this.block = undefined;
    if (this.isTimed) this.nowMs = this.frozenAtMs ?? this.clock();
  }

  accepts(block: Block, keyStart: number, keyEnd: number, valueEnd: number): boolean {
    const { view } = block;
    const columnSize = keyEnd - TIMESTAMP_BYTES - keyStart;
    const size = Math.min(columnSize, this.columnSize);
    const shared = this.block ? sharedBytes(view, keyStart, this.block.view, this.keyStart, size) : 0;
    this.beganRow = !this.block || shared < this.rowSize;
    this.block = block;
    this.keyStart = keyStart;
    this.columnSize = columnSize;
    if (this.beganRow) {
      this.rowSize = fieldEnd(view, keyStart + shared) - keyStart;
      const refused = this.rowPattern && fieldText(block.bytes, keyStart).search(this.rowPattern) < 0;
      this.nextWanted = refused ? this.wanted.length : 0;
    }
    if (shared < columnSize) this.beginColumn(view, keyStart + this.rowSize, columnSize - this.rowSize);

    if (this.versionsToShow <= 0) return false;
    if (--this.versionsKept < 0) return this.endColumn();
    if (this.isTimed) {
      const timestamp = timestampOf(view, keyEnd);
      if (timestamp < this.oldest) return this.endColumn();
      if (timestamp >= this.until) return false;
    }
    this.versionsToShow--;
    return !this.valuePattern || block.bytes.toString(undefined, keyEnd, valueEnd).search(this.valuePattern) >= 0;
  }

  /** A later key before which every cell would be refused, if the rest of the last cell's column would be. */
  skipKey(): Buffer | undefined {
    if (this.versionsToShow > 0) return undefined;
    const column = this.block!.bytes.subarray(this.keyStart, this.keyStart + this.columnSize);
    const row = column.subarray(0, this.rowSize);
    const wanted = this.wanted[this.nextWanted];
    if (!wanted) return prefixEnd(row);
    const ahead = Buffer.concat([row, wanted.prefix]);
    return ahead.compare(column) > 0 ? ahead : prefixEnd(column);
  }

  private beginColumn(view: DataView, start: number, size: number): void {
    this.versionsToShow = 0;
    for (; this.nextWanted < this.wanted.length; this.nextWanted++) {
      const wanted = this.wanted[this.nextWanted]!;
      const { prefix } = wanted;
      const shared = sharedBytes(view, start, wanted.view, 0, Math.min(size, prefix.length));
      if (shared < prefix.length) {
        if (view.getUint8(start + shared) < prefix[shared]!) return;
        continue;
      }
      this.versionsToShow = this.versions;
      this.versionsKept = wanted.maxVersions;
      this.oldest = wanted.maxAgeMs ? Math.max(this.since, (this.nowMs - wanted.maxAgeMs) * 1000) : this.since;
      return;
    }
  }

  private endColumn(): false {
    this.versionsToShow = 0;
    return false;
  }
}

/** A program asks for the same few columns again and again, and a get should not have to encode them each time. */
const recentlyWanted = new WeakMap<Schema, Map<string, Wanted[]>>();
const MAX_RECENTLY_WANTED = 1000;

function wantedColumns(schema: Schema, columns: readonly Bytes[] = []): Wanted[] {
  if (!columns.every((column) => typeof column === 'string' && column && !column.includes('\0')))
    return encodeWanted(schema, columns);
  let recent = recentlyWanted.get(schema);
  if (!recent || recent.size === MAX_RECENTLY_WANTED) {
    recent = new Map();
    recentlyWanted.set(schema, recent);
  }
  const id = columns.length === 1 ? (columns[0] as string) : columns.join('\0');
  let wanted = recent.get(id);
  if (!wanted) {
    wanted = encodeWanted(schema, columns);
    recent.set(id, wanted);
  }
  return wanted;
}

/** In the order of their keys. */
function encodeWanted(schema: Schema, columns: readonly Bytes[]): Wanted[] {
  const prefixes = (columns.length > 0 ? columns : schema.families.map(({ name }) => name)).map(encodeColumn);
  return prefixes.sort(Buffer.compare).map((prefix) => {
    const { maxVersions = Infinity, maxAgeMs } = familyNamed(schema, fieldText(prefix, 0));
    return { prefix, view: viewOf(prefix), size: prefix.length, maxVersions, maxAgeMs };
  });
}
