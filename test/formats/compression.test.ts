import { readFileSync } from 'node:fs';
import { deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { CODECS, codecOfMagic, codecOfName, compress, decompress } from '../../src/core/formats/compression.js';
import { Random } from '../support/random.js';
import { collect, inPieces } from './pieces.js';

const text = Buffer.from(Array.from({ length: 30_000 }, (_, i) => `${i + 1}\n`).join(''));
const packed = {
  gzip: gzipSync(text),
  deflate: deflateSync(text),
  bzip2: readFileSync('fixtures/formats/seq-30000.bz2'),
  zstd: readFileSync('fixtures/formats/seq-30000.zst'),
};
const unpack = (codec, bytes, pieceBytes = 4096) => collect(decompress(codec, inPieces(bytes, pieceBytes), 'in.x'));
const rejection = { code: 'BAD_COMPRESSED_DATA', message: expect.stringContaining('in.x') };

describe.for(CODECS)('%s', (codec) => {
  const bytes = packed[codec];

  test('is read in pieces of any size', async () => {
    for (const size of [61, 1 << 20]) expect((await unpack(codec, bytes, size)).equals(text)).toBe(true);
  });

  test('fails by name when it is cut short', async () => {
    for (const length of [0, 1, 5, bytes.length >> 1, bytes.length - 4, bytes.length - 1]) {
      await expect(unpack(codec, bytes.subarray(0, length)), `${length} bytes`).rejects.toMatchObject(rejection);
    }
  });

  test('fails by name when a byte is damaged', async () => {
    const random = new Random(1);
    for (let i = 0; i < 8; i++) {
      const damaged = Buffer.from(bytes);
      damaged[100 + random.below(bytes.length - 102)] ^= 0x55;
      await expect(unpack(codec, damaged)).rejects.toMatchObject(rejection);
    }
  });

  test('does not drop what follows a damaged header', async () => {
    const damaged = Buffer.concat([bytes, Buffer.alloc(1), bytes.subarray(1)]);
    for (const size of [bytes.length, bytes.length + 1, 1000]) {
      await expect(unpack(codec, damaged, size)).rejects.toMatchObject(rejection);
    }
  });

  test('passes on a failure of its input, and closes the input when abandoned', async () => {
    async function* failing() {
      yield bytes.subarray(0, 100);
      throw new Error('disk gone');
    }
    await expect(collect(decompress(codec, failing(), 'in.x'))).rejects.toThrow('disk gone');

    let closed = false;
    async function* endless() {
      try {
        for (;;) yield bytes;
      } finally {
        closed = true;
      }
    }
    for await (const _ of decompress(codec, endless(), 'in.x')) break;
    await expect.poll(() => closed).toBe(true);
  });
});

test.for(['gzip', 'bzip2', 'zstd'])('%s files joined end to end are read as one', async (codec) => {
  const joined = Buffer.concat([packed[codec], packed[codec]]);
  for (const size of [packed[codec].length, 1000]) {
    expect((await unpack(codec, joined, size)).equals(Buffer.concat([text, text]))).toBe(true);
  }
  expect(codecOfMagic(joined)).toBe(codec);
});

test('gzip may be padded with zeros', async () => {
  expect((await unpack('gzip', Buffer.concat([packed.gzip, Buffer.alloc(10_000)]))).equals(text)).toBe(true);
});

test.for(['gzip', 'deflate', 'zstd'])('%s reads back what it wrote', async (codec) => {
  for (const bytes of [Buffer.alloc(0), text, Buffer.alloc(9 << 20, 'abc')]) {
    const written = await collect(compress(codec, inPieces(bytes, 100_000)));
    expect((await unpack(codec, written)).equals(bytes)).toBe(true);
    if (codec === 'gzip') expect(gunzipSync(written).equals(bytes)).toBe(true);
  }
});

test('bzip2 is refused as output', async () => {
  await expect(collect(compress('bzip2', [text]))).rejects.toMatchObject({ code: 'USAGE' });
});

test('a codec is known by its extension, and text by no magic', () => {
  const names = ['a.gz', 'a.CSV.GZ', 'a.deflate', 'a.bz2', 'a.zst', 'a.gz/part-0', 'gz'];
  expect(names.map(codecOfName)).toEqual(['gzip', 'gzip', 'deflate', 'bzip2', 'zstd', undefined, undefined]);
  expect(codecOfMagic(Buffer.from('BZh9 is a line of text'))).toBeUndefined();
});
