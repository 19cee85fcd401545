// A worker's side of a table sink. A part is lines in any form that `table put -` reads, which become SSTables.
import { SengiError } from '../../base/errors.js';
import { LineBuffer } from '../../formats/lines.js';
import { UnsortedCellWriter } from '../../table/load-writers.js';
import { MutationLines } from '../../table/text/mutation-lines.js';
import type { PartWriter } from './part-writer.js';
import type { PartTarget } from './sink.js';

export function createTablePart(
  { ticket, column }: Extract<PartTarget, { kind: 'table' }>,
  name: string,
  onWarning: (message: string) => void,
): PartWriter {
  const shown = `the output for table "${ticket.table.name}"`;
  const buffer = new LineBuffer(shown);
  const parser = new MutationLines(shown, () => ticket.table, column);
  const writer = new UnsortedCellWriter(ticket, onWarning);
  const parse = (): void => {
    const lines = buffer.take();
    if (!lines) return;
    parser.read(lines, writer, (mutation) => {
      if (mutation.delete) throw new SengiError('BAD_MUTATION', 'a job can only put cells, and this deletes');
      writer.put(mutation.row, mutation.put!);
    });
  };
  return {
    async write(bytes) {
      buffer.add(bytes);
      parse();
      if (writer.full) await writer.drain();
    },
    async finish() {
      buffer.endLine();
      parse();
      const staged = await writer.finish();
      return { name, size: staged.reduce((sum, { info }) => sum + info.bytes, 0), staged };
    },
    abort() {}, // What was finished goes with the staging.
  };
}
