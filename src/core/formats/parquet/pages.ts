// Takes apart the pages of a column chunk. hyparquet's own loop over them passes over checksums, and holds them all.
import { crc32 } from 'node:zlib';
import type { Compressors, PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from 'hyparquet/src/schema.js';
import { viewOf } from '../../base/bytes.js';
import { KIB, MIB } from '../../base/units.js';
import type { DataFile } from '../format.js';
import { ChunkBytes } from './chunk-bytes.js';
import { type Take, ValueDecoder } from './page-values.js';
import type { Chunk } from './row-group.js';
import { countOf, isAllOnes, RunReader } from './run-lengths.js';
import { Spare } from './spare.js';

const MAX_HEADER_BYTES = 16 * MIB;
const COUNTED_LEVELS = 16_384;

/** Good only until the next page is asked for. */
export interface Page {
  /** Values and nulls. */
  length: number;
  /** The next so many that are not null. */
  take: Take;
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

  async *pages(file: DataFile, chunk: Chunk, aheadBytes: number, codecs: Compressors): AsyncGenerator<Page> {
    const bytes = new ChunkBytes(file, chunk, aheadBytes, this.buffer);
    const expand = (body: Uint8Array, size: number): Uint8Array => decompressPage(body, size, chunk.codec, codecs);
    this.values.setDictionary(new Uint8Array(0), 0);
    while (bytes.left > 0) {
      const header = await takeHeader(bytes);
      const { compressed_page_size: size, crc, dictionary_page_header: entries } = header;
      const body = size >= 0 && size <= bytes.left ? await bytes.peek(size) : undefined;
      if (!body || (crc !== undefined && (crc32(body) | 0) !== crc))
        throw new Error(`a page of the column "${this.name}" is damaged`);
      bytes.skip(size);
      if (entries) this.values.setDictionary(expand(body, header.uncompressed_page_size), entries.num_values);
      const data = header.data_page_header ?? header.data_page_header_v2;
      if (!data) continue;
      if (!(data.num_values >= 0 && data.num_values <= chunk.values))
        throw new Error(`a page of "${this.name}" has too many values`);
      yield this.open(header, body, expand);
    }
  }

  private open(header: PageHeader, stored: Uint8Array, expand: (body: Uint8Array, size: number) => Uint8Array): Page {
    const { data_page_header: v1, data_page_header_v2: v2, uncompressed_page_size: size } = header;
    const { num_values: length, encoding } = (v1 ?? v2)!;
    let body = v1 ? expand(stored, size) : stored;
    // Version 1 puts a length before each kind of level that there is. Version 2 has them in its header.
    const lengths = [v2?.repetition_levels_byte_length ?? 0, v2?.definition_levels_byte_length ?? 0];
    const runs = this.maxLevels.map((max, kind) => {
      const start = v1 && max > 0 ? 4 : 0;
      const end = start > 0 ? start + viewOf(body).getUint32(0, true) : lengths[kind]!;
      const bytes = body.subarray(start, end);
      body = body.subarray(end);
      return max === 0 || (kind === 1 && max === 1 && isAllOnes(bytes, length)) ? undefined : bytes;
    });
    const start = (kind: number, reader = this.levels[kind]!): RunReader | undefined =>
      runs[kind] && reader.start(runs[kind], 32 - Math.clz32(this.maxLevels[kind]!));
    if (v2 && v2.is_compressed !== false && body.length > 0) body = expand(body, size - lengths[0]! - lengths[1]!);
    const countValues = (): number => {
      const definitions = start(1, new RunReader());
      if (!definitions) return length;
      let count = 0;
      for (let left = length; left > 0; left -= COUNTED_LEVELS)
        count += countOf(this.maxDefinition, definitions.read(Math.min(left, COUNTED_LEVELS)));
      return count;
    };
    return {
      length,
      take: this.values.open(body, encoding, countValues),
      repetitions: start(0),
      definitions: start(1),
    };
  }
}

/** Only parsing a header shows how long it is. */
async function takeHeader(bytes: ChunkBytes): Promise<PageHeader> {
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
