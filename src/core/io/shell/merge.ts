import { type Entry, entriesIn } from '../place.js';
import { readFile } from '../read-file.js';

const NEWLINE = Uint8Array.of(0x0a);

/** The files among `sources`, with each directory replaced by the files directly in it. */
export async function filesToMerge(sources: Entry[]): Promise<Entry[]> {
  const groups = sources.map(async (source) =>
    source.status.kind === 'directory'
      ? (await entriesIn(source)).filter(({ status }) => status.kind === 'file')
      : [source],
  );
  return (await Promise.all(groups)).flat();
}

/** The files' bytes one after another, with a line feed after each file if asked. */
export async function* concatenate(files: Entry[], { newlines = false } = {}): AsyncGenerator<Uint8Array> {
  for (const file of files) {
    yield* readFile(file);
    if (newlines) yield NEWLINE;
  }
}
