import { Flags } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';
import { plural } from '../../core/base/units.js';
import type { NewChunkserver } from '../../core/dfs/chunkserver.js';

export const rackFlag = Flags.string({
  summary: "A chunkserver's failure domain: give one for each, in order, or one for all (default: its disk)",
  helpValue: 'NAME',
  multiple: true,
  multipleNonGreedy: true,
});

export function withRacks(paths: readonly string[], racks: readonly string[] = []): NewChunkserver[] {
  if ([...paths, ...racks].includes('')) throw new SengiError('USAGE', 'a directory or a rack cannot be empty');
  if (racks.length > paths.length || (racks.length > 1 && racks.length < paths.length)) {
    throw new SengiError('USAGE', `${plural(racks.length, 'rack')} given for ${plural(paths.length, 'chunkserver')}`, {
      remedy: 'Give one --rack for each chunkserver, in the same order, or one for all.',
    });
  }
  return paths.map((path, i) => ({ path, rack: racks[i] ?? racks[0] }));
}
