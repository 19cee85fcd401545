import { formatCount, formatSize, plural } from '../../core/base/units.js';
import type { ClusterStatus } from '../../core/dfs/admin/status.js';
import { alignColumns } from '../output.js';

const REMEDIES = {
  degraded: 'Mount or replace missing disks (`sengi cluster remove`, `add`), and run `sengi cluster fsck --repair`.',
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
  ];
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
