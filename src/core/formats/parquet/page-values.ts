// Decodes the values of pages, some at a time, so that they die young. hyparquet reads the rarer encodings, but its own
// conversions round decimals and timestamps.
import type { DecodedArray, Encoding, SchemaElement, SchemaTree } from 'hyparquet';
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js';
import { byteStreamSplit } from 'hyparquet/src/encoding.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { viewOf } from '../../base/bytes.js';
import { interned } from '../../base/interned.js';
import { deferred, expand, listed, type Vector } from '../column-batch.js';
import { StringCutter } from '../text/string-cutter.js';
import { type ByteWindow, PART_BYTES } from './byte-window.js';
import { type Reading, readingOf, strings, type Values } from './parquet-types.js';
import { RunReader } from './run-lengths.js';
import { Spare } from './spare.js';
import { measureOf } from './value-parts.js';
import { WholeNumbers } from './whole-numbers.js';

const MAX_SHARED_STRINGS = 256;

/** The values of a page that are not null. */
export interface PageValues {
  /** How many may be taken before the next call: at least one, and Infinity for all that are left. */
  ready(): Promise<number>;
  /** They are good until the next call of either. */
  take(count: number): Vector;
}

export class ValueDecoder {
  private readonly element: SchemaElement;
  private readonly reading: Reading;
  private readonly indexes = new RunReader();
  private readonly numbers = new WholeNumbers();
  private readonly starts = new Spare(Int32Array);
  private dictionary: Values = [];

  constructor(leaf: SchemaTree) {
    this.element = leaf.element;
    this.reading = readingOf(leaf, { asLeaf: true });
  }

  setDictionary(body: Uint8Array, count: number): void {
    if (!(count >= 0 && count <= 8 * body.length)) throw tooFew();
    const vector = this.taker(body, 'PLAIN', 0, () => count)(count);
    const entries = vector.valueAt ? expand(vector, count) : (vector.values as Values).slice();
    // The few strings of a column of categories are compared again and again.
    const isFew = count <= MAX_SHARED_STRINGS && typeof entries[0] === 'string';
    this.dictionary = isFew ? (entries as string[]).map(interned) : entries;
  }

  async open(body: ByteWindow, encoding: Encoding, countValues: () => number): Promise<PageValues> {
    const indexBits = encoding.endsWith('_DICTIONARY') ? ((await body.take(1))[0] ?? 0) : 0;
    const measure = measureOf(encoding, this.element, indexBits);
    let take: PageValues['take'];
    let [left, given] = [0, 0];
    return {
      ready: async () => {
        for (let wanted = PART_BYTES; !(left > 0); wanted *= 2) {
          const isLast = !measure || body.holdsAll;
          const { count, end } = isLast ? { count: Infinity, end: body.left } : measure(await body.peek(wanted));
          if (!(count > 0)) continue;
          take = this.taker(await body.take(end), encoding, indexBits, () => (isLast ? countValues() - given : count));
          left = count;
        }
        return left;
      },
      take(count) {
        left -= count;
        given += count;
        return take(count);
      },
    };
  }

  private taker(
    body: Uint8Array,
    encoding: Encoding,
    indexBits: number,
    countValues: () => number,
  ): PageValues['take'] {
    if (encoding.endsWith('_DICTIONARY')) {
      const values = this.dictionary;
      const indexes = this.indexes.start(body, indexBits, values.length);
      return (count) => listed(values, indexes.read(count));
    }
    if (encoding === 'PLAIN' && this.reading.convert === strings) return plainStrings(body, this.starts);
    const take = this.direct(body, encoding, countValues);
    return (count) => listed(count === 0 ? [] : take(count));
  }

  private direct(body: Uint8Array, encoding: Encoding, countValues: () => number): (count: number) => Values {
    const { convert, whole } = this.reading;
    if (encoding === 'PLAIN' && whole) {
      return inSteps(body, whole.width, (bytes, count) => {
        return this.numbers.read(bytes, whole) ?? convert(decode(bytes, encoding, this.element, count));
      });
    }
    return inSteps(decode(body, encoding, this.element, countValues()), 1, (part, count) => {
      const bytes = part instanceof BigInt64Array && new Uint8Array(part.buffer, part.byteOffset, 8 * count);
      return (bytes && whole && this.numbers.read(bytes, whole)) || convert(part);
    });
  }
}

/** Each value takes `width` elements of `data`. */
function inSteps<T extends DecodedArray>(
  data: T,
  width: number,
  convert: (part: T, count: number) => Values,
): (count: number) => Values {
  let end = 0;
  return (count) => {
    const start = end;
    end += count * width;
    if (end > data.length) throw tooFew();
    return convert((Array.isArray(data) ? data.slice(start, end) : data.subarray(start, end)) as T, count);
  };
}

/** Each is a u32 length and that many bytes. */
function plainStrings(bytes: Uint8Array, spare: Spare<Int32Array>): PageValues['take'] {
  let rest = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return (count) => {
    const starts = spare.take(count + 1);
    const end = findStrings(viewOf(rest), starts);
    if (end > rest.length) throw tooFew();
    const part = rest.subarray(0, end);
    let cutter: StringCutter | undefined;
    rest = rest.subarray(end);
    return deferred((row) => {
      cutter ??= new StringCutter(part);
      return cutter.cut(starts[row]! + 4, starts[row + 1]!);
    });
  };
}

function findStrings(view: DataView, starts: Int32Array): number {
  let end = 0;
  starts[0] = 0;
  for (let i = 1; i < starts.length; i++) {
    end += 4 + view.getUint32(end, true);
    starts[i] = end;
  }
  return end;
}

const tooFew = (): Error => new Error('a page does not have as many values as it says');

function decode(bytes: Uint8Array, encoding: Encoding, element: SchemaElement, count: number): DecodedArray {
  const reader = { view: viewOf(bytes), offset: 0 };
  if (count === 0) return [];
  switch (encoding) {
    case 'PLAIN': {
      const values = count <= 8 * bytes.length && readPlain(reader, element.type!, count, element.type_length);
      if (!values || reader.offset > bytes.length) throw tooFew();
      return values;
    }
    case 'RLE':
      return Array.from(new RunReader().start(bytes.subarray(4), 1).read(count), Boolean);
    case 'BYTE_STREAM_SPLIT':
      return byteStreamSplit(reader, count, element.type!, element.type_length);
    case 'DELTA_BINARY_PACKED': {
      const integers = element.type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count);
      deltaBinaryUnpack(reader, count, integers);
      return integers;
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY': {
      const arrays = new Array<Uint8Array>(count);
      (encoding === 'DELTA_BYTE_ARRAY' ? deltaByteArray : deltaLengthByteArray)(reader, count, arrays);
      return arrays;
    }
    default:
      throw new Error(`the encoding ${encoding} is not supported`);
  }
}
