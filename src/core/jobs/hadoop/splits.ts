// Hadoop's cuts, which scripts and the parts of a map-only job can tell from any others.
import { SengiError } from '../../base/errors.js';
import { formatCount, KIB, MIB, parseSize } from '../../base/units.js';
import type { InputFile } from '../../io/inputs.js';
import type { ReadContext } from '../../io/read-input.js';
import { type Piece, type Split, storedBytes, wholeFile } from '../../io/splits.js';
import type { Configuration } from './configuration.js';
import { lineStarts } from './read-pairs.js';

const BLOCK_BYTES = 128 * MIB;
const CLUSTER_MAPS = 2;
const MAX_SPLITS = KIB * KIB;

/** The last split of a file may be this much larger than the others. */
const SLOP = 1.1;

export type Splitter = (files: readonly InputFile[], context: ReadContext) => Promise<Split[]>;

/** Its splits come largest first. */
export function splitterOf(conf: Configuration, isByLines: boolean): Splitter {
  const cut = isByLines ? byLines(conf) : bySize(conf);
  return async (files, context) => {
    const pieces: Piece[] = [];
    for await (const piece of cut(files, context)) {
      if (pieces.push(piece) <= MAX_SPLITS) continue;
      throw new SengiError('TOO_MANY_TASKS', `the job would have more than ${formatCount(MAX_SPLITS)} map tasks`);
    }
    return pieces.map((piece) => [piece]).sort((a, b) => storedBytes(b) - storedBytes(a));
  };
}

type Cutter = (files: readonly InputFile[], context: ReadContext) => Iterable<Piece> | AsyncIterable<Piece>;

function bySize(conf: Configuration): Cutter {
  const maps = Math.max(1, conf.integer('mapreduce.job.maps', CLUSTER_MAPS));
  const minBytes = Math.max(1, conf.integer('mapreduce.input.fileinputformat.split.minsize', 1));
  const blockBytes = parseSize(conf.get('dfs.blocksize') ?? String(BLOCK_BYTES));
  return function* (files) {
    const goalBytes = Math.floor(storedBytes(files.map(wholeFile)) / maps);
    const splitBytes = Math.max(minBytes, Math.min(goalBytes, blockBytes));
    for (const file of files) {
      let start = 0;
      for (; !file.codec && (file.size - start) / splitBytes > SLOP; start += splitBytes) {
        yield { file, start, end: start + splitBytes };
      }
      yield { file, start, end: file.size };
    }
  };
}

/** A split owns the lines that start after its first byte, so each is set one byte back. */
function byLines(conf: Configuration): Cutter {
  const linesPerSplit = Math.max(1, conf.integer('mapreduce.input.lineinputformat.linespermap', 1));
  return async function* (files, context) {
    for (const file of files) {
      if (file.codec || file.source.kind === 'table') {
        throw new SengiError('USAGE', `NLineInputFormat cannot cut ${file.shown}, which is not a plain file`);
      }
      let start = 0;
      let lines = 0;
      for await (const starts of lineStarts(file, context)) {
        for (const position of starts) {
          if (lines++ % linesPerSplit !== 0 || position === 0) continue;
          yield { file, start, end: position - 1 };
          start = position - 1;
        }
      }
      if (lines > 0) yield { file, start, end: file.size - 1 };
    }
  };
}
