import { Flags } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';
import { formatCount, formatSize, plural } from '../../core/base/units.js';
import type { ClusterStatus } from '../../core/dfs/admin/status.js';
import type { NewChunkserver } from '../../core/dfs/chunkserver.js';
import { alignColumns, printable } from '../output.js';

export const jsonFlag = Flags.boolean({ summary: 'Print the result as JSON' });

export const rackFlag = Flags.string({
  summary: "A chunkserver's failure domain: give one for each, in order, or one for all (default: its disk)",
  helpValue: 'NAME',
  multiple: true,
  multipleNonGreedy: true,
});

export function withRacks(paths: readonly string[], racks: readonly string[] = []): NewChunkserver[] {
  if (racks.length > paths.length || (racks.length > 1 && racks.length < paths.length)) {
    throw new SengiError('USAGE', `${plural(racks.length, 'rack')} given for ${plural(paths.length, 'chunkserver')}`, {
      remedy: 'Give one --rack for each chunkserver, in the same order, or one for all.',
    });
  }
  return paths.map((path, i) => ({ path, rack: racks[i] ?? racks[0] }));
}

const REMEDIES = {
  degraded: 'Mount any disk that is missing, or `sengi cluster remove` it. Then run `sengi cluster fsck --repair`.',
  'read-only': 'Mount the dead chunkservers. If they are gone for good, see `sengi cluster recover --help`.',
  damaged: 'Mount any disk that is missing. `sengi cluster fsck` names what is damaged.',
};

export function describeStatus(status: ClusterStatus): string[] {
  const { home, replication, chunkBytes, health, files, chunks, usedBytes, freeBytes } = status;
  const rows = status.chunkservers.map((server) => {
    const figures = [formatCount(server.replicas), formatSize(server.usedBytes), formatSize(server.freeBytes)];
    const { id, state, rack, mirror, path } = server;
    return [id, state, rack, mirror ? 'mirror' : '-', ...figures.map((each) => (server.totalBytes ? each : '-')), path];
  });
  return [
    `Store:   ${home} (${plural(replication, 'replica')}, chunks of ${formatSize(chunkBytes)})`,
    `Holds:   ${plural(files, 'file')} in ${plural(chunks, 'chunk')}`,
    `Space:   ${formatSize(usedBytes)} used, ${formatSize(freeBytes)} free`,
    `Health:  ${health}`,
    ...status.problems.map((problem) => `  ${problem}`),
    ...(health === 'healthy' ? [] : [`  ${REMEDIES[health]}`]),
    '',
    ...alignColumns([['ID', 'STATE', 'RACK', 'MASTER', 'REPLICAS', 'USED', 'FREE', 'PATH'], ...rows], [4, 5, 6]),
    ...describeSharing(status),
  ].map(printable);
}

function describeSharing({ sharedDisks, chunkservers }: ClusterStatus): string[] {
  if (sharedDisks.length === 0) return [];
  if (sharedDisks[0]!.length < chunkservers.length) {
    return ['', ...sharedDisks.map((ids) => `${ids.join(', ')} share one disk.`)];
  }
  return [
    '',
    'All chunkservers share one disk: replicas guard against rot, but not against the loss of that disk.',
    'To spread the store, `sengi cluster add` directories on other disks.',
  ];
}
