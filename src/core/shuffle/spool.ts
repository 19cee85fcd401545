import { KIB } from '../base/units.js';
import type { RecordCursor } from './cursor.js';
import type { SpillSpace } from './merge.js';
import { HashPartitioner } from './partitioner.js';
import { readRuns } from './reader.js';
import { ShuffleWriter } from './writer.js';

const REGION_BYTES = 256 * KIB;

/** Records set aside on disk, for a task that must go through more of them than fit in memory, more than once. */
export class Spool extends ShuffleWriter {
  constructor(private readonly space: SpillSpace) {
    super(Buffer.allocUnsafeSlow(REGION_BYTES), new HashPartitioner(1), 'scatter', () => space.privateFile());
  }

  /** Everything added so far, in the order it came. */
  replay(): RecordCursor {
    this.runs.push(...this.finish());
    return readRuns(this.runs, 'none', this.region, this.space);
  }
}
