// Takes apart the pages of a column chunk. hyparquet's own loop over them passes over checksums, and holds them all.
import { crc32 } from 'node:zlib';
import type { PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from 'hyparquet/src/schema.js';
import { viewOf } from '../../base/bytes.js';
import { KIB, MIB } from '../../base/units.js';
import { readExactly } from '../data-file.js';
import type { DataFile } from '../format.js';
import { ByteWindow } from './byte-window.js';
import { type Decompressor, loadDecompressor } from './page-codecs.js';
import { type PageValues, ValueDecoder } from './page-values.js';
import type { Chunk } from './row-group.js';
import { countOf, isAllOnes, RunReader } from './run-lengths.js';
import { Spare } from './spare.js';

/** Most writers end a page at about 1 MiB. Up to this size one is held whole, however little may be read ahead. */
const USUAL_PAGE_BYTES = 2 * MIB;

const MAX_HEADER_BYTES = 16 * MIB;
const COUNTED_LEVELS = 16_384;

/** Good only until the next page is asked for. */
export interface Page {
  /** Values and nulls. */
  length: number;
  values: PageValues;
  /** For each value or null, how much of its path is there and at what depth it repeats, unless there is no choice. */
  definitions: RunReader | undefined;
  repetitions: RunReader | undefined;
}

/** Reads one leaf of the schema, in one row group after another. */
export class PageReader {
  readonly name: string;
  readonly maxDefinition: number;
  private readonly maxLevels: number[];
  private readonly levels = [new RunReader(), new RunReader()];
  private readonly values: ValueDecoder;
  private readonly buffer = new Spare(Uint8Array);

  /** `path` leads from the schema's root to the leaf. */
  constructor(readonly path: SchemaTree[]) {
    this.name = path.at(-1)!.element.name;
    this.maxDefinition = getMaxDefinitionLevel(path);
    this.maxLevels = [getMaxRepetitionLevel(path), this.maxDefinition];
    this.values = new ValueDecoder(path.at(-1)!);
  }

  async *pages(file: DataFile, chunk: Chunk, aheadBytes: number): AsyncGenerator<Page> {
    const end = Math.min(file.size, chunk.start + chunk.storedBytes);
    const bytes = new ByteWindow(
      (target, at) => readExactly(file, target, at),
      chunk.start,
      end,
      aheadBytes,
      this.buffer,
    );
    const decompressor = await loadDecompressor(chunk.codec, file.name);
    this.values.setDictionary(new Uint8Array(0), 0);
    while (bytes.left > 0) {
      const header = await takeHeader(bytes);
      const { compressed_page_size: size, uncompressed_page_size: plainSize, crc } = header;
      if (!(size >= 0 && size <= bytes.left && plainSize >= 0)) throw this.damaged();
      const isLarge = plainSize > Math.max(USUAL_PAGE_BYTES, aheadBytes);
      if (!isLarge) await bytes.peek(size);
      const stored = bytes.fork(size);
      bytes.skip(size);
      if (crc !== undefined && (await checksumOf(stored.fork())) !== crc) throw this.damaged();
      if (header.dictionary_page_header) {
        const body = await decompressor(stored, plainSize, false);
        this.values.setDictionary(await body.take(body.left), header.dictionary_page_header.num_values);
      }
      const data = header.data_page_header ?? header.data_page_header_v2;
      if (!data) continue;
      if (!(data.num_values >= 0 && data.num_values <= chunk.values))
        throw new Error(`a page of "${this.name}" has too many values`);
      yield await this.open(header, stored, decompressor, isLarge);
    }
  }

  private async open(
    header: PageHeader,
    stored: ByteWindow,
    decompressor: Decompressor,
    isLarge: boolean,
  ): Promise<Page> {
    const { data_page_header: v1, data_page_header_v2: v2, uncompressed_page_size: size } = header;
    const { num_values: length, encoding } = (v1 ?? v2)!;
    let body = v1 ? await decompressor(stored, size, isLarge) : stored;
    // Version 1 puts a length before each kind of level that there is. Version 2 has them in its header.
    const lengths = [v2?.repetition_levels_byte_length ?? 0, v2?.definition_levels_byte_length ?? 0];
    const runs: (Uint8Array | undefined)[] = [];
    for (const [kind, max] of this.maxLevels.entries()) {
      const bytes = await body.take(v1 && max > 0 ? viewOf(await body.take(4)).getUint32(0, true) : lengths[kind]!);
      runs.push(max === 0 || (kind === 1 && max === 1 && isAllOnes(bytes, length)) ? undefined : Buffer.from(bytes));
    }
    const start = (kind: number, reader = this.levels[kind]!): RunReader | undefined =>
      runs[kind] && reader.start(runs[kind], 32 - Math.clz32(this.maxLevels[kind]!));
    if (v2 && v2.is_compressed !== false && body.left > 0)
      body = await decompressor(body, size - lengths[0]! - lengths[1]!, isLarge);
    const countValues = (): number => {
      const definitions = start(1, new RunReader());
      if (!definitions) return length;
      let count = 0;
      for (let left = length; left > 0; left -= COUNTED_LEVELS)
        count += countOf(this.maxDefinition, definitions.read(Math.min(left, COUNTED_LEVELS)));
      return count;
    };
    const values = await this.values.open(body, encoding, countValues);
    return { length, values, repetitions: start(0), definitions: start(1) };
  }

  private damaged(): Error {
    return new Error(`a page of the column "${this.name}" is damaged`);
  }
}

async function checksumOf(bytes: ByteWindow): Promise<number> {
  let crc = 0;
  for await (const part of bytes.parts()) crc = crc32(part, crc);
  return crc | 0;
}

/** Only parsing a header shows how long it is. */
async function takeHeader(bytes: ByteWindow): Promise<PageHeader> {
  for (let count = 4 * KIB; ; count *= 16) {
    const reader = { view: viewOf(await bytes.peek(count)), offset: 0 };
    try {
      const header = parquetHeader(reader);
      bytes.skip(reader.offset);
      return header;
    } catch (error) {
      if (count >= Math.min(bytes.left, MAX_HEADER_BYTES)) throw error;
    }
  }
}
