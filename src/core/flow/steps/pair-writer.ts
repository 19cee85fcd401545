// Writes pairs as records. For as long as every value is 1, short keys are counted instead.
import { viewOf } from '../../base/bytes.js';
import { decodeText } from '../../formats/text/lossless.js';
import { CountCache } from '../../shuffle/count-cache.js';
import { RecordBuilder, type RecordSink } from '../../shuffle/records.js';
import { SLACK_BYTES } from '../../shuffle/wide-bytes.js';
import { isBareString, STRING, writeKey } from '../codec/keys.js';
import { writeValue } from '../codec/values.js';

export class PairWriter {
  readonly out: RecordBuilder;
  private readonly ones: CountCache;
  private readonly source = new Source();

  /** `counts` is given the counted keys, as records with repeats. */
  constructor(sink: RecordSink, counts = sink) {
    this.out = new RecordBuilder(sink);
    this.ones = new CountCache(counts, 1); // The number 1 is stored as that byte.
  }

  write(key: unknown, value: unknown): void {
    if (value === 1 && isBareString(key) && this.ones.addAscii(key)) return;
    writeKey(this.out, key);
    this.endWith(value);
  }

  writeText(bytes: Buffer, start: number, end: number, value: unknown): void {
    const { source } = this;
    if (!source.isWide(bytes, start, end) || source.view.getUint8(start) <= STRING) {
      this.write(decodeText(bytes, start, end), value);
    } else if (value !== 1 || !this.ones.addBytes(source.view, start, end - start)) {
      this.out.append(source.view, start, end);
      this.endWith(value);
    }
  }

  finish(): void {
    this.ones.close();
    this.out.flush();
  }

  /** Ends the record whose key is in `out`. */
  endWith(value: unknown): void {
    const { out } = this;
    if (value !== 1) this.ones.close(); // What it counted came first.
    out.endKey();
    writeValue(out, value);
    out.endRecord();
  }
}

/** The buffer that keys were last taken from. */
class Source {
  view: DataView = viewOf(new Uint8Array());
  private bytes: Buffer | undefined;
  private wideEnd = 0;

  /** Whether the stretch can be read a word at a time, through `view`, without leaving the memory behind the buffer. */
  isWide(bytes: Buffer, start: number, end: number): boolean {
    if (bytes !== this.bytes) {
      this.bytes = bytes;
      this.view = viewOf(new Uint8Array(bytes.buffer, bytes.byteOffset));
      this.wideEnd = Math.min(bytes.length, this.view.byteLength - SLACK_BYTES);
    }
    return start >= 0 && start < end && end <= this.wideEnd;
  }
}
