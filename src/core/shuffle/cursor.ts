// Records leave the shuffle through a cursor, which points at one record at a time and copies nothing.
import { viewOf } from '../base/bytes.js';
import { allocate } from './wide-bytes.js';

const NOTHING = allocate(0);

/** The fields describe the current record, and hold only until the cursor moves. `bytes` ends in slack. */
export abstract class RecordCursor {
  bytes: Buffer = NOTHING;
  view: DataView = viewOf(NOTHING);
  keyStart = 0;
  keyEnd = 0;
  valueStart = 0;
  valueEnd = 0;
  /** How many identical records follow this one. */
  repeats = 0;
  /** Whether the key equals the one before. Always false where records are not sorted. */
  sameKey = false;

  /** Moves to the next record, and says whether there is one. */
  next(): boolean {
    if (this.repeats === 0) return this.advance();
    this.repeats--;
    this.sameKey = true;
    return true;
  }

  /** Like `next`, but passes over the repeats, for a caller that handles them all at once. */
  abstract advance(): boolean;

  protected pointAt(other: RecordCursor): void {
    if (this.bytes !== other.bytes) {
      this.bytes = other.bytes;
      this.view = other.view;
    }
    this.keyStart = other.keyStart;
    this.keyEnd = other.keyEnd;
    this.valueStart = other.valueStart;
    this.valueEnd = other.valueEnd;
    this.repeats = other.repeats;
    this.sameKey = other.sameKey;
  }
}

/** The records of several cursors, one after another. Each is asked for only when the one before has ended. */
export class ChainCursor extends RecordCursor {
  private current: RecordCursor | undefined;

  constructor(private readonly cursors: Iterator<RecordCursor>) {
    super();
  }

  advance(): boolean {
    while (this.current === undefined || !this.current.advance()) {
      this.current = this.cursors.next().value;
      if (this.current === undefined) return false;
    }
    this.pointAt(this.current);
    return true;
  }
}
