// The origin of the rows that a TRANSFORM's script prints.
import { isUtf8 } from 'node:buffer';
import { valueError } from '../errors.js';
import type { Code } from './code.js';
import { DelimitedBatch } from './delimited.js';
import type { Chunk, Feed, Origin } from './kernel-spec.js';
import { bindTextFields, Misfit } from './text-fields.js';

export function readScript(
  code: Code,
  { script, format, columns }: Origin & { kind: 'script' },
  eachRow: () => void,
): Feed {
  const picks = columns.map((column) => ({ column, field: { ...column, isInferred: false } }));
  bindTextFields(code, picks, Int32Array.from(columns.keys()), { text: format }, eachRow);
  const fault = (reason: string): Error => valueError(`in the output of the script \`${script.command}\`, ${reason}`);
  return {
    async *batches({ task }, input) {
      const { runScript } = await import('../../jobs/scripts/run-script.js');
      const batch = new DelimitedBatch(
        columns.map(({ name }) => name),
        format,
      );
      for await (const { bytes, end } of runScript(task, script, bytesOf(input))) {
        if (!isUtf8(bytes.subarray(0, end))) throw fault('a line is not UTF-8');
        yield batch.load(bytes.subarray(0, end), 0);
      }
    },
    explain: async (error) => (error instanceof Misfit ? fault(error.message) : error),
  };
}

async function* bytesOf(chunks: AsyncIterable<Chunk>): AsyncGenerator<Uint8Array> {
  for await (const { bytes } of chunks) yield bytes;
}
