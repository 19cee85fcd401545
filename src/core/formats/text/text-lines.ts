// Lines of text as rows of one column, `line`. Rows are written as their values with tabs between.
import type { Format } from '../format.js';
import { plainText, storedText } from '../values.js';
import { decodeLines, readLines } from './lines.js';
import { RowList } from './row-list.js';
import { readHead } from './text-file.js';
import { TextOutput } from './text-output.js';

export const textLines: Format = {
  async inspect(file, format, options) {
    const { codec, encoding, dataStart } = await readHead(file, options);
    return { format, columns: [{ name: 'line' }], codec, encoding, dataStart };
  },

  async *readBatches(file, layout, split) {
    for await (const lines of readLines(file, layout, split)) {
      const batch = new RowList(lines);
      for (const line of decodeLines(lines.bytes)) {
        batch.add({ line: line.endsWith('\r') ? line.slice(0, -1) : line }, batch.length);
      }
      yield batch;
    }
  },

  createWriter(_format, emit, { columns }) {
    const output = new TextOutput(emit);
    return {
      writeRow: (row) =>
        output.writeLine(
          Object.values(row)
            .map((value) => plainText(value ?? ''))
            .join('\t'),
        ),
      writeValues: (values) =>
        output.writeLine(values.map((value, i) => (value === null ? '' : storedText(value, columns![i]!))).join('\t')),
      end: () => output.flush(),
    };
  },
};
