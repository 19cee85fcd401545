// The inputs that several suites share. All are made from fixed seeds or from Debian's dict-gcide.
import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const DICTIONARY = '/usr/share/dictd/gcide.dict.dz';

/** A function that returns numbers from 0 up to but not including its argument (xorshift). */
export function seededRandom(seed) {
  let state = seed;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
}

/** Writes `lineAt(0)`, `lineAt(1)` and so on, until the file holds `bytes`. */
export function writeLines(path, bytes, lineAt) {
  const fd = openSync(path, 'w');
  for (let written = 0, i = 0; written < bytes; ) {
    let batch = '';
    while (batch.length < 1e6 && written + batch.length < bytes) batch += `${lineAt(i++)}\n`;
    written += writeSync(fd, batch);
  }
  closeSync(fd);
}

/** English text: the dictionary, over and over. */
export function realText(bench, megabytes) {
  return bench.input(`text-${megabytes}MB`, (path) => {
    const dictionary = gunzipSync(readFileSync(DICTIONARY));
    const text = Buffer.alloc(megabytes * 1e6, dictionary);
    writeFileSync(path, text.subarray(0, text.lastIndexOf('\n') + 1));
  });
}

/** DuckDB and Spark refuse or change text that is not UTF-8, and the dictionary has a few such bytes. */
export async function validText(bench, megabytes) {
  const text = await realText(bench, megabytes);
  return bench.input(`ascii-${megabytes}MB`, (path) => bench.sh(`tr -c '\\n -~' '?' < ${text} > ${path}`));
}
