// Whole-file compression, as streams in bounded memory. Damaged or truncated input always ends in an error that names
// the file, though bytes from before the damage may have been yielded by then. A codec's code loads on first use.
import { SengiError } from '../base/errors.js';
import { CorruptData } from './compression/corrupt-data.js';

export const CODECS = ['gzip', 'deflate', 'bzip2', 'zstd'] as const;
export type Codec = (typeof CODECS)[number];

/** The producer may reuse a piece once it is asked for the next. */
export type Pieces = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const CODEC_EXTENSIONS: Record<Codec, string> = {
  gzip: '.gz',
  deflate: '.deflate',
  bzip2: '.bz2',
  zstd: '.zst',
};

/** How many leading bytes `codecOfMagic` needs. */
export const MAGIC_BYTES = 10;

export function codecOfName(path: string): Codec | undefined {
  const lower = path.toLowerCase();
  return CODECS.find((codec) => lower.endsWith(CODEC_EXTENSIONS[codec]));
}

/** Never `deflate`, whose two-byte header can also begin a line of text. */
export function codecOfMagic(head: Uint8Array): Codec | undefined {
  const hex = Buffer.from(head.subarray(0, MAGIC_BYTES)).toString('hex');
  if (hex.startsWith('1f8b08')) return 'gzip';
  if (/^(28b52ffd|5.2a4d18)/.test(hex)) return 'zstd';
  if (/^425a683[1-9](314159265359|177245385090)/.test(hex)) return 'bzip2';
  return undefined;
}

/** Reads members, streams or frames one after another to the end of `input`. The caller may keep the pieces. */
export async function* decompress(codec: Codec, input: Pieces, name: string): AsyncGenerator<Buffer> {
  try {
    if (codec === 'bzip2') yield* (await import('./compression/bzip2.js')).decompressBzip2(input);
    else if (codec === 'zstd') yield* (await import('./compression/zstd.js')).decompressZstd(input);
    else yield* (await import('./compression/zlib.js')).decompressZlib(codec, input);
  } catch (error) {
    if (!(error instanceof CorruptData)) throw error;
    throw new SengiError('BAD_COMPRESSED_DATA', `cannot read ${name} as ${codec}: ${error.message}`, {
      remedy: `Fetch the file again, or rename it if it is not ${codec} data.`,
    });
  }
}

/** The caller may keep the pieces. */
export async function* compress(codec: Codec, input: Pieces): AsyncGenerator<Buffer> {
  checkWritable(codec);
  if (codec === 'zstd') yield* (await import('./compression/zstd.js')).compressZstd(input);
  else yield* (await import('./compression/zlib.js')).compressZlib(codec, input);
}

/** Lets a command refuse its output's codec before it does any work. */
export function checkWritable(codec: Codec): asserts codec is Exclude<Codec, 'bzip2'> {
  if (codec === 'bzip2') {
    throw new SengiError('USAGE', 'sengi reads bzip2 but does not write it', { remedy: 'Use gzip or zstd.' });
  }
}
